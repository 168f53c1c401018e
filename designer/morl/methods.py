"""Choosing a method that suits the environment, and refusing parts that do not go together."""

from dataclasses import replace
from typing import NamedTuple, get_args

from designer.morl.decomposition import Parts
from designer.morl.probe import MOST_ACTIONS, Profile
from designer.morl.recipe import Cooperation, MorlSettings, Scalarisation
from designer.morl.task import Task
from designer.morl.teams.centralised import Centralised

# Mutation finds its way among about this many parameters of a linear policy.
_MOST_EVOLVED_PARAMETERS = 80
_TRADE_OFFS = 10
_MOST_EPISODES = 40_000


class _Traits(NamedTuple):
    """The first scalarisation and the first cooperation are the defaults."""

    steps: int
    scalarisations: tuple[str, ...]
    cooperations: tuple[str, ...]


_ANY_SCALARISATION = ("chebyshev", *(name for name in get_args(Scalarisation) if name != "chebyshev"))
_OFF_POLICY = ("shared-buffer", "none", "transfer")
_ON_POLICY = ("conditioned", "none", "transfer")
_LEARNERS = {
    "pareto-q": _Traits(1_000_000, (), ()),
    "q-learning": _Traits(200_000, _ANY_SCALARISATION, _OFF_POLICY),
    "evolution": _Traits(1_000_000, _ANY_SCALARISATION, _OFF_POLICY),
    "eupg": _Traits(1_000_000, _ANY_SCALARISATION, _ON_POLICY),
    "ppo": _Traits(1_000_000, _ANY_SCALARISATION, _ON_POLICY),
    "envelope": _Traits(100_000, ("linear",), get_args(Cooperation)[::-1]),
    "mappo": _Traits(2_000_000, ("linear",), ("none",)),
}


class Method(NamedTuple):
    """Each of `parts` gets an equal share of the steps. Pareto Q-learning has none. See `mixtures.relays`."""

    learner: str
    steps: int
    parts: tuple[Parts, ...]
    adds_relays: bool = False

    def __str__(self) -> str:
        details = [
            f"{each.scalarisation}, {each.trade_offs} {each.weights} weights, cooperation {each.cooperation}"
            for each in self.parts
            if each.trade_offs > 1
        ]
        return f"{self.learner} ({'; '.join(details)})" if details else self.learner


def choose_method(settings: MorlSettings, task: Task, profile: Profile, *, has_one_goal: bool) -> Method:
    """`has_one_goal` says that the mean of a known utility is to be raised, and no front is wanted."""
    asked = [name for name in Parts._fields if getattr(settings, name) is not None]
    learner = settings.learner or _default_learner(settings, task, profile, bool(asked), has_one_goal)
    _check_suits(learner, task, profile)
    if settings.device == "cuda" and learner != "mappo":
        raise ValueError(f"only mappo trains on a GPU, and the learner here is {learner}")
    traits = _LEARNERS[learner]
    steps = settings.steps or traits.steps
    if settings.steps is None and learner not in ("pareto-q", "mappo"):
        steps = min(steps, round(_MOST_EPISODES * profile.mean_length))
    if asked and (has_one_goal or learner == "pareto-q"):
        reason = "a known utility under ESR" if has_one_goal else "pareto-q"
        raise ValueError(f"{reason} needs no weight vectors, so leave out {' and '.join(asked)}")
    if learner == "pareto-q":
        return Method(learner, steps, ())
    if has_one_goal:
        if learner in ("envelope", "mappo"):
            raise ValueError(
                f"{learner} learns linear weights only: choose another learner, or criterion ser"
            )
        cooperation = "shared-buffer" if "shared-buffer" in traits.cooperations else "none"
        return Method(learner, steps, (Parts("linear", "fixed", cooperation, 1),))
    if learner == "q-learning" and settings.scalarisation is None and settings.weights is None:
        # Linear support finds the convex hull exactly, and Chebyshev adds what it can of the rest.
        both = replace(settings, weights="ols"), replace(settings, weights="adapted")
        return Method(learner, steps, tuple(_parts(learner, each, task.objectives) for each in both), True)
    return Method(learner, steps, (_parts(learner, settings, task.objectives),))


def _default_learner(
    settings: MorlSettings, task: Task, profile: Profile, has_parts: bool, has_one_goal: bool
) -> str:
    environment, has_table = task.environment, profile.transitions is not None
    if has_table and profile.is_deterministic and not has_parts:
        return "pareto-q"
    suited = ["q-learning"] if has_table and not has_one_goal else []
    if isinstance(environment, Centralised) and environment.is_uniform and not has_one_goal:
        suited += ["mappo"] if settings.weights in (None, "fixed") else []
    if not has_table and (task.observed + 1) * task.actions.width <= _MOST_EVOLVED_PARAMETERS:
        suited.append("evolution")
    suited += [
        "eupg" if has_one_goal else "ppo",
        "envelope" if task.actions.is_discrete and settings.scalarisation == "linear" else "evolution",
    ]
    return next(
        name
        for name in suited
        if settings.scalarisation in (None, *_LEARNERS[name].scalarisations)
        and settings.cooperation in (None, *_LEARNERS[name].cooperations)
    )


def _check_suits(learner: str, task: Task, profile: Profile) -> None:
    if learner == "mappo":
        if not isinstance(task.environment, Centralised) or not task.environment.is_uniform:
            raise ValueError("mappo needs a PettingZoo team whose agents all have the same spaces")
        return
    if learner in ("pareto-q", "q-learning", "envelope") and not task.actions.is_discrete:
        raise ValueError(f"{learner} needs discrete actions; evolution, eupg and ppo take continuous ones")
    if task.actions.is_discrete and task.actions.width > MOST_ACTIONS:
        raise ValueError(
            f"there are {task.actions.width} actions, and {learner} takes at most {MOST_ACTIONS}"
        )
    if learner in ("pareto-q", "q-learning") and profile.transitions is None:
        raise ValueError(f"{learner} keeps a table, but this environment's observations hardly ever recur")
    if learner == "pareto-q" and not profile.is_deterministic:
        raise ValueError("pareto-q needs a deterministic environment; q-learning takes a stochastic one")


def _parts(learner: str, settings: MorlSettings, objectives: int) -> Parts:
    traits = _LEARNERS[learner]
    scalarisation = settings.scalarisation or (
        "linear" if settings.weights == "ols" else traits.scalarisations[0]
    )
    parts = Parts(
        scalarisation,
        settings.weights or "fixed",
        settings.cooperation or traits.cooperations[0],
        settings.trade_offs or max(_TRADE_OFFS, 2 * objectives),
    )
    for name, allowed in (("scalarisation", traits.scalarisations), ("cooperation", traits.cooperations)):
        if getattr(parts, name) not in allowed:
            raise ValueError(f"{learner} takes the {name} {' or '.join(allowed)}, not {getattr(parts, name)}")
    if parts.weights == "ols" and scalarisation != "linear":
        raise ValueError(f"optimistic linear support needs the linear scalarisation, not {scalarisation}")
    if parts.weights != "fixed" and learner == "mappo":
        raise ValueError("mappo takes fixed weights only")
    return parts
