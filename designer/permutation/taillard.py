"""The flow shops of E. Taillard, "Benchmarks for basic scheduling problems" (1993)."""

import numpy as np

from modular_ec.compiled import Integers
from modular_ec.evaluator import checked_count

_MULTIPLIER, _MODULUS, _LONGEST_TIME = 16807, 2**31 - 1, 99


def taillard_times(jobs: int, machines: int, seed: int) -> Integers:
    """The times (jobs, machines) that an instance's time seed stands for."""
    jobs, machines = checked_count(jobs, "jobs"), checked_count(machines, "machines")
    state = checked_count(seed, "seed")
    if state >= _MODULUS:
        raise ValueError(f"seed must be below {_MODULUS}, not {seed}")
    times = []
    for _ in range(jobs * machines):
        state = state * _MULTIPLIER % _MODULUS
        times.append(1 + _LONGEST_TIME * state // _MODULUS)
    return np.array(times).reshape(machines, jobs).T.copy()
