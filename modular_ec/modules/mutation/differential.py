"""The fifteen differential mutations whose scale factors are parameters.

x is the member; a to e are other members, all distinct; best is the run's best point; pbest is one of the
best share p of the population; z is a displaced parent from the archive.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.module_types import DifferentialMutation
from modular_ec.modules.mutation import formulas
from modular_ec.modules.mutation.formulas import ANCHOR, ARCHIVED, CURRENT, ELITE, RANDOM, UNRANKED, formula
from modular_ec.modules.ranks import elite_rows
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_ONE_SCALE = (Range("F", 0.0, 1.0, 0.5),)
_TWO_SCALES = (Range("F1", 0.0, 1.0, 0.5), Range("F2", 0.0, 1.0, 0.5))
_ELITE_SHARE = Range("p", 0.0, 1.0, 0.05)


class FixedFormula(DifferentialMutation):
    donors: ClassVar[Integers]

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        pool, archived = x, 0
        if self.uses_archive:
            archived = branch.arena.archive.count
            pool = np.concatenate((x, branch.arena.archive.x[:archived]))
        if self._has_anchor:
            pool = np.concatenate((pool, self.anchor(branch)[None, :]))
        elite = elite_rows(branch.cost, settings["p"]) if "p" in settings else UNRANKED
        first, later = self.scales(settings)
        return formulas.mutate(
            branch.arena.stream,
            pool,
            len(x),
            archived,
            UNRANKED,
            elite,
            self.donors,
            np.array([first]),
            np.array([later]),
        )

    def anchor(self, branch: Branch) -> Floats:
        return branch.arena.evaluator.best_point

    def scales(self, settings: Settings) -> tuple[float, float]:
        return (settings["F"], 0.0) if "F" in settings else (settings["F1"], settings["F2"])

    @cached_property
    def _has_anchor(self) -> bool:
        return ANCHOR in self.donors


class Rand1(FixedFormula):
    """a + F·(b − c)."""

    name = "rand_1"
    source = "Storn and Price 1997"
    parameters = _ONE_SCALE
    donors = formulas.RAND_1


class Rand2(FixedFormula):
    """a + F1·(b − c) + F2·(d − e)."""

    name = "rand_2"
    source = "Qin et al. 2009"
    parameters = _TWO_SCALES
    donors = formulas.RAND_2


class Rand2Archive(FixedFormula):
    """a + F1·(b − c) + F2·(d − z), with z from the archive."""

    name = "rand_2_archive"
    source = "Guo et al. 2025"
    parameters = _TWO_SCALES
    donors = formula(RANDOM, (RANDOM, RANDOM), (RANDOM, ARCHIVED))
    uses_archive = True


class Best1(FixedFormula):
    """best + F·(a − b)."""

    name = "best_1"
    source = "Storn 1996"
    parameters = _ONE_SCALE
    donors = formula(ANCHOR, (RANDOM, RANDOM))


class Best2(FixedFormula):
    """best + F1·(a − b) + F2·(c − d)."""

    name = "best_2"
    source = "Storn and Price 1997"
    parameters = _TWO_SCALES
    donors = formula(ANCHOR, (RANDOM, RANDOM), (RANDOM, RANDOM))


class Pbest2(FixedFormula):
    """pbest + F1·(a − b) + F2·(c − d)."""

    name = "pbest_2"
    source = "Guo et al. 2025"
    parameters = (*_TWO_SCALES, _ELITE_SHARE)
    donors = formula(ELITE, (RANDOM, RANDOM), (RANDOM, RANDOM))


class CurrentToBest1(FixedFormula):
    """x + F1·(best − x) + F2·(a − b)."""

    name = "current_to_best_1"
    source = "Storn 1996"
    parameters = _TWO_SCALES
    donors = formula(CURRENT, (ANCHOR, CURRENT), (RANDOM, RANDOM))


class CurrentToPbest1(FixedFormula):
    """x + F1·(pbest − x) + F2·(a − b)."""

    name = "current_to_pbest_1"
    source = "Zhang and Sanderson 2009"
    parameters = (*_TWO_SCALES, _ELITE_SHARE)
    donors = formula(CURRENT, (ELITE, CURRENT), (RANDOM, RANDOM))


class CurrentToPbest1Archive(FixedFormula):
    """x + F1·(pbest − x) + F2·(a − z), with z from the archive."""

    name = "current_to_pbest_1_archive"
    source = "Zhang and Sanderson 2009"
    parameters = (*_TWO_SCALES, _ELITE_SHARE)
    donors = formula(CURRENT, (ELITE, CURRENT), (RANDOM, ARCHIVED))
    uses_archive = True


class CurrentToRand1(FixedFormula):
    """x + F1·(a − x) + F2·(b − c)."""

    name = "current_to_rand_1"
    source = "Price 1999"
    parameters = _TWO_SCALES
    donors = formulas.CURRENT_TO_RAND_1


class CurrentToRand1Archive(FixedFormula):
    """x + F1·(a − x) + F2·(b − z), with z from the archive."""

    name = "current_to_rand_1_archive"
    source = "Guo et al. 2025"
    parameters = _TWO_SCALES
    donors = formula(CURRENT, (RANDOM, CURRENT), (RANDOM, ARCHIVED))
    uses_archive = True


class RandToBest1(FixedFormula):
    """a + F·(best − b)."""

    name = "rand_to_best_1"
    source = "Guo et al. 2025"
    parameters = _ONE_SCALE
    donors = formula(RANDOM, (ANCHOR, RANDOM))


class RandToPbest1(FixedFormula):
    """a + F·(pbest − b)."""

    name = "rand_to_pbest_1"
    source = "Guo et al. 2025"
    parameters = (*_ONE_SCALE, _ELITE_SHARE)
    donors = formula(RANDOM, (ELITE, RANDOM))


class RandToPbest1Archive(FixedFormula):
    """a + F·(pbest − z), with z from the archive."""

    name = "rand_to_pbest_1_archive"
    source = "Guo et al. 2025"
    parameters = (*_ONE_SCALE, _ELITE_SHARE)
    donors = formula(RANDOM, (ELITE, ARCHIVED))
    uses_archive = True


class WeightedRandToPbest1(FixedFormula):
    """m + F1·(a − m) + F1·F2·(pbest − b), with m the population's mean.

    The paper has the origin in place of m, which favours problems whose optimum lies there.
    """

    name = "weighted_rand_to_pbest_1"
    source = "Biswas et al. 2021"
    parameters = (*_TWO_SCALES, _ELITE_SHARE)
    donors = formulas.WEIGHTED_RAND_TO_PBEST_1

    def anchor(self, branch: Branch) -> Floats:
        return branch.x.mean(axis=0)

    def scales(self, settings: Settings) -> tuple[float, float]:
        return settings["F1"], settings["F1"] * settings["F2"]
