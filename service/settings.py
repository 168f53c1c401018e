"""What the operator chose when starting the service."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """Without a `database_url`, the database is a SQLite file in `data_dir`. Secrets stay out of the repr."""

    data_dir: Path
    database_url: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    ray_address: str | None = None
    job_workers: int = 1
