"""Packed states, and the hash table that tells new ones from those seen before."""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import NONE, Indices, Records, indices, record
from designer.planning.task import Task
from modular_ec.compiled import Integers, inlined_kernel, ordered_lean_kernel

_WORD_BITS = 63  # The sign bit stays clear.
_NODE = np.dtype([("cost", np.int64), ("parent", np.uint32), ("operator", np.uint32), ("is_closed", bool)])
_MULTIPLIERS = 0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64


class Packing(NamedTuple):
    """`fields` says where in a packed state each variable's value lies."""

    fields: Records
    variable_of: Indices


class States(NamedTuple):
    """States are numbered in the order that they were first reached. `table` is at most half full."""

    packed: Integers
    nodes: Records
    table: Indices


def packing_for(task: Task) -> tuple[Packing, int]:
    """And the number of words in a packed state."""
    fields, word, shift = [], 0, 0
    for size, first in zip(task.sizes, task.first_fact, strict=True):
        bits = (size - 1).bit_length()
        if shift + bits > _WORD_BITS:
            word, shift = word + 1, 0
        fields.append((2**bits - 1, shift, word, first))
        shift += bits
    return Packing(
        np.array(fields, record("word first_fact", "mask shift")), indices(task.variable_of)
    ), word + 1


def empty_states(capacity: int, words: int) -> States:
    """`capacity` is a power of two."""
    table = np.full(2 * capacity, NONE, np.uint32)
    return States(np.empty((capacity, words), np.int64), np.empty(capacity, _NODE), table)


def doubled(states: States) -> States:
    count, words = states.packed.shape
    larger = empty_states(2 * count, words)
    larger.packed[:count], larger.nodes[:count] = states.packed, states.nodes
    _enter(larger, count)
    return larger


@ordered_lean_kernel
def _enter(states: States, count: int) -> None:
    for state in range(count):
        states.table[slot_of(states, states.packed[state])] = state


@inlined_kernel
def scrambled(word: int) -> int:
    """The finaliser of SplitMix64 (Steele et al. 2014)."""
    word = (word ^ ((word >> 30) & (2**34 - 1))) * _MULTIPLIERS[0]
    word = (word ^ ((word >> 27) & (2**37 - 1))) * _MULTIPLIERS[1]
    return word ^ ((word >> 31) & (2**33 - 1))


@inlined_kernel
def digest_of(words: Integers, digest: int) -> int:
    for word in words:
        digest = scrambled(digest + word)
    return digest


@inlined_kernel
def slot_of(states: States, words: Integers) -> int:
    """The table's slot that holds this state's number, or else NONE."""
    last_slot = len(states.table) - 1
    slot = digest_of(words, len(words)) & last_slot
    while states.table[slot] != NONE:
        difference = 0
        for index in range(len(words)):
            difference |= states.packed[states.table[slot], index] ^ words[index]
        if difference == 0:
            break
        slot = (slot + 1) & last_slot
    return slot


@inlined_kernel
def set_fact(packing: Packing, words: Integers, fact: np.uint32) -> None:
    field = packing.fields[packing.variable_of[fact]]
    others = words[field["word"]] & ~(field["mask"] << field["shift"])
    words[field["word"]] = others | (np.int64(fact - field["first_fact"]) << field["shift"])


@inlined_kernel
def unpack(packing: Packing, words: Integers, state: Indices) -> None:
    for variable in range(len(state)):
        field = packing.fields[variable]
        state[variable] = field["first_fact"] + ((words[field["word"]] >> field["shift"]) & field["mask"])
