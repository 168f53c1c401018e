"""The policies found so far that no other beats, all played on the same validation episodes."""

import hashlib
from dataclasses import dataclass

import numpy as np

from designer.morl.goals import KnownUtility
from designer.morl.policies import Policy, nested, policies_from_arrays, policies_to_arrays, unnested
from designer.morl.probe import Profile
from designer.morl.task import Task
from designer.training.checkpoint import Arrays
from modular_ec.compiled import Floats
from modular_ec.multiobjective.pareto import Archive

# In spans: how far the ideal point lies beyond the best returns.
_MARGIN = 0.05
# As a share of the range of random episodes' returns.
_LEAST_SPAN = 0.05


@dataclass(frozen=True)
class Entry:
    """`returns` is (episodes, objectives), and `length` that of the longest episode."""

    policy: Policy
    returns: Floats
    length: int


@dataclass
class Candidates:
    """With a `utility`, only the policy with the best mean utility stays. `limit` shortens the episodes."""

    task: Task
    profile: Profile
    seeds: list[int]
    utility: KnownUtility | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        self._archive = Archive(1 if self.utility else self.task.objectives)
        self._known: dict[bytes, Floats] = {}
        self.points = self._firsts = np.empty((0, self.task.objectives))
        self.latest: Policy | None = None

    @property
    def entries(self) -> list[Entry]:
        return self._archive.items.tolist()

    @property
    def scores(self) -> Floats:
        """A row for each entry: its point, or its mean utility."""
        return -self._archive.costs

    def offer(self, policy: Policy) -> Floats:
        """Returns its mean return."""
        self.latest = policy
        for entry in self.entries:
            if entry.policy is policy:
                return entry.returns.mean(axis=0)
        arrays = policies_to_arrays([policy])
        key = hashlib.sha256(
            b"".join(name.encode() + each.tobytes() for name, each in arrays.items())
        ).digest()
        if key not in self._known:
            entry = self._played(policy, self.seeds)
            self._known[key] = entry.returns.mean(axis=0)
            self._add(entry)
        return self._known[key]

    def audition(self, policy: Policy) -> None:
        """A cheaper offer, for policies of which most are poor: one that loses the first episode is out."""
        first = self._played(policy, self.seeds[:1])
        if not self.utility and (self._firsts >= first.returns).all(axis=1).any():
            return
        rest = self._played(policy, self.seeds[1:])
        self._add(Entry(policy, np.vstack([first.returns, rest.returns]), max(first.length, rest.length)))

    def frame(self) -> tuple[Floats, Floats]:
        """The ideal point, and each objective's span: its range on the front, once there is one."""
        chance = self.profile.returns
        span = np.ptp(chance, axis=0)
        if len(self.points) > 1:
            span = np.maximum(np.ptp(self.points, axis=0), _LEAST_SPAN * span)
        span = np.where(span > 0, span, 1.0)
        best = (self.points if len(self.points) > 1 else np.vstack([chance, self.points])).max(axis=0)
        return best + _MARGIN * span, span

    def snapshot(self) -> Arrays:
        entries = self.entries
        played = {
            "returns": np.array([entry.returns for entry in entries]),
            "lengths": np.array([entry.length for entry in entries]),
        }
        return nested({"policies": policies_to_arrays([each.policy for each in entries]), "played": played})

    def restore(self, arrays: Arrays) -> None:
        groups = unnested(arrays)
        policies, played = policies_from_arrays(groups["policies"]), groups["played"]
        for policy, returns, length in zip(policies, played["returns"], played["lengths"], strict=True):
            self._add(Entry(policy, returns, int(length)))

    def _played(self, policy: Policy, seeds: list[int]) -> Entry:
        returns, length = np.empty((len(seeds), self.task.objectives)), 0
        for row, seed in enumerate(seeds):
            episode = self.task.play(policy.begin(seed), seed, self.limit)
            returns[row], length = episode.total, max(length, len(episode.choices))
        return Entry(policy, returns, length)

    def _add(self, entry: Entry) -> None:
        scores = self.utility(entry.returns)[:, None] if self.utility else entry.returns
        if self._archive.add(-scores.mean(axis=0, keepdims=True), np.array([entry])):
            self.points = np.array([entry.returns.mean(axis=0)]) if self.utility else self.scores
            self._firsts = np.array([each.returns[0] for each in self.entries])
