"""The structural tokens that size a branch, at its start and after reduction."""

import math
from typing import ClassVar

from modular_ec.module_types import FinalSize, Size


class FixedSize(Size):
    source = "Guo et al. 2025"
    members_count: ClassVar[int]

    def count(self, dimension: int) -> int:
        return self.members_count


class LogarithmicSize(Size):
    source = "Hansen and Ostermeier 2001"
    multiple: ClassVar[int]

    def count(self, dimension: int) -> int:
        return self.multiple * (4 + int(3 * math.log(dimension)))


class LinearSize(Size):
    source = "Tanabe and Fukunaga 2014"
    multiple: ClassVar[int]

    def count(self, dimension: int) -> int:
        return max(self.multiple * dimension, 5)


for _count in (50, 100, 200):
    _attributes = {"name": f"size_{_count}", "members_count": _count, "__doc__": f"{_count} members."}
    type(f"Size{_count}", (FixedSize,), _attributes)

for _name, _multiple in [("size_log", 1), ("size_2log", 2), ("size_4log", 4), ("size_8log", 8)]:
    _attributes = {"name": _name, "multiple": _multiple, "__doc__": f"{_multiple} × (4 + ⌊3 ln d⌋) members."}
    type(f"Size{_multiple}Log", (LogarithmicSize,), _attributes)

for _multiple in (3, 7, 18):
    _attributes = {
        "name": f"size_{_multiple}d",
        "multiple": _multiple,
        "__doc__": f"{_multiple}·d members, 5 or more.",
    }
    type(f"Size{_multiple}D", (LinearSize,), _attributes)

for _count in (5, 10, 20):
    _attributes = {"name": f"final_{_count}", "count": _count, "__doc__": f"{_count} members at the end."}
    type(f"Final{_count}", (FinalSize,), _attributes | {"source": FixedSize.source})
