"""Agent-2: before each slice of the budget, picks a portfolio's branch and sets its parameters.

The network reads one token for each controllable module, and gives for each a row of OUTPUTS numbers:
an offset to its branch's default score, an offset for each `Range`, and a logit for each option.
With all of them zero the run is the same as with no controller.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from designer.policies.composer import pick
from designer.policies.model import Model
from designer.policies.observation import Observer
from designer.policies.vocabulary import OPTION_SLOTS, RANGE_SLOTS, Vocabulary
from modular_ec import Range, Run, Workflow, schedule
from modular_ec.compiled import Floats, Integers
from modular_ec.module import Module

SCORE = 0
OFFSETS = slice(1, 1 + RANGE_SLOTS)
OPTIONS = slice(OFFSETS.stop, OFFSETS.stop + OPTION_SLOTS)
OUTPUTS = OPTIONS.stop

OPTION_PRIOR = np.array([1.5] + [0.0] * (OPTION_SLOTS - 1), np.float32)
"""Added to the options' logits, of which the first is the module's default."""

EXPLORATION = 0.2
"""The deviation of offsets in training. An offset of 1 moves a parameter by half its range."""


class Knobs(NamedTuple):
    """What the model may set in one module: pinned parameters, and those it never saw, are left out."""

    branch: int
    position: int
    token: int
    ranges: dict[int, Range]
    choice: str | None
    options: list[str | None]


class Action(NamedTuple):
    """One decision as training needs it. `branch` is −1 where all branches run."""

    observation: NDArray[np.float32]
    scores: list[float]
    outputs: NDArray[np.float32]
    branch: int
    offsets: Floats
    options: Integers


def knobs_of(workflow: Workflow, vocabulary: Vocabulary) -> list[Knobs]:
    return [
        _knobs(index, position, module, vocabulary)
        for index, branch in enumerate(workflow.branches)
        for position, module in enumerate(branch)
        if module.controllable
    ]


def _knobs(branch: int, position: int, module: Module, vocabulary: Vocabulary) -> Knobs:
    entry = vocabulary.entries.get(module.name, {"ranges": [], "choice": None})
    free = {each.name: each for each in module.parameters if each.name not in module.pinned}
    ranges = {
        slot: each for slot, name in enumerate(entry["ranges"]) if isinstance(each := free.get(name), Range)
    }
    choice = entry["choice"] if entry["choice"] in free else None
    return Knobs(
        branch, position, vocabulary.token(module), ranges, choice, entry["options"] if choice else []
    )


class Controller:
    """Controls one run. It takes the likeliest action; with a generator it draws one, and keeps `actions`."""

    def __init__(
        self,
        model: Model,
        workflow: Workflow,
        context: NDArray[np.float32],
        generator: np.random.Generator | None = None,
    ) -> None:
        self.actions: list[Action] = []
        self._session, self._generator, self._observer = model.agent2, generator, Observer()
        self._knobs = knobs_of(workflow, model.vocabulary)
        self._branch_of_token = np.array([knobs.branch for knobs in self._knobs])
        self._first_tokens = np.unique(self._branch_of_token, return_index=True)[1]
        self._inputs = {
            "context": context[None, :],
            "tokens": np.array([[knobs.token for knobs in self._knobs]]),
            "branches": self._branch_of_token[None, :],
        }

    def __call__(self, run: Run) -> None:
        scores = schedule.default_scores(run.arena)
        observation = self._observer.observe(run, scores)
        self._inputs["observation"] = observation[None, self._branch_of_token]
        outputs = self._session.run(None, self._inputs)[0][0]
        chosen = -1
        if run.is_portfolio:
            chosen = pick(outputs[self._first_tokens, SCORE] + scores, self._generator)
            run.give_slice_to(chosen)
        offsets, options = outputs[:, OFFSETS], np.zeros(len(outputs), np.int64)
        if self._generator is not None:
            offsets = offsets + EXPLORATION * self._generator.standard_normal(offsets.shape, np.float32)
            self.actions.append(Action(observation, scores, outputs, chosen, offsets, options))
        for row, knobs in enumerate(self._knobs):
            if chosen not in (-1, knobs.branch) or not (knobs.ranges or knobs.choice):
                continue
            branch = run.branches[knobs.branch]
            settings = branch.settings[branch.modules[knobs.position]]
            for slot, each in knobs.ranges.items():
                value = each.default + float(offsets[row, slot]) * (each.high - each.low) / 2
                settings[each.name] = float(min(max(value, each.low), each.high))
            if knobs.choice:
                logits = (outputs[row, OPTIONS] + OPTION_PRIOR)[: len(knobs.options)]
                options[row] = pick(logits, self._generator)
                settings[knobs.choice] = knobs.options[options[row]]
