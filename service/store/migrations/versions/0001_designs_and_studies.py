"""Designs and studies."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "designs",
        *_resource_columns(),
        sa.Column("document", sa.JSON, nullable=False),
        sa.Column("samples", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "studies",
        *_resource_columns(),
        sa.Column("name", sa.Text),
        sa.Column("design_id", sa.String(32)),
        sa.Column("model", sa.String(64)),
        sa.Column("variables", sa.Integer, nullable=False),
        sa.Column("maximize", sa.JSON, nullable=False),
        sa.Column("lease_seconds", sa.Double, nullable=False),
        sa.Column("budget", sa.BigInteger, nullable=False),
        sa.Column("asked", sa.BigInteger, nullable=False),
        sa.Column("told", sa.BigInteger, nullable=False),
        sa.Column("failed", sa.BigInteger, nullable=False),
        sa.Column("is_exhausted", sa.Boolean, nullable=False),
        sa.Column("constraint_count", sa.Integer),
        sa.Column("best", sa.JSON),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("log", sa.String(32), nullable=False),
        sa.Column("event_count", sa.BigInteger, nullable=False),
        sa.Column("logged_results", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "study_inputs",
        _study_key(),
        sa.Column("definition", sa.JSON, nullable=False),
        sa.Column("samples", sa.LargeBinary),
    )
    op.create_table(
        "trials",
        _study_key(),
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("x", sa.JSON, nullable=False),
        sa.Column("client_id", sa.Text),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("lease_ends_at", sa.Double, nullable=False),
        sa.Column("arrival", sa.BigInteger),
        sa.Column("told_at", sa.Double),
        sa.Column("outcome", sa.JSON),
    )
    op.create_index("trials_by_arrival", "trials", ["study", "arrival"], unique=True)
    op.create_table(
        "study_events",
        _study_key(),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("event", sa.JSON, nullable=False),
    )
    op.create_table(
        "improvements",
        _study_key(),
        sa.Column("evaluations", sa.BigInteger, primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("max_violation", sa.Double, nullable=False),
    )


def _resource_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
    ]


def _study_key() -> sa.Column[Any]:
    return sa.Column(
        "study", sa.String(32), sa.ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )
