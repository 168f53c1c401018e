"""The work that training hands to other processes: pure functions of the weights and the seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from designer.policies.composer import compose
from designer.policies.model import Model, resolve_model
from designer.problems.wide import Distribution
from designer.training.episodes import Control, Episode, Playable, SampleKind, open_problem, play
from designer.training.experience import Group, group_of
from designer.training.family import Family
from designer.training.proposals import propose

_SAMPLE_KINDS: tuple[SampleKind, ...] = ("own", "uniform", "earlier_run")
_SAMPLE_SHARES = (0.8, 0.13, 0.07)
_REFERENCE_RUNS = 3

Problems = Distribution | Family


@dataclass(frozen=True)
class Assignment:
    """Play `group_size` workflows on each of these training problems."""

    files: Mapping[str, bytes]
    problems: Problems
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
        opened = open_problem(assignment.problems.draw("train", index), (assignment.seed, index), kind)
        context = opened.situation.context()
        workflows = [
            propose(generator) if assignment.use_proposals else compose(model, context, generator)
            for _ in range(assignment.group_size)
        ]
        episodes = [play(model, opened, workflow, assignment.control, generator) for workflow in workflows]
        if not opened.problem.knows_optimum:
            best = min(episode.gaps[-1] for episode in episodes)
            episodes = [episode.relative_to(best) for episode in episodes]
        groups.append(group_of(episodes, model.vocabulary))
    return groups


def validate(files: Mapping[str, bytes] | None, problems: Problems, indices: range) -> list[float]:
    """The score on each of these validation problems. With no `files`, the shipped model's."""
    model, scores = resolve_model(None) if files is None else _model(*files.items()), []
    for index in indices:
        problem = problems.draw("validation", index)
        episode = _play_as_in_use(model, problem, (index,))
        scores.append(
            (episode if problem.knows_optimum else episode.relative_to(_reference(problems, index))).score
        )
    return scores


def _play_as_in_use(model: Model, problem: Playable, seed: tuple[int, ...]) -> Episode:
    opened = open_problem(problem, seed)
    return play(model, opened, compose(model, opened.situation.context()), "greedy")


@cache
def _reference(problems: Problems, index: int) -> float:
    """The least cost in other runs of the shipped model: a yardstick that training does not move."""
    problem = problems.draw("validation", index)
    seeds = [(index, run) for run in range(1, 1 + _REFERENCE_RUNS)]
    return min(_play_as_in_use(resolve_model(None), problem, seed).gaps[-1] for seed in seeds)


@lru_cache(maxsize=1)
def _model(*files: tuple[str, bytes]) -> Model:
    return Model(dict(files))
