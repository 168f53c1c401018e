"""The answer: policies with their measured returns, to save, plot, choose from and replay."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from designer.files import write_atomically
from designer.morl.goals import KnownUtility, Utility
from designer.morl.policies import Policy, nested, policies_from_arrays, policies_to_arrays, unnested
from designer.morl.task import Purpose, Task, episode_seeds
from designer.policies.card import CARD, WEIGHTS, read_card, read_files, write_card
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count
from modular_ec.multiobjective.indicators import hypervolume

TARGET = "morl"
_NEEDED_FACTS = {"gamma": float, "max_steps": int, "seed": int, "episodes": int, "interface": dict}


class Replay(NamedTuple):
    """`returns` has a row for each episode. `actions` are those of the first, as the environment got them."""

    returns: Floats
    actions: list[Any]


@dataclass(frozen=True, eq=False)
class PolicySet:
    """Row i of `front` is the mean discounted return of `policies[i]`, and of `errors` its standard error.

    `facts` say how they were found and measured.
    """

    policies: list[Policy] = field(repr=False)
    front: Floats
    errors: Floats = field(repr=False)
    facts: dict[str, Any]

    @classmethod
    def measured(
        cls, policies: list[Policy], returns: Floats, task: Task, seed: int, facts: dict[str, Any]
    ) -> Self:
        """`returns` is (policies, episodes, objectives)."""
        errors = returns.std(axis=1) / np.sqrt(max(returns.shape[1] - 1, 1))
        played = {"gamma": float(task.gamma), "max_steps": int(task.max_steps), "seed": seed}
        return cls(policies, returns.mean(axis=1), errors, facts | played | {"interface": _interface(task)})

    def __len__(self) -> int:
        return len(self.policies)

    @property
    def utility(self) -> float | None:
        """The measured utility, if one was given, under the criterion that was asked for."""
        return self.facts.get("utility")

    def hypervolume(self, reference: ArrayLike) -> float:
        """The volume between the front and a `reference` point below it."""
        return hypervolume(-self.front, -self._vector(reference, "the reference point"))

    def pick(self, preference: ArrayLike | Utility, at_least: ArrayLike | None = None) -> int:
        """The row that is best for weights, in the rewards' own units, or for a function of the mean return.

        Weights alone never pick a point in a concave part of the front; lower limits or a function can.
        """
        if callable(preference):
            values = KnownUtility(preference)(self.front)
        else:
            values = self.front @ checked_weights(self._vector(preference, "the preference"))
        if at_least is not None:
            limits = self._vector(at_least, "the lower limits")
            # Rewards are often single precision: 8.2 arrives as 8.1999998.
            is_enough = ((self.front >= limits) | np.isclose(self.front, limits, 1e-6, 0.0)).all(axis=1)
            if not is_enough.any():
                raise ValueError(
                    f"no policy reaches {limits.tolist()}; the best in each objective is "
                    f"{self.front.max(axis=0).tolist()}"
                )
            values = np.where(is_enough, values, -np.inf)
        return int(values.argmax())

    def replay(
        self,
        row: int,
        environment: Any,
        *,
        episodes: int | None = None,
        seed: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Replay:
        """Play one policy: by default in the very episodes that measured it."""
        task = Task(environment, self.facts["gamma"], self.facts["max_steps"], options)
        self.check_fits(task)
        count = checked_count(self.facts["episodes"] if episodes is None else episodes, "episodes")
        seeds = episode_seeds(self.facts["seed"] if seed is None else seed, Purpose.MEASUREMENT, count)
        played = (task.play(self.policies[row].begin(each), each) for each in seeds)
        first = next(played)
        returns = np.array([first.total, *(episode.total for episode in played)])
        return Replay(returns, [np.asarray(task.actions.decode(choice)).tolist() for choice in first.choices])

    def check_fits(self, task: Task) -> None:
        if (found := _interface(task)) != (expected := self.facts["interface"]):
            raise ValueError(f"these policies are for an environment with {expected}, not {found}")

    def plot(self, path: str | os.PathLike[str], names: Sequence[str] | None = None) -> None:
        """Write the front as an SVG image."""
        from designer.report import front_svg

        write_atomically(Path(path), front_svg(self.front, names, maximize=True).encode())

    def files(self, **facts: Any) -> dict[str, bytes]:
        measures = {"front": self.front, "errors": self.errors}
        arrays = nested({"policies": policies_to_arrays(self.policies), "measures": measures})
        return {WEIGHTS: safetensors.numpy.save(arrays), CARD: write_card(TARGET, facts=self.facts, **facts)}

    def save(self, folder: str | os.PathLike[str]) -> None:
        check_can_save(Path(folder))
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, content in self.files().items():
            write_atomically(Path(folder) / name, content)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        files = read_files(folder, TARGET, [WEIGHTS])
        card = read_card(files, TARGET)
        try:
            groups = unnested(safetensors.numpy.load(files[WEIGHTS]))
            loaded = cls(policies_from_arrays(groups["policies"]), **groups["measures"], facts=card["facts"])
            if not all(isinstance(loaded.facts[name], kind) for name, kind in _NEEDED_FACTS.items()):
                raise ValueError("a fact has the wrong type")
            if loaded.front.shape != (len(loaded), loaded.facts["interface"]["objectives"]):
                raise ValueError("the front does not fit the policies")
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"the policies in {folder} are damaged: {error!r}") from None
        return loaded

    def _vector(self, values: Any, name: str) -> Floats:
        vector = np.asarray(values, float)
        if vector.shape != self.front.shape[1:] or np.isnan(vector).any():
            raise ValueError(
                f"{name} must be {self.front.shape[1]} numbers, one an objective, not {values!r}"
            )
        return vector


def checked_weights(preference: ArrayLike) -> Floats:
    weights = np.asarray(preference, float)
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise ValueError(f"weights must be finite, not negative and not all 0: {weights.tolist()}")
    return weights


def check_can_save(folder: Path) -> None:
    """Only an earlier set of policies is replaced."""
    if (folder / CARD).exists() or (folder / WEIGHTS).exists():
        try:
            read_files(folder, TARGET)
        except ValueError as error:
            raise ValueError(f"{folder} holds another model, which would be lost ({error})") from None


def _interface(task: Task) -> dict[str, int]:
    kind = "discrete actions" if task.actions.is_discrete else "continuous actions"
    return {"observed numbers": task.observed, kind: task.actions.width, "objectives": task.objectives}
