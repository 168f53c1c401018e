"""What a study was created from, and the optimiser that this describes."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

import designer
from designer.domain import Domain
from modular_ec.workflow import check_version
from service.models.store import ModelStore
from service.space_file import space_in
from service.store.records import NotFoundError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class SearchSpace:
    """One of `bounds`, `space` and `permutation`, as JSON has them."""

    bounds: list[list[float]] | None = None
    integrality: list[bool] | None = None
    space: dict[str, Any] | None = None
    permutation: int | None = None

    @cached_property
    def variables(self) -> Any:
        """As the library takes them."""
        if self.permutation is not None:
            return designer.Permutation(self.permutation)
        return self.bounds if self.space is None else space_in(self.space)

    @cached_property
    def domain(self) -> Domain:
        return Domain(self.variables, self.integrality)

    def json_point(self, x: Any) -> Any:
        """A point of the library's as JSON data, in which an integer has no decimal point."""
        if not isinstance(x, np.ndarray):
            return x
        if self.integrality is None:
            return x.tolist()
        pairs = zip(x.tolist(), self.integrality, strict=True)
        return [int(number) if is_integer else number for number, is_integer in pairs]


@dataclass(frozen=True)
class Definition:
    """`budget` is the first one. `maximize` has a flag for each objective."""

    search_space: SearchSpace
    budget: int
    seed: int
    maximize: list[bool]
    noisy: bool
    workers: int
    x0: Any = None
    design: dict[str, Any] | None = None

    def model(self, models: ModelStore, id: str | None) -> tuple[str | None, Any]:
        """The id and the model that steers this kind of search; for None the default, if there is one."""
        if self.search_space.permutation is not None:
            if id is not None:
                raise ValueError("a permutation is searched without a model")
            return None, None
        try:
            return models.resolve(id, "designer" if len(self.maximize) == 1 else "moead")
        except NotFoundError:
            if id is not None:
                raise
            return None, None

    def optimizer(self, samples: tuple[Any, ...] | None, model: Any) -> designer.Optimizer:
        return designer.Optimizer(
            self.search_space.variables,
            integrality=self.search_space.integrality,
            budget=self.budget,
            seed=self.seed,
            x0=self.x0,
            samples=samples,
            design=None if self.design is None else designer.Design.from_dict(self.design),
            noisy=self.noisy,
            workers=self.workers,
            model=model,
            n_objectives=len(self.maximize),
            maximize=self.maximize,
        )

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> Self:
        check_version(document, "study", FORMAT_VERSION)
        fields = {name: value for name, value in document.items() if name != "version"}
        return cls(SearchSpace(**fields.pop("search_space")), **fields)
