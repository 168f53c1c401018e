"""The work that training hands to other processes: pure functions of the weights and the seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from designer.policies.composer import compose
from designer.policies.model import Model
from designer.problems.wide import Distribution
from designer.training.episodes import Control, SampleKind, open_problem, play
from designer.training.experience import Group, group_of
from designer.training.proposals import propose

_SAMPLE_KINDS: tuple[SampleKind, ...] = ("own", "uniform", "earlier_run")
_SAMPLE_SHARES = (0.8, 0.13, 0.07)


@dataclass(frozen=True)
class Assignment:
    """Play `group_size` workflows on each of these training problems."""

    files: Mapping[str, bytes]
    distribution: Distribution
    indices: range
    seed: int
    group_size: int
    use_proposals: bool
    control: Control


def collect(assignment: Assignment) -> list[Group]:
    model, groups = _model(*assignment.files.items()), []
    for index in assignment.indices:
        generator = np.random.default_rng([assignment.seed, index])
        kind = _SAMPLE_KINDS[generator.choice(len(_SAMPLE_KINDS), p=_SAMPLE_SHARES)]
        opened = open_problem(assignment.distribution.draw("train", index), (assignment.seed, index), kind)
        context = opened.situation.context()
        workflows = [
            propose(generator) if assignment.use_proposals else compose(model, context, generator)
            for _ in range(assignment.group_size)
        ]
        episodes = [play(model, opened, workflow, assignment.control, generator) for workflow in workflows]
        groups.append(group_of(episodes, model.vocabulary))
    return groups


def validate(files: Mapping[str, bytes], distribution: Distribution, indices: range) -> list[float]:
    """The score on each of these validation problems, with the agents acting as they do in use."""
    model, scores = _model(*files.items()), []
    for index in indices:
        opened = open_problem(distribution.draw("validation", index), (index,))
        scores.append(play(model, opened, compose(model, opened.situation.context()), "greedy").score)
    return scores


@lru_cache(maxsize=1)
def _model(*files: tuple[str, bytes]) -> Model:
    return Model(dict(files))
