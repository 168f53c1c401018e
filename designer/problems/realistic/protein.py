"""Protein docking as MetaBox defines it: the energy of 100 interface atoms moved along 12 normal modes."""

from functools import partial
from pathlib import Path

import numpy as np

from designer.problems.problem import Problem
from modular_ec.compiled import Floats, summing_kernel

BUDGET = 2000
HALF_WIDTH = 1.5
# Distances in ångström: a pair counts fully from CONTACT to FADE, then less and less up to CUTOFF.
CONTACT = 0.11
FADE = 7.0
CUTOFF = 9.0


def instance_folders(folder: Path) -> dict[str, Path]:
    """The instances at any depth under `folder`, sorted by name (such as 1AVX_1)."""
    found = {path.parent.name: path.parent for path in folder.rglob("coor_init")}
    if not found:
        raise FileNotFoundError(
            f"No protein-docking instance under {folder}. Name MetaBox's PROTEIN_DOCKING/datafile folder, "
            "unpacked if it came as an archive."
        )
    return dict(sorted(found.items()))


def load(instance_folder: Path) -> Problem:
    atoms, charges, depths, radii, basis, eigenvalues = (
        np.loadtxt(instance_folder / name) for name in ("coor_init", "q", "e", "r", "basis", "eigval")
    )
    per_atom = (len(atoms),)
    shapes = [array.shape for array in (atoms, charges, depths, radii, basis)]
    if shapes != [(*per_atom, 3), per_atom, per_atom, per_atom, (eigenvalues.size, atoms.size)]:
        raise ValueError(
            f"The shapes of coor_init, q, e, r and basis in {instance_folder} disagree: {shapes}"
        )
    function = partial(
        _energies,
        atoms.ravel(),
        basis / np.sqrt(eigenvalues)[:, None],
        np.outer(charges, charges) / 4,
        np.outer(depths, depths) ** 0.25,  # a fourth root, as in MetaBox
        np.add.outer(radii, radii) / 2,
    )
    bounds = np.tile([-HALF_WIDTH, HALF_WIDTH], (len(basis), 1))
    return Problem(instance_folder.name, function, bounds, BUDGET)


@summing_kernel
def _energies(
    rest: Floats, modes: Floats, coulomb: Floats, depths: Floats, reaches: Floats, points: Floats
) -> Floats:
    """`rest` is (3 atoms,), `modes` is (d, 3 atoms), and the next three are (atoms, atoms)."""
    values = np.empty(len(points))
    for row in range(len(points)):
        moved = rest.copy()
        for mode in range(len(modes)):
            for index in range(len(moved)):
                moved[index] += points[row, mode] * modes[mode, index]
        total = 0.0
        for i in range(len(coulomb)):
            for j in range(i):
                squared = 0.01
                for axis in range(3):
                    squared += (moved[3 * i + axis] - moved[3 * j + axis]) ** 2
                if CONTACT**2 < squared < CUTOFF**2:
                    d = np.sqrt(squared)
                    s6 = (reaches[i, j] / d) ** 6
                    weight = 1.0 if d < FADE else (CUTOFF - d) ** 2 * (2 * d - 12) / 8
                    total += weight * (coulomb[i, j] / d + depths[i, j] * (s6 * s6 - s6))
        values[row] = 0.2 * total
    return values
