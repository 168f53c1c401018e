"""Episodes as the arrays that the learners read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from designer.policies.controller import knobs_of
from designer.policies.vocabulary import OPTION_SLOTS, RANGE_SLOTS, UNKNOWN, Vocabulary
from designer.training import reward
from designer.training.episodes import Episode
from modular_ec.compiled import Flags, Floats, Integers
from modular_ec.grammar import Position

HINTS = 10
_WIDE_LEAD = 0.3


@dataclass(frozen=True)
class Composition:
    """One workflow that was tried. `masks[i]` holds the tokens that were legal after `tokens[: i + 1]`."""

    context: NDArray[np.float32]
    tokens: Integers
    masks: Flags
    earned: float


@dataclass(frozen=True)
class Trajectory:
    """The N decisions of one episode. Each array of `steps` is (N, T, …) over its T tokens, or (N, …)."""

    steps: dict[str, np.ndarray]
    rewards: Floats
    weight: float


@dataclass(frozen=True)
class Group:
    """The episodes on one problem. `weight` keeps widely varying returns from drowning the rest."""

    compositions: list[Composition]
    trajectories: list[Trajectory]
    weight: float
    evaluations: int


def group_of(episodes: list[Episode], vocabulary: Vocabulary) -> Group:
    weight = float((0.5 + np.std([episode.rewards.sum() for episode in episodes])) ** -0.5)
    compositions, trajectories = [], []
    for episode in episodes:
        others = [other for other in episodes if other is not episode]
        rewards = episode.rewards + reward.STANDING * np.diff(reward.standing(episode.gaps, _ends(others)))
        compositions.append(_composition(episode, vocabulary, float(rewards.sum())))
        if episode.actions:
            trajectories.append(Trajectory(_steps(episode, vocabulary, others), rewards, weight))
    return Group(compositions, trajectories, weight, sum(episode.evaluations for episode in episodes))


def _ends(episodes: list[Episode]) -> Floats:
    return np.array([episode.gaps[-1] for episode in episodes])


def _composition(episode: Episode, vocabulary: Vocabulary, earned: float) -> Composition:
    position, masks = Position(), []
    for module in episode.workflow.modules:
        masks.append(vocabulary.mask(position.allowed()))
        position = position.after(module)
    tokens = np.array([UNKNOWN, *map(vocabulary.token, episode.workflow.modules)])
    return Composition(episode.context, tokens, np.array(masks), earned)


def _steps(episode: Episode, vocabulary: Vocabulary, others: list[Episode]) -> dict[str, np.ndarray]:
    knobs = knobs_of(episode.workflow, vocabulary)
    observation, scores, outputs, chosen, offsets, options = map(np.array, zip(*episode.actions, strict=True))
    branches = np.array([each.branch for each in knobs])
    is_first = np.diff(branches, prepend=-1) > 0
    is_active = (chosen[:, None] == branches) | (chosen[:, None] < 0)
    has_range = np.array([[slot in each.ranges for slot in range(RANGE_SLOTS)] for each in knobs])
    has_option = np.arange(OPTION_SLOTS) < np.array([len(each.options) for each in knobs])[:, None]

    def each_step(values: np.ndarray) -> np.ndarray:
        return np.broadcast_to(values, (len(chosen), *values.shape))

    return {
        "context": each_step(episode.context),
        "hints": _hints(episode, others),
        "tokens": each_step(np.array([each.token for each in knobs])),
        "branches": each_step(branches),
        "observation": observation[:, branches],
        "scores": scores[:, branches].astype(np.float32),
        "candidates": is_first & (chosen[:, None] >= 0),
        "chosen": is_first & (chosen[:, None] == branches),
        "old_outputs": outputs,
        "offsets": offsets,
        "offset_mask": is_active[:, :, None] & has_range,
        "options": options,
        "option_mask": is_active[:, :, None] & has_option,
    }


def _hints(episode: Episode, others: list[Episode]) -> NDArray[np.float32]:
    """The true gap, and how far the problem's other episodes got. Neither depends on the next action."""
    now, progress = reward.log_gaps(episode.gaps[:-1]), episode.progress[:-1]
    ends = reward.log_gaps(_ends(others))
    meanwhile = np.mean(
        [np.interp(progress, other.progress, reward.log_gaps(other.gaps)) for other in others], axis=0
    )
    recent = now[np.maximum(np.arange(len(now)) - 3, 0)] - now
    ahead = np.maximum(now[:, None] - ends, 0)
    columns = [
        now,
        now[0] - now,
        now - meanwhile,
        now - ends.mean(),
        ahead.mean(1),
        ahead.min(1),
        ahead.max(1),
        recent,
        4 * reward.standing(episode.gaps[:-1], _ends(others)),
        4 * reward.standing(episode.gaps[:-1], _ends(others), _WIDE_LEAD),
    ]
    return (np.stack(columns, axis=1) / 4).astype(np.float32)
