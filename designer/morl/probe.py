"""What a few episodes tell about an environment: enough to choose a method and to scale its inputs."""

from dataclasses import dataclass

import numpy as np

from designer.morl.learners.transitions import Transitions
from designer.morl.spaces import Choice, is_integral
from designer.morl.task import SEED_RANGE, Episode, Purpose, Task
from modular_ec.compiled import Floats

MOST_ACTIONS = 4096
_RANDOM_STEPS, _DIRECTED_STEPS = 4000, 20_000
_LEAST_EPISODES = 3
_CHANCES_TO_REPEAT_AN_ACTION = (0.0, 0.7, 0.95)
# A table suits observations of which at most this share is distinct.
_DISTINCT_WHOLE_NUMBERS, _DISTINCT_FLOATS = 0.5, 0.05


@dataclass(frozen=True)
class Profile:
    """`centre` and `scale` standardise `Episode.features`. `returns` are those of random episodes.

    `transitions` holds what was explored if a table suits the environment, else it is None.
    """

    is_deterministic: bool
    horizon: int
    mean_length: float
    centre: Floats
    scale: Floats
    returns: Floats
    transitions: Transitions | None


def probe(task: Task, seed: int, most_steps: int | None = None) -> Profile:
    generator = np.random.default_rng([seed, Purpose.PROBING])
    episodes: list[Episode] = []
    end = task.steps + min(_RANDOM_STEPS, most_steps or _RANDOM_STEPS)
    is_deterministic = True
    while task.steps < end or len(episodes) < _LEAST_EPISODES:
        episodes.append(_random_episode(task, generator, len(episodes)))
        if is_deterministic and len(episodes) % 2:
            is_deterministic = _repeats(task, episodes[-1], generator)
    features = np.concatenate([episode.features() for episode in episodes])
    if not np.isfinite(features).all():
        raise ValueError("the environment gave an observation that is not finite")
    transitions = None
    if _suits_a_table(task, features[:, : task.observed]):
        transitions = Transitions(task)
        end = task.steps + min(_DIRECTED_STEPS, most_steps or _DIRECTED_STEPS)
        while task.steps < end and transitions.is_deterministic and not transitions.is_complete:
            transitions.explore(generator)
        is_deterministic &= transitions.is_deterministic
    lengths = [len(episode.choices) for episode in episodes]
    cut_offs = [len(episode.choices) for episode in episodes if episode.is_cut_off]
    scale = np.maximum(features.std(axis=0), np.ptp(features, axis=0) / 10)
    return Profile(
        is_deterministic=is_deterministic,
        horizon=max(cut_offs, default=task.max_steps),
        mean_length=float(np.mean(lengths)),
        centre=features.mean(axis=0),
        scale=np.where(np.ptp(features, axis=0) > 0, scale, 1.0),
        returns=np.array([episode.total for episode in episodes]),
        transitions=transitions,
    )


def _random_episode(task: Task, generator: np.random.Generator, number: int) -> Episode:
    """Actions that are held for a while reach further than ones that cancel each other."""
    chance = _CHANCES_TO_REPEAT_AN_ACTION[number % len(_CHANCES_TO_REPEAT_AN_ACTION)]
    choice = task.actions.draw(generator)

    def act(observation: Floats, accrued: Floats, step: int) -> Choice:
        nonlocal choice
        if generator.random() >= chance:
            choice = task.actions.draw(generator)
        return choice

    return task.play(act, int(generator.integers(SEED_RANGE)))


def _repeats(task: Task, episode: Episode, generator: np.random.Generator) -> bool:
    """Whether the same actions give the same episode under another seed."""
    seed = int(generator.integers(SEED_RANGE))
    again = task.play(lambda observation, accrued, step: episode.choices[step], seed, len(episode.choices))
    return np.array_equal(again.observations, episode.observations) and np.array_equal(
        again.rewards, episode.rewards
    )


def _suits_a_table(task: Task, observations: Floats) -> bool:
    if not task.actions.is_discrete or task.actions.width > MOST_ACTIONS:
        return False
    is_whole = is_integral(task.environment.observation_space) or not (observations % 1).any()
    share = _DISTINCT_WHOLE_NUMBERS if is_whole else _DISTINCT_FLOATS
    return len({row.tobytes() for row in observations}) <= share * len(observations)
