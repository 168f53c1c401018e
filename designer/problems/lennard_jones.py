"""A cluster of five atoms that attract and repel each other by the Lennard-Jones potential.

Units are reduced: a pair has its least energy, -1, at the distance 2^(1/6). Translation and rotation are
removed by holding the first atom at the origin, the second on the x axis and the third in the xy plane.
"""

import numpy as np

from designer.problems.problem import Problem
from modular_ec.compiled import Floats

ATOMS = 5
PAIRS = np.triu_indices(ATOMS, 1)
# The nine variables, as indices into the 15 coordinates x, y, z of each atom in turn.
FREE_COORDINATES = [3, 6, 7, 9, 10, 11, 12, 13, 14]
BOUNDS = [(0.0, 2.0), (-2.0, 2.0), (0.0, 2.0)] + [(-2.0, 2.0)] * 6
# The global minimum is a triangular bipyramid, of energy -9.103852 (Hoare and Pal, 1971). The further digits,
# the side of its triangle and the height of its tips are where the energy of that shape is stationary.
MINIMUM_ENERGY = -9.103852415707557
SIDE, HEIGHT = 1.1240935739220008, 0.9129385501583537


def energy(points: Floats) -> Floats:
    """The energies of n clusters, (n, 9) to (n,); infinite where two atoms coincide."""
    coordinates = np.zeros((len(points), 3 * ATOMS))
    coordinates[:, FREE_COORDINATES] = points
    atoms = coordinates.reshape(len(points), ATOMS, 3)
    first, second = PAIRS
    with np.errstate(divide="ignore", over="ignore", under="ignore"):
        attraction = 1 / ((atoms[:, first] - atoms[:, second]) ** 2).sum(axis=2) ** 3
        return 4 * (attraction * (attraction - 1)).sum(axis=1)


def lennard_jones(budget: int = 5000) -> Problem:
    centre = [SIDE / 2, SIDE / np.sqrt(12)]
    solution = np.array([SIDE, SIDE / 2, SIDE * np.sqrt(3) / 2, *centre, HEIGHT, *centre, -HEIGHT])
    return Problem("lennard_jones_5", energy, np.array(BOUNDS), budget, MINIMUM_ENERGY, solution)
