"""Building the searches of a method. torch is imported only for a learner that needs it."""

from dataclasses import replace
from functools import partial

from designer.morl.candidates import Candidates
from designer.morl.decomposition import Decomposition, Learner, Parts, Search
from designer.morl.learners.evolution import Evolution
from designer.morl.learners.pareto_q import ParetoQ
from designer.morl.learners.transitions import Transitions
from designer.morl.methods import Method
from designer.morl.recipe import MorlSettings
from designer.morl.task import Purpose, episode_seeds


def searches_for(method: Method, candidates: Candidates, settings: MorlSettings) -> list[Search]:
    explored = candidates.profile.transitions
    if method.learner == "pareto-q":
        assert explored is not None
        return [ParetoQ(candidates, explored)]
    seeds = episode_seeds(settings.seed, Purpose.TRAINING, method.parts[0].trade_offs)
    if method.learner == "mappo":
        from designer.morl.teams.mappo import Mappo

        return [Mappo(candidates, method.parts[0].trade_offs, seeds[0], settings.device)]
    new_learner = _Learners(method.learner, candidates, seeds)
    # Only the first search saves the transitions that all of them share.
    shared = explored if method.learner == "q-learning" else None
    return [
        Decomposition(parts, candidates, partial(new_learner, parts), None if number else shared)
        for number, parts in enumerate(method.parts)
    ]


class _Learners:
    def __init__(self, name: str, candidates: Candidates, seeds: list[int]) -> None:
        self.name, self.candidates, self.seeds = name, candidates, seeds
        self._previous: Learner | None = None

    def __call__(self, parts: Parts, number: int) -> Learner:
        task, profile, shares = (
            self.candidates.task,
            self.candidates.profile,
            parts.cooperation == "shared-buffer",
        )
        if self.name == "evolution":
            return Evolution(self.candidates if shares else replace(self.candidates), owns_pool=not shares)
        if self.name == "q-learning":
            from designer.morl.learners.q_learning import QLearning

            assert profile.transitions is not None
            return QLearning(
                profile.transitions if shares else Transitions(task), profile, owns_buffer=not shares
            )
        if self.name == "envelope":
            from designer.morl.learners.envelope import REPLAY_SIZE, Envelope
            from designer.training.q.replay import Replay

            previous = self._previous
            replay = previous.replay if shares and isinstance(previous, Envelope) else Replay(REPLAY_SIZE)
            self._previous = Envelope(task, profile, self.seeds[number], replay)
            return self._previous
        from designer.morl.learners.policy_gradient import PolicyGradient

        is_conditioned = parts.cooperation == "conditioned"
        return PolicyGradient(self.name, task, profile, self.seeds[number], is_conditioned=is_conditioned)
