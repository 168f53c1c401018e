"""The tables of training jobs and models. Each change needs a migration."""

from enum import StrEnum

from sqlalchemy import (
    JSON,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
)

from service.store.schema import metadata, resource_columns


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"
    FAILED = "failed"
    SUCCEEDED = "succeeded"


HELD = (JobStatus.RUNNING, JobStatus.CANCELLING)
UNFINISHED = (JobStatus.QUEUED, *HELD)

jobs = Table(
    "training_jobs",
    metadata,
    *resource_columns(),
    Column("name", Text),
    Column("target", String(32), nullable=False),
    Column("recipe", JSON, nullable=False),
    Column("family", Text),
    Column("problems", Text),
    Column("start_from", String(64)),
    Column("minutes", Double),
    Column("status", String(16), nullable=False, index=True),
    Column("attempts", Integer, nullable=False, default=0),
    Column("crashes", Integer, nullable=False, default=0),  # Since the last checkpoint.
    Column("held_until", Double, nullable=False, default=0),  # The end of a lease, or of a pause.
    Column("iteration", Integer, nullable=False, default=0),
    Column("checkpoint_iteration", Integer, nullable=False, default=0),
    Column("validation_score", Double),
    Column("default_score", Double),
    Column("error", Text),
    Column("model", String(32)),
    Column("finished_at", Double),
)

job_metrics = Table(
    "training_metrics",
    metadata,
    Column("job", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("iteration", Integer, primary_key=True),
    Column("metrics", JSON, nullable=False),
)

# Apart from the job, whose row is rewritten every second.
job_checkpoints = Table(
    "training_checkpoints",
    metadata,
    Column("job", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("archive", LargeBinary, nullable=False),
)

models = Table(
    "models",
    metadata,
    *resource_columns(),
    Column("name", Text),
    Column("target", String(32), nullable=False),
    Column("version", Integer, nullable=False),
    Column("job", String(32), nullable=False),
    Column("validation_score", Double, nullable=False),
    Column("default_score", Double),
    Column("promotion", Integer),  # The highest of a target is in force.
    Column("archive", LargeBinary),  # Null once deleted. The row stays, so that no version is given twice.
    UniqueConstraint("target", "version"),
)
