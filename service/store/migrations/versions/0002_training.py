"""Training jobs and models."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "training_jobs",
        *_shared_columns(),
        sa.Column("recipe", sa.JSON, nullable=False),
        sa.Column("family", sa.Text),
        sa.Column("problems", sa.Text),
        sa.Column("start_from", sa.String(64)),
        sa.Column("minutes", sa.Double),
        sa.Column("status", sa.String(16), nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("held_until", sa.Double, nullable=False),
        sa.Column("iteration", sa.Integer, nullable=False),
        sa.Column("checkpoint_iteration", sa.Integer, nullable=False),
        sa.Column("validation_score", sa.Double),
        sa.Column("default_score", sa.Double),
        sa.Column("error", sa.Text),
        sa.Column("model", sa.String(32)),
        sa.Column("finished_at", sa.Double),
    )
    op.create_table(
        "training_metrics",
        _job_key(),
        sa.Column("iteration", sa.Integer, primary_key=True),
        sa.Column("metrics", sa.JSON, nullable=False),
    )
    op.create_table("training_checkpoints", _job_key(), sa.Column("archive", sa.LargeBinary, nullable=False))
    op.create_table(
        "models",
        *_shared_columns(),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("job", sa.String(32), nullable=False),
        sa.Column("validation_score", sa.Double, nullable=False),
        sa.Column("default_score", sa.Double),
        sa.Column("promotion", sa.Integer),
        sa.Column("archive", sa.LargeBinary),
        sa.UniqueConstraint("target", "version"),
    )


def _shared_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("target", sa.String(32), nullable=False),
    ]


def _job_key() -> sa.Column[Any]:
    job = sa.ForeignKey("training_jobs.id", ondelete="CASCADE")
    return sa.Column("job", sa.String(32), job, primary_key=True)
