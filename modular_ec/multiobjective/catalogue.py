"""MOEA/D's parts, as the catalogue lists them."""

from modular_ec.multiobjective.controls import DEFAULT, PUBLISHED
from modular_ec.parameters import Choice, Range
from modular_ec.parts import Part

_MA_DAC = "Xue et al. 2022"
_SCALE = Range("scale", min(DEFAULT.scale), max(DEFAULT.scale), 0.5)


def _operator(name: str, description: str, source: str = "", is_scaled: bool = True) -> Part:
    return Part(f"moead_{name}", "moead_operator", description, source, (_SCALE,) if is_scaled else ())


PARTS = (
    Part(
        "moead",
        "moead_algorithm",
        "Split several objectives into scaled Chebyshev subproblems that breed with their neighbours.",
        "Zhang and Li 2007",
        (
            Choice("weights", DEFAULT.weights, "adapt"),
            Range("neighbourhood", min(DEFAULT.neighbourhood), max(DEFAULT.neighbourhood), 20),
            Choice("operator", DEFAULT.operator, "mixture"),
            _SCALE,
        ),
    ),
    Part(
        "moead_published",
        "moead_algorithm",
        "MOEA/D as MA-DAC was published on it: 210 subproblems on raw objectives, one child at a time.",
        _MA_DAC,
        (
            Choice("weights", PUBLISHED.weights, "keep"),
            Range("neighbourhood", min(PUBLISHED.neighbourhood), max(PUBLISHED.neighbourhood), 20),
            Choice("operator", PUBLISHED.operator, "op2"),
            Range("scale", min(PUBLISHED.scale), max(PUBLISHED.scale), 0.5),
        ),
    ),
    _operator("op1", "x + F(r1 − r2), in every coordinate.", _MA_DAC),
    _operator("op2", "x + F(r1 − r2 + r3 − r4), in every coordinate.", _MA_DAC),
    _operator("op3", "x + F(x − r1 + r2 − r3 + r4 − r5), in every coordinate.", _MA_DAC),
    _operator("op4", "x + F(x − r1 + r2 − r3), in every coordinate.", _MA_DAC),
    _operator("sbx", "Bounded simulated binary crossover with one mate.", "Deb and Agrawal 1995", False),
    _operator("sparse", "r1 + F(r2 − r3) in a few coordinates, and x in the rest.", "Storn and Price 1997"),
    _operator("centroid", "The mean of x and two mates, plus a difference of two others."),
    _operator("mixture", "op1, sbx, sparse and centroid, each as often as it has lately paid."),
    Part(
        "moead_weight_adaptation",
        "moead_weights",
        "Move subproblems from crowded places to gaps in the front.",
        "Qi et al. 2014",
    ),
    Part(
        "moead_screening",
        "moead_surrogate",
        "While evaluations are few, breed many children and evaluate those that a surrogate favours.",
    ),
)
