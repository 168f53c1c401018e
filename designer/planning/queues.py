"""Priority queues on preallocated arrays."""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import NONE, Indices, Records, Whole, record
from modular_ec.compiled import Integers, inlined_kernel

BUCKETS = 1024


@inlined_kernel
def entry_of(key: Whole, item: Whole) -> Whole:
    """One integer that sorts by key and then by item."""
    return (np.int64(key) << 32) | np.int64(item)


@inlined_kernel
def key_and_item(entry: int) -> tuple[int, int]:
    return entry >> 32, entry & NONE


@inlined_kernel
def heap_push(heap: Integers, size: int, entry: Whole) -> None:
    """The caller keeps the size of a binary heap."""
    hole = np.int64(size)
    while hole > 0 and heap[(hole - 1) >> 1] > entry:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = entry


@inlined_kernel
def heap_pop(heap: Integers, size: int) -> int:
    top, last = heap[0], heap[size - 1]
    hole, child = 0, 1
    while child < size - 1:
        child += heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = last
    return top


class BucketQueue(NamedTuple):
    """For keys that never fall below the last one popped. Small keys have a stack each; large ones a heap."""

    heads: Indices
    links: Records
    heap: Integers
    marks: Records


def bucket_queue(pushes: int) -> BucketQueue:
    """`pushes` is the most between two calls of `clear`."""
    return BucketQueue(
        np.full(BUCKETS, NONE, np.uint32),
        np.empty(pushes, record("item next")),
        np.empty(pushes, np.int64),
        np.zeros(1, record(integers="lowest highest links heap_size")),
    )


@inlined_kernel
def clear(queue: BucketQueue) -> None:
    marks = queue.marks[0]
    for key in range(marks["highest"] + 1):
        queue.heads[key] = NONE
    marks["lowest"] = marks["highest"] = marks["links"] = marks["heap_size"] = 0


@inlined_kernel
def push(queue: BucketQueue, key: Whole, item: Whole) -> None:
    marks = queue.marks[0]
    if key < BUCKETS:
        bucket, used = np.uint32(key), np.uint32(marks["links"])
        queue.links[used]["item"] = item
        queue.links[used]["next"] = queue.heads[bucket]
        queue.heads[bucket] = used
        marks["links"] = used + 1
        marks["highest"] = max(marks["highest"], key)
    else:
        heap_push(queue.heap, marks["heap_size"], entry_of(key, item))
        marks["heap_size"] += 1


@inlined_kernel
def pop(queue: BucketQueue) -> tuple[int, np.uint32]:
    """The lowest key and its item, which is NONE if the queue is empty."""
    marks = queue.marks[0]
    key = marks["lowest"]
    while key <= marks["highest"]:
        head = queue.heads[np.uint32(key)]
        if head != NONE:
            queue.heads[np.uint32(key)] = queue.links[head]["next"]
            marks["lowest"] = key
            return key, queue.links[head]["item"]
        key += 1
    marks["lowest"] = key
    if marks["heap_size"] == 0:
        return key, np.uint32(NONE)
    key, item = key_and_item(heap_pop(queue.heap, marks["heap_size"]))
    marks["heap_size"] -= 1
    return key, np.uint32(item)
