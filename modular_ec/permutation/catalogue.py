"""The parts of the local search, as the catalogue lists them. A name is its type, then its setting."""

from collections.abc import Mapping

from modular_ec.parameters import Choice, Parameter, Range
from modular_ec.parts import Part
from modular_ec.permutation.settings import REFERENCES, Settings

_STUDY = "Blot et al., LION 2018"
_SOURCES = {
    "anneal": "Kirkpatrick, Gelatt and Vecchi, 1983",
    "ucb": "Auer, Cesa-Bianchi and Fischer, 2002",
    **dict.fromkeys(("reversal", "block", "kick-if-stuck", "probability-matching"), ""),
}
_LARGEST_SIZE = 10**6
_DEFAULT = Settings()


def _sizes(*names: str) -> tuple[Parameter, ...]:
    return tuple(Range(name, 1, _LARGEST_SIZE, getattr(_DEFAULT, name)) for name in names)


def _parts(kind: str, descriptions: Mapping[str, str], parameters: tuple[Parameter, ...] = ()) -> list[Part]:
    return [
        Part(
            f"order_{kind}_{name}".replace("-", "_"),
            f"order_{kind}",
            text,
            _SOURCES.get(name, _STUDY),
            parameters,
        )
        for name, text in descriptions.items()
    ]


_REFERENCE = (Choice("reference", REFERENCES, _DEFAULT.reference),)
_RATE = (Range("control_rate", 0, 1, _DEFAULT.control_rate),)

PARTS = (
    *_parts(
        "move",
        {
            "exchange": "Swap two items.",
            "insertion": "Move one item to another place.",
            "reversal": "Reverse a stretch, as 2-opt does on a tour.",
            "block": "Move a stretch of two or more items to another place.",
        },
    ),
    *_parts("selection", {"all": "Explore every member whose neighbours are not yet scanned."}),
    *_parts(
        "selection",
        {
            "rand": "Explore random members.",
            "newest": "Explore the members that entered last.",
            "oldest": "Explore the members that entered first.",
        },
        _sizes("selection_size"),
    ),
    *_parts(
        "exploration",
        {
            "all": "Scan all neighbours, and keep the non-dominated.",
            "all-imp": "Scan all neighbours, and keep the improving.",
        },
        _REFERENCE,
    ),
    *_parts(
        "exploration",
        {
            "imp": "Stop at a number of improving neighbours, and keep those.",
            "ndom": "Stop at a number of non-dominated neighbours, and keep those.",
            "imp-ndom": "Stop at a number of improving neighbours, and keep the non-dominated too.",
        },
        _REFERENCE + _sizes("exploration_size"),
    ),
    *_parts("exploration", {"anneal": "Anneal one member under a weighted sum, and learn which moves pay."}),
    *_parts("bound", {"unbounded": "Keep every non-dominated order."}),
    *_parts(
        "bound",
        {
            "rand": "Over the limit, drop a random member.",
            "replace": "At the limit, admit only an order that dominates a member.",
        },
        _sizes("bound_size"),
    ),
    *_parts(
        "perturbation",
        {
            "kick": "Go on from random members, after random exchanges.",
            "kick-if-stuck": "Go on with the archive itself, and kick once all of it is scanned.",
        },
        _sizes("perturbation_size", "perturbation_strength"),
    ),
    *_parts(
        "perturbation",
        {"kick-all": "Go on from every member, after random exchanges."},
        _sizes("perturbation_strength"),
    ),
    *_parts("perturbation", {"restart": "Go on from random orders."}, _sizes("perturbation_size")),
    *_parts(
        "control",
        {
            "random": "Draw each core run's exploration evenly.",
            "ucb": "Take the exploration with the highest upper confidence bound on its gain.",
        },
    ),
    *_parts(
        "control",
        {
            "epsilon-greedy": "Mostly take the exploration with the best recent gain in hypervolume.",
            "probability-matching": "Draw an exploration in proportion to its recent gain in hypervolume.",
        },
        _RATE,
    ),
    *_parts(
        "learning",
        {"arm-removal": "After a share of the budget, drop a named exploration or the worst one."},
        (Range("removal_after", 0, 1, 0.2),),
    ),
)
