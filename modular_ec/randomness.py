"""Random numbers inside kernels.

Passing a `numpy.random.Generator` to a kernel costs more than a whole generation, so kernels take a
`Stream`: the four words of an SFC64 generator, which give the same bits as `numpy.random.SFC64`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from modular_ec.compiled import Floats, Integers, kernel, lean_kernel

Stream = NDArray[np.uint64]


def new_stream(seed: int | np.random.SeedSequence) -> Stream:
    return np.random.SFC64(seed).state["state"]["state"]


def generator_from(stream: Stream) -> np.random.Generator:
    """A numpy generator seeded from the stream, for code that is not compiled."""
    return np.random.default_rng(next_word(stream))


@kernel
def next_word(stream: Stream) -> np.uint64:
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    stream[3] = counter + np.uint64(1)
    return word


@kernel
def uniform(stream: Stream) -> float:
    """Uniform in [0, 1)."""
    return float(next_word(stream) >> np.uint64(11)) * 2.0**-53


@kernel
def below(stream: Stream, count: int) -> int:
    """Uniform among 0 … count − 1."""
    return int(uniform(stream) * count)


@kernel
def normal_pair(stream: Stream) -> tuple[float, float]:
    """Two independent standard normals, by Marsaglia's polar method."""
    while True:
        u = 2.0 * uniform(stream) - 1.0
        v = 2.0 * uniform(stream) - 1.0
        square = u * u + v * v
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            return u * factor, v * factor


@kernel
def normal(stream: Stream) -> float:
    return normal_pair(stream)[0]


@lean_kernel
def fill_normals(stream: Stream, array: Floats) -> None:
    draws = array.flat
    for i in range(0, array.size, 2):
        draws[i], second = normal_pair(stream)
        if i + 1 < array.size:
            draws[i + 1] = second


@kernel
def normals(stream: Stream, rows: int, columns: int) -> Floats:
    draws = np.empty((rows, columns))
    fill_normals(stream, draws)
    return draws


@kernel
def uniforms(stream: Stream, rows: int, columns: int) -> Floats:
    draws = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            draws[i, j] = uniform(stream)
    return draws


@kernel
def permutation(stream: Stream, count: int) -> Integers:
    order = np.arange(count)
    for i in range(count - 1, 0, -1):
        j = below(stream, i + 1)
        order[i], order[j] = order[j], order[i]
    return order
