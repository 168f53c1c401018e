"""The neighbours of an order, and visiting them in random order with no memory for the shuffle."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from modular_ec.compiled import Integers, ordered_lean_kernel
from modular_ec.randomness import Stream, below

MOVES = ("exchange", "insertion", "reversal", "block")
EXCHANGE, INSERTION, REVERSAL, BLOCK = range(4)
# A move changes a stretch of the order. Below this distance between its ends, it would be an exchange,
# or for a block an insertion.
_NEAREST = (1, 2, 3, 3)
_BAND_RATIO = 3

KIND, NEAREST, FARTHEST, COUNT = range(4)  # Columns of a table with a row for each group of moves.


def checked_orders(rows: np.ndarray, size: int) -> Integers:
    """Kernels do not check their indices."""
    if rows.ndim != 2 or rows.shape[1] != size or (np.sort(rows) != np.arange(size)).any():
        raise ValueError(f"an order must hold each of 0 to {size - 1} once")
    return np.ascontiguousarray(rows, np.int64)


def move_groups(size: int, moves: Sequence[str], *, banded: bool = False) -> Integers:
    """A group for each kind of move; if `banded`, for each kind and band of distances."""
    kinds = sorted({MOVES.index(name) for name in moves})
    # Neighbouring items can always trade places, whatever the kinds.
    groups = [] if EXCHANGE in kinds else [(EXCHANGE, 1, 1)]
    for kind in kinds:
        edges = [_NEAREST[kind]]
        while edges[-1] < size:
            edges.append(edges[-1] * _BAND_RATIO if banded and 2 * edges[-1] * _BAND_RATIO < size else size)
        groups += [(kind, nearest, beyond - 1) for nearest, beyond in pairwise(edges)]
    rows = [
        (kind, near, far, (far - near + 1) * (2 * size - near - far) // (1 if kind == INSERTION else 2))
        for kind, near, far in groups
    ]
    return np.array(rows, np.int64).reshape(-1, COUNT + 1)


@ordered_lean_kernel
def shuffled(index: int, count: int, key: int) -> int:
    """Where the shuffle of 0 … count − 1 that `key` stands for puts `index`.

    Each round is one to one on the next power of two. A result beyond `count` goes round again.
    """
    bits = 1
    while 1 << bits < count:
        bits += 1
    mask, shift = (1 << bits) - 1, (bits + 1) // 2
    while True:
        for turn in range(3):
            index = (index * 0x2C1B3C6D + (key >> 10 * turn)) & mask
            index ^= index >> shift
        if index < count:
            return index


@ordered_lean_kernel
def make_move(
    group: Integers, index: int, base: Integers, order: Integers, stream: Stream
) -> tuple[int, int]:
    """Write the group's neighbour number `index` of `base`. Returns the ends of the stretch that changed."""
    size, kind, shift = len(base), group[KIND], 1
    is_backward = kind == INSERTION and index % 2 == 1
    if kind == INSERTION:
        index //= 2
    # The stretches of the k-th nearest and the k-th farthest distance together fill one row.
    row, first = divmod(index, 2 * size - group[NEAREST] - group[FARTHEST])
    distance = group[NEAREST] + row
    if first >= size - distance:
        first, distance = first - (size - distance), group[FARTHEST] - row
    last = first + distance

    copy_order(base, order)
    if kind == EXCHANGE:
        order[first], order[last] = base[last], base[first]
    elif kind == REVERSAL:
        for i in range(distance + 1):
            order[first + i] = base[last - i]
    else:
        if kind == BLOCK:  # Of at least two items, short more often than long, moving either way.
            shift = 2 + below(stream, 1 + below(stream, 1 + below(stream, distance - 2)))
            is_backward = below(stream, 2) == 1
        if is_backward:
            shift = distance + 1 - shift
        copy_order(base[first + shift : last + 1], order[first:])
        copy_order(base[first : first + shift], order[last + 1 - shift :])
    return first, last


@ordered_lean_kernel
def copy_order(source: Integers, target: Integers) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@ordered_lean_kernel
def kick(order: Integers, strength: int, stream: Stream) -> None:
    """Apply `strength` random exchanges."""
    for _ in range(strength):
        i = below(stream, len(order))
        j = (i + 1 + below(stream, len(order) - 1)) % len(order)
        order[i], order[j] = order[j], order[i]


@ordered_lean_kernel
def list_orders(rank: int, orders: Integers) -> None:
    """Write the orders number `rank`, `rank` + 1, … of a list of all."""
    for row in range(len(orders)):
        order, digits = orders[row], rank + row
        for i in range(len(order)):
            digits, j = divmod(digits, i + 1)
            order[i] = order[j]
            order[j] = i
