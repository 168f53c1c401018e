"""The outer loop: choose an arm, perturb, make a core run, and reward the arm with the front's gain."""

import math
from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.evaluator import checked_count
from modular_ec.multiobjective.indicators import hypervolume
from modular_ec.permutation.annealing import Annealing
from modular_ec.permutation.archive import OrderArchive
from modular_ec.permutation.exploration import Exploration
from modular_ec.permutation.moves import MOVES, kick
from modular_ec.permutation.settings import ANNEAL, Settings
from modular_ec.randomness import generator_from, new_stream

# Without arms from the user: annealing, and for several objectives Pareto local search at the end.
_SCHEDULED_ARMS, _ANNEALED_SHARE = (ANNEAL, "ndom"), 0.9
_SMALLEST_WEIGHT, _WEIGHT_CONCENTRATION = 0.1, 0.6
_LONGEST_ANNEALING, _FEWEST_ROUNDS = 2000, 4  # in n² evaluations; in evaluations for each worker
_BOX = 0.25
_MOST_OBJECTIVES_BY_VOLUME = 3
_LARGEST_LISTED_SIZE = 20  # whose orders a 64-bit integer can count
_SEARCH_BEFORE_LISTING = 1 / 8


class _Pace(NamedTuple):
    """Annealings grow with what is spent, so that a run which is stopped early has finished some."""

    first: float  # length, in n² evaluations
    growth: float  # length, as a share of the evaluations so far
    longest: float  # as a share of the budget
    effort: float  # in lengths: annealings under different weights also work for one another


_ONE_OBJECTIVE, _SEVERAL = _Pace(20, 2.0, 1.0, 1.0), _Pace(10, 0.25, 0.05, 16.0)


class _Box(NamedTuple):
    corner: Floats
    sides: Floats


class OuterLoop:
    """What ask and tell and the compiled problems share. They evaluate its starts and drive its `core`."""

    def __init__(
        self,
        size: int,
        objectives: int,
        budget: int,
        seed: int | np.random.SeedSequence,
        settings: Settings,
        workers: int = 1,
    ) -> None:
        self.size, self.objectives = checked_count(size, "size"), checked_count(objectives, "objectives")
        self.budget: float = checked_count(budget, "budget")
        self._workers = checked_count(workers, "workers")
        self.settings, self.stream = settings, new_stream(seed)
        self.generator = generator_from(self.stream)
        self.arms = tuple(settings.arms or _SCHEDULED_ARMS)
        self.bandit = settings.bandit(len(self.arms))
        self.front = OrderArchive(size, objectives, settings.bound, settings.bound_size)
        self._perturbed = OrderArchive(size, objectives, settings.bound, settings.bound_size)
        moves = settings.moves or MOVES
        self._exploration = Exploration(size, objectives, moves, settings, self.front, self.stream)
        self._annealing = Annealing(
            size, objectives, moves, settings.perturbation_strength, self.front, self.stream
        )
        self.core: Exploration | Annealing = self._annealing
        self.core_runs = 0
        self._arm = self._annealings = self._births = 0
        self._is_removal_due = settings.removal_after is not None
        self._box: _Box | None = None
        self.volume = 0.0

    def listing(self) -> range:
        """If the budget covers every order: the evaluations that list them, after a short search."""
        if not (self.settings.exhaustive or self.size == 1) or self.size > _LARGEST_LISTED_SIZE:
            return range(0)
        count = math.factorial(self.size)
        first = min(int(self.budget) - count, int(_SEARCH_BEFORE_LISTING * count))
        return range(first, first + count) if first >= 0 else range(0)

    def random_orders(self, count: int) -> Integers:
        return self.generator.permuted(np.tile(np.arange(self.size), (count, 1)), axis=1)

    def admit(self, orders: Integers, scores: Floats) -> None:
        self.front.add(orders, scores, self.stream)

    def choose(self, spent: float) -> int:
        settings = self.settings
        if settings.arms is None:
            is_late = self.objectives > 1 and spent > _ANNEALED_SHARE * self.budget
            return int(is_late and not self.front.is_scanned)
        if self._is_removal_due and spent >= (settings.removal_after or 0) * self.budget:
            self._is_removal_due = False
            self.bandit.remove(self.arms.index(settings.removed_arm) if settings.removed_arm else None)
        return self.bandit.choose(self.stream)

    def begin(self, arm: int, spent: float) -> bool:
        """Returns whether the core run needs `perturbed` orders, evaluated and passed to `start_from`."""
        self._arm, self._births = arm, self.front.births
        self.core_runs += 1
        self.fix_box()
        if self.arms[arm] == ANNEAL:
            self.core = self._annealing
            pace = _ONE_OBJECTIVE if self.objectives == 1 else _SEVERAL
            length = self._annealing_length(pace, spent)
            self._annealing.begin(self._weights(), spent, length, pace.effort * length)
            self._annealings += 1
            return False
        self.core = self._exploration
        if self.settings.perturbation == "kick-if-stuck":
            is_perturbed = self.front.is_scanned
        else:
            is_perturbed = self.core_runs > 1
        self._perturbed.clear()
        self._exploration.begin(self.arms[arm], self._perturbed if is_perturbed else self.front)
        return is_perturbed

    def perturbed(self) -> Integers:
        settings, orders = self.settings, self.front.orders
        if settings.perturbation == "restart":
            return self.random_orders(settings.perturbation_size)
        if settings.perturbation == "kick-all":
            orders = orders.copy()
        else:
            orders = orders[self.generator.permutation(len(orders))[: settings.perturbation_size]]
        for order in orders:
            kick(order, settings.perturbation_strength, self.stream)
        return orders

    def start_from(self, orders: Integers, scores: Floats) -> None:
        self._perturbed.add(orders, scores, self.stream)
        self.admit(orders, scores)

    def end(self) -> float:
        """Reward the core run's arm, and return the reward."""
        self.core.end()
        entered, reward = self.front.births - self._births, 0.0
        if entered and (self._box is None or self.objectives > _MOST_OBJECTIVES_BY_VOLUME):
            reward = min(entered / len(self.front), 1.0)
        elif entered:
            before, self.volume = self.volume, self._measure_volume()
            reward = self.volume - before if math.isfinite(self.volume - before) else 1.0
        self.bandit.reward(self._arm, reward)
        return reward

    def fix_box(self) -> None:
        """Hypervolume is measured in one box for the whole run, around the first feasible orders."""
        if self._box is not None or not self.front.is_feasible:
            return
        corner = self.front.costs.min(axis=0)
        with np.errstate(over="ignore"):
            sides = np.maximum(_BOX * abs(corner), np.ptp(self.front.costs, axis=0))
        self._box = _Box(corner, np.where((sides > 0) & (sides < np.inf), sides, 1.0))
        self.volume = self._measure_volume()

    def _measure_volume(self) -> float:
        if self._box is None or self.objectives > _MOST_OBJECTIVES_BY_VOLUME:
            return 0.0
        corner, sides = self._box
        with np.errstate(all="ignore"):
            return hypervolume((self.front.costs - corner) / sides, 1.0)

    def _weights(self) -> Floats:
        """The middle of the front first, then each end, then anywhere."""
        if self.objectives == 1 or self._box is None:
            return np.ones(self.objectives)
        if self._annealings == 0:
            shares = np.ones(self.objectives)
        elif self._annealings <= self.objectives:
            shares = np.eye(self.objectives)[self._annealings - 1]
        else:
            shares = self.generator.dirichlet(np.full(self.objectives, _WEIGHT_CONCENTRATION))
        halves = np.sort(self.front.costs, axis=0) / 2
        outer = len(halves) // 10  # A penalty at one end of the front must not set the scale.
        spread = halves[-1 - outer] - halves[outer]
        spread = np.where((spread > 0) & (len(halves) > 2), spread, self._box.sides / 2)
        return (shares + _SMALLEST_WEIGHT) * (spread.min() / spread)

    def _annealing_length(self, pace: _Pace, spent: float) -> float:
        pairs, left = self.size**2, self.budget - spent
        length = max(pace.first * pairs, pace.growth * spent)
        length = min(length, pace.longest * self.budget, _LONGEST_ANNEALING * pairs)
        return max(left if left < 2 * length else length, _FEWEST_ROUNDS * self._workers)
