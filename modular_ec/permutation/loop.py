"""The outer loop: choose an arm, perturb, make a core run, and reward the arm with the front's gain."""

import math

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

U = dict(
    first=20,
    growth=2.0,
    longest=2000,
    parts=20,
    mfirst=2,
    mgrowth=0.25,
    alpha=1.0,
    floor=0.01,
    polish=0.9,
    centre=1,
)
_BOX = 0.25
_MOST_OBJECTIVES_BY_VOLUME = 3
_LARGEST_LISTED_SIZE = 20  # whose orders a 64-bit integer can count


class OuterLoop:
    """What ask and tell and the compiled problems share. They evaluate its starts and drive its `core`."""

    def __init__(
        self, size: int, objectives: int, budget: int, seed: int | np.random.SeedSequence, settings: Settings
    ) -> None:
        self.size, self.objectives = checked_count(size, "size"), checked_count(objectives, "objectives")
        self.budget: float = checked_count(budget, "budget")
        self.settings, self.stream = settings, new_stream(seed)
        self.generator = generator_from(self.stream)
        self.arms = tuple(settings.arms or ((ANNEAL,) if objectives == 1 else (ANNEAL, "ndom")))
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
        self._box: tuple[Floats, Floats] | None = None
        self._volume = 0.0
        self._start_spread = np.zeros(objectives)

    def listing(self) -> range:
        """If the budget covers every order: the evaluations that list them, after a short search."""
        if not (self.settings.exhaustive or self.size == 1) or self.size > _LARGEST_LISTED_SIZE:
            return range(0)
        count = math.factorial(self.size)
        first = min(int(self.budget) - count, count // 8)
        return range(first, first + count) if first >= 0 else range(0)

    def random_orders(self, count: int) -> Integers:
        return self.generator.permuted(np.tile(np.arange(self.size), (count, 1)), axis=1)

    def admit(self, orders: Integers, scores: Floats) -> None:
        self.front.add(orders, scores, self.stream)

    def choose(self, spent: float) -> int:
        settings = self.settings
        if settings.arms is None and self.objectives > 1 and U["polish"]:
            return int(spent > U["polish"] * self.budget and not self.front.is_scanned)
        if self._is_removal_due and spent >= (settings.removal_after or 0) * self.budget:
            self._is_removal_due = False
            self.bandit.remove(self.arms.index(settings.removed_arm) if settings.removed_arm else None)
        return self.bandit.choose(self.stream)

    def begin(self, arm: int, spent: float) -> bool:
        """Returns whether the core run needs `perturbed` orders, evaluated and passed to `start_from`."""
        self._arm, self._births = arm, self.front.births
        self.core_runs += 1
        if self._box is None and self.front.is_feasible:
            self._fix_box()
        if self.arms[arm] == ANNEAL:
            self.core = self._annealing
            self._annealing.begin(self._weights(), spent, self._annealing_length(spent))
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
            before, self._volume = self._volume, self.volume()
            reward = float(np.nan_to_num(self._volume - before, posinf=1.0))
        self.bandit.reward(self._arm, reward)
        return reward

    def volume(self) -> float:
        """The front's hypervolume, in units of a box around the first feasible orders."""
        if self._box is None or self.objectives > _MOST_OBJECTIVES_BY_VOLUME:
            return 0.0
        corner, sides = self._box
        with np.errstate(all="ignore"):
            return hypervolume((self.front.costs - corner) / sides, 1.0)

    def _fix_box(self) -> None:
        halves = self.front.costs / 2  # whose differences cannot overflow
        corner = 2 * halves.min(axis=0)
        sides = np.maximum(_BOX * abs(corner), 2 * np.ptp(halves, axis=0))
        self._box = corner, np.where(sides > 0, sides, 1.0)
        self._volume = self.volume()

    def _weights(self) -> Floats:
        """The middle of the front first, then each end, then anywhere."""
        if self.objectives == 1 or not self.front.is_feasible:
            return np.ones(self.objectives)
        turn = self._annealings - U["centre"]
        if turn < 0:
            shares = np.ones(self.objectives)
        elif turn < self.objectives:
            shares = np.eye(self.objectives)[turn] + U["floor"]
        else:
            shares = self.generator.dirichlet(np.full(self.objectives, U["alpha"])) + U["floor"]
        costs = np.sort(self.front.costs, axis=0)
        tail = len(costs) // 10
        spread = costs[-1 - tail] / 2 - costs[tail] / 2
        if len(costs) < 3 or not (spread > 0).all():
            spread = self._box[1]
        return shares / spread

    def _annealing_length(self, spent: float) -> float:
        pairs, left = self.size**2, self.budget - spent
        if self.objectives == 1:
            length = min(max(U["first"] * pairs, U["growth"] * spent), U["longest"] * pairs)
        else:
            length = min(
                max(U["mfirst"] * pairs, U["mgrowth"] * spent), self.budget / U["parts"], U["longest"] * pairs
            )
        return max(left if left < 2 * length else length, 4.0)
