"""The shared `metadata`, and the tables of designs and studies. Each change needs a migration.

Times are seconds since 1970. A JSON column never holds a bare number, which SQLite would convert.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

metadata = MetaData()


def resource_columns() -> list[Column[Any]]:
    """`serial` orders a list and its pages; `id` is what clients see."""
    return [
        Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("id", String(32), nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
    ]


def _study_key() -> Column[Any]:
    return Column("study", String(32), ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)


designs = Table(
    "designs",
    metadata,
    *resource_columns(),
    Column("document", JSON, nullable=False),
    Column("samples", LargeBinary, nullable=False),
)

# Every ask and tell rewrites this row, so all that is large stands in `study_inputs`.
studies = Table(
    "studies",
    metadata,
    *resource_columns(),
    Column("name", Text),
    Column("design_id", String(32)),
    Column("model", String(64)),
    Column("variables", Integer, nullable=False),
    Column("maximize", JSON, nullable=False),  # a flag for each objective
    Column("lease_seconds", Double, nullable=False),
    Column("budget", BigInteger, nullable=False),
    Column("asked", BigInteger, nullable=False, default=0),
    Column("told", BigInteger, nullable=False, default=0),
    Column("failed", BigInteger, nullable=False, default=0),
    Column("is_exhausted", Boolean, nullable=False, default=False),
    Column("constraint_count", Integer),  # null until a result shows it
    Column("best", JSON(none_as_null=True)),
    Column("notes", JSON, nullable=False),
    Column(
        "revision", BigInteger, nullable=False, default=0
    ),  # counts the changes to trials' leases and events
    Column("log", String(32), nullable=False),  # changes when the events are written anew
    Column("event_count", BigInteger, nullable=False, default=0),
    Column("logged_results", BigInteger, nullable=False, default=0),  # how many of `told` the events hold
)

study_inputs = Table(
    "study_inputs",
    metadata,
    _study_key(),
    Column("definition", JSON, nullable=False),
    Column("samples", LargeBinary),
)

trials = Table(
    "trials",
    metadata,
    _study_key(),
    Column("id", BigInteger, primary_key=True),
    Column("x", JSON, nullable=False),
    Column("client_id", Text),
    Column("asked_at", Double, nullable=False),
    Column("lease_ends_at", Double, nullable=False),
    Column("arrival", BigInteger),  # 0 for the study's first result, 1 for its second; null while pending
    Column("told_at", Double),
    Column("outcome", JSON(none_as_null=True)),
    Index("trials_by_arrival", "study", "arrival", unique=True),
)

# The optimiser's own log, from which any process restores it exactly.
events = Table(
    "study_events",
    metadata,
    _study_key(),
    Column("number", BigInteger, primary_key=True),
    Column("event", JSON, nullable=False),
)

improvements = Table(
    "improvements",
    metadata,
    _study_key(),
    Column("evaluations", BigInteger, primary_key=True),
    Column("value", Double, nullable=False),
    Column("max_violation", Double, nullable=False),
)
