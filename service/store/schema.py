"""The shared `metadata`, and the tables of designs and studies. Each change needs a migration.

Times are seconds since 1970.
"""

from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Double, Integer, MetaData, String, Table

metadata = MetaData()


def resource_columns() -> list[Column[Any]]:
    """`serial` orders a list and its pages; `id` is what clients see."""
    return [
        Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("id", String(32), nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
    ]


designs = Table("designs", metadata, *resource_columns(), Column("document", JSON, nullable=False))
