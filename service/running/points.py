"""A trial's point as plain data: a dict of variables, or for a permutation its one list."""

from typing import Any

from designer.domain import Domain

ORDER = "order"

Point = dict[str, Any]


def names_of(domain: Domain) -> list[str]:
    return domain.names or [ORDER]


def named(x: Any) -> Point:
    return x if isinstance(x, dict) else {ORDER: x.tolist()}


def plain(x: Any) -> Any:
    """JSON data for a point, or for the points of a front."""
    return x.tolist() if hasattr(x, "tolist") else x
