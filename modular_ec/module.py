"""The root of the module hierarchy, and the register that every named subclass joins."""

from abc import ABC
from enum import StrEnum, auto
from typing import Any, ClassVar

from modular_ec.parameters import Parameter


class Role(StrEnum):
    """What a module is to the grammar."""

    INITIALISATION = auto()
    NICHING = auto()
    SIZE = auto()
    DE_MUTATION = auto()
    DE_CROSSOVER = auto()
    GA_CROSSOVER = auto()
    GA_MUTATION = auto()
    SWARM = auto()
    STRATEGY = auto()
    MODEL_STRATEGY = auto()
    LOCAL_SEARCH = auto()
    BOUNDARY = auto()
    DE_SELECTION = auto()
    GA_SELECTION = auto()
    REPLACEMENT = auto()
    MIGRATION = auto()
    HAND_OVER = auto()
    REDUCTION = auto()
    FINAL_SIZE = auto()
    POPULATION_RESTART = auto()
    RESTART = auto()
    END = auto()


REGISTER: dict[str, type["Module"]] = {}


class Module(ABC):
    """One step of a workflow. Instances never change: whatever a run learns lives in its branches.

    A subclass that sets `name` joins the catalogue. The first line of its docstring is its summary.
    Keyword arguments pin parameters, which a controller then leaves alone.
    """

    name: ClassVar[str]
    source: ClassVar[str] = ""
    role: ClassVar[Role]
    type_name: ClassVar[str]
    type_number: ClassVar[int]
    controllable: ClassVar[bool]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    members: ClassVar[tuple[type["Module"], ...]] = ()
    uses_archive: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            return
        if not hasattr(cls, "role"):
            raise TypeError(f"module {cls.name!r} must subclass one of the types in modular_ec.module_types")
        holder = REGISTER.get(cls.name, cls)
        # Running a notebook cell again defines the same class again, which is no clash.
        if (holder.__module__, holder.__qualname__) != (cls.__module__, cls.__qualname__):
            raise ValueError(f"the module name {cls.name!r} is taken by {holder.__qualname__}")
        REGISTER[cls.name] = cls

    def __init__(self, /, **pinned: Any) -> None:
        declared = {parameter.name: parameter for parameter in self.parameters}
        self.pinned: dict[str, Any] = {}
        for name, value in pinned.items():
            if name not in declared:
                known = ", ".join(declared) or "none"
                raise ValueError(f"{self.name} has no parameter {name!r} (it has: {known})")
            try:
                self.pinned[name] = declared[name].check(value)
            except ValueError as error:
                raise ValueError(f"{self.name}: {error}") from None

    def default_settings(self) -> dict[str, Any]:
        return {parameter.name: parameter.default for parameter in self.parameters} | self.pinned

    def __repr__(self) -> str:
        pinned = ", ".join(f"{name}={value}" for name, value in self.pinned.items())
        return f"{self.name}({pinned})" if pinned else self.name


class Controllable(Module):
    """A module whose parameters a controller may set during the run."""

    controllable = True


class Uncontrollable(Module):
    controllable = False
