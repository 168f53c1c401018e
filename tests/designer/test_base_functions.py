"""The compiled base functions against their textbook formulas, COCO and hand-worked values."""

import numpy as np
import pytest
from numpy import cos, exp, pi, sin, sqrt

from designer.problems.bases import HELD_OUT_BASES, TRAINING_BASES, Site
from designer.problems.formulas.transforms import sine
from designer.problems.landscape import Term, evaluate, pack

BASES = {base.name: base for base in TRAINING_BASES + HELD_OUT_BASES}


def constants_of(name, d, rotations=()):
    generator = np.random.default_rng(0)
    site = Site(d, generator, iter(rotations).__next__, lambda count: generator.uniform(-5, 5, (count, d)))
    return BASES[name].constants(site)


def compiled(name, points, matrix=None, rotations=(), solution=None, **irregularity):
    d = points.shape[1]
    term = Term(BASES[name].formula, 0, d, 1.0, 1.0, constants_of(name, d, rotations))
    matrix = np.eye(d) if matrix is None else matrix
    return evaluate(
        pack(np.zeros(d) if solution is None else solution, matrix, [term], **irregularity), points
    )


def index(x):
    return np.arange(1, len(x) + 1)


def weierstrass(x):
    k = np.arange(21)[:, None]
    return (0.5**k * (cos(2 * pi * 3.0**k * (x + 0.5)) - cos(pi * 3.0**k))).sum()


def katsuura(x):
    powers, d = 2.0 ** np.arange(1, 33)[:, None], len(x)
    sums = (abs(powers * x - np.round(powers * x)) / powers).sum(axis=0)
    return 10 / d**2 * np.prod((1 + index(x) * sums) ** (10 / d**1.2)) - 10 / d**2


def modified_schwefel(x):
    z, d = x + 420.9687463599821, len(x)
    folded = 500 - np.fmod(abs(z), 500)
    outside = np.sign(z) * folded * sin(sqrt(folded)) - (abs(z) - 500) ** 2 / (10000 * d)
    return 418.9828872724338 * d - np.where(abs(z) <= 500, z * sin(sqrt(abs(z))), outside).sum()


def levy(x):
    w = 1 + x / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:-1] + 1) ** 2)).sum()
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def rastrigin(x):
    return (x**2 - 10 * cos(2 * pi * x) + 10).sum()


def rosenbrock_terms(z):
    x = z + 1
    return 100 * (x**2 - np.roll(x, -1)) ** 2 + (x - 1) ** 2


def schaffer_f6(x):
    square = x**2 + np.roll(x, -1) ** 2
    return (0.5 + (sin(sqrt(square)) ** 2 - 0.5) / (1 + 0.001 * square) ** 2).sum()


def schaffer_f7(x):
    s = np.hypot(x[:-1], x[1:])
    return np.mean(sqrt(s) + sqrt(s) * sin(50 * s**0.2) ** 2) ** 2


def cat_bowl(x):
    return (0.5 * x @ x + x.sum()) / len(x) + 0.5


def dixon_price(z):
    x = z + 2 ** -((2.0 ** index(z) - 2) / 2.0 ** index(z))
    return (x[0] - 1) ** 2 + (index(x)[1:] * (2 * x[1:] ** 2 - x[:-1]) ** 2).sum()


def styblinski_tang(z):
    x = z + np.roots([4, 0, -32, 5]).min()
    return (0.5 * (x**4 - 16 * x**2 + 5 * x) + 39.16616570377142).sum()


def bohachevsky(x):
    a, b = x[:-1], x[1:]
    return (a**2 + 2 * b**2 - 0.3 * cos(3 * pi * a) - 0.4 * cos(4 * pi * b) + 0.7).sum()


TEXTBOOK = {
    "sphere": lambda x: x @ x,
    "schwefel-1.2": lambda x: (x.cumsum() ** 2).sum(),
    "ellipsoid-1e4": lambda x: np.logspace(0, 4, len(x)) @ x**2,
    "ellipsoid-1e6": lambda x: np.logspace(0, 6, len(x)) @ x**2,
    "bent-cigar": lambda x: x[0] ** 2 + 1e6 * x[1:] @ x[1:],
    "discus": lambda x: 1e6 * x[0] ** 2 + x[1:] @ x[1:],
    "different-powers": lambda x: sqrt((abs(x) ** np.linspace(2, 6, len(x))).sum()),
    "ackley": lambda x: 20 + np.e - 20 * exp(-0.2 * sqrt(np.mean(x**2))) - exp(np.mean(cos(2 * pi * x))),
    "schaffer-f6": schaffer_f6,
    "schaffer-f7": schaffer_f7,
    "zakharov": lambda x: x @ x + (0.5 * index(x) @ x) ** 2 + (0.5 * index(x) @ x) ** 4,
    "levy": levy,
    "rosenbrock": lambda x: rosenbrock_terms(x)[:-1].sum(),
    "weierstrass": weierstrass,
    "griewank": lambda x: x @ x / 4000 - np.prod(cos(x / sqrt(index(x)))) + 1,
    "rastrigin": rastrigin,
    "step-rastrigin": lambda x: rastrigin(np.where(abs(x) <= 0.5, x, np.round(2 * x) / 2)),
    "modified-schwefel": modified_schwefel,
    "katsuura": katsuura,
    "griewank-rosenbrock": lambda x: (rosenbrock_terms(x) ** 2 / 4000 - cos(rosenbrock_terms(x)) + 1).sum(),
    "happy-cat": lambda z: abs((z - 1) @ (z - 1) - len(z)) ** 0.25 + cat_bowl(z - 1),
    "hgbat": lambda z: sqrt(abs(((z - 1) @ (z - 1)) ** 2 - (z - 1).sum() ** 2)) + cat_bowl(z - 1),
    "styblinski-tang": styblinski_tang,
    "dixon-price": dixon_price,
    "salomon": lambda x: 1 - cos(2 * pi * sqrt(x @ x)) + 0.1 * sqrt(x @ x),
    "alpine": lambda x: abs(x * sin(x) + 0.1 * x).sum(),
    "schwefel-2.21": lambda x: abs(x).max(),
    "bohachevsky": bohachevsky,
}


def near_and_far(d, reach):
    return np.random.default_rng(d).uniform(-reach, reach, (60, d)) * np.logspace(0, -3, 60)[:, None]


@pytest.mark.parametrize("d", [2, 7, 40])
@pytest.mark.parametrize("name", TEXTBOOK)
def test_base_matches_its_textbook_formula(name, d):
    points = near_and_far(d, 2 * BASES[name].reach)
    expected = [TEXTBOOK[name](point) for point in points]
    np.testing.assert_allclose(compiled(name, points), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "point", "value"),
    [
        ("rosenbrock", [-1, -1, -1], 2),
        ("rosenbrock", [1], 401),
        ("rastrigin", [0.5, 1], 21.25),
        ("step-rastrigin", [0.9, 1.4], 23.25),
        ("zakharov", [2, 1], 25),
        ("weierstrass", [0.5], 4 - 2**-19),
        ("katsuura", [0.25], 10 * 1.25**10 - 10),
        ("linear-slope", [-2, 3], 2),
    ],
)
def test_base_matches_a_hand_worked_value(name, point, value):
    assert compiled(name, np.array([point], dtype=float))[0] == pytest.approx(value, rel=1e-12)


def test_sine_of_turns_matches_numpy():
    turns = np.linspace(-3, 3, 2401)
    np.testing.assert_allclose([sine(turn) for turn in turns], sin(2 * pi * turns), rtol=0, atol=3e-15)


@pytest.mark.parametrize(
    ("name", "peaks", "condition"), [("gallagher-101", 101, 1e3), ("gallagher-21", 21, 1e6)]
)
def test_gallagher_is_the_highest_of_its_peaks(name, peaks, condition):
    table = constants_of(name, 3)
    heights, centres, curvatures = exp(table[0]), table[1::2].T, 6 * table[2::2].T
    np.testing.assert_allclose(heights, [10, *(1.1 + 8 * np.arange(peaks - 1) / (peaks - 2))])
    np.testing.assert_allclose(np.sort(curvatures[0]), condition ** np.array([-0.25, 0, 0.25]))
    np.testing.assert_allclose(np.sort(curvatures[1:].max(axis=1) ** 4), np.logspace(0, 6, peaks - 1))

    points = np.vstack([near_and_far(3, 5), centres[1:]])
    depth = 10 - (heights * exp(-((points[:, None] - centres) ** 2 * curvatures).sum(axis=2) / 6)).max(axis=1)
    expected = exp(np.log(depth) + 0.049 * (sin(10 * np.log(depth)) + sin(7.9 * np.log(depth)))) ** 2
    np.testing.assert_allclose(compiled(name, points), expected, rtol=1e-7)


def coco_uniforms(count, seed):
    """COCO's instance generator: Park and Miller's, behind a shuffle table of 32."""
    states = []
    for _ in range(40 + count):
        seed = 16807 * seed % 2147483647
        states.append(seed)
    table = states[39:7:-1]
    draws = [table[0]]
    for state in states[40:]:
        slot = draws[-1] // 67108865
        draws.append(table[slot])
        table[slot] = state
    return np.array(draws[1:]) / 2147483647


def coco_rotation(d, seed):
    radii, angles = coco_uniforms(2 * d * d, seed).reshape(2, d, d)
    q, r = np.linalg.qr((sqrt(-2 * np.log(radii)) * cos(2 * pi * angles)).T)
    return q * np.sign(r.diagonal())


# Our name, COCO's number, and our arguments given COCO's rotations R and Q and the signs of its optimum.
COCO_CASES = [
    ("ellipsoid-1e6", 10, lambda r, q, signs: {"matrix": r, "oscillation": True}),
    ("discus", 11, lambda r, q, signs: {"matrix": r, "oscillation": True}),
    ("different-powers", 14, lambda r, q, signs: {"matrix": r}),
    ("bueche-rastrigin", 4, lambda r, q, signs: {}),
    ("linear-slope", 5, lambda r, q, signs: {"matrix": signs}),
    ("attractive-sector", 6, lambda r, q, signs: {"matrix": q, "rotations": [signs @ r]}),
    ("step-ellipsoid", 7, lambda r, q, signs: {"matrix": q, "rotations": [r]}),
    ("sharp-ridge", 13, lambda r, q, signs: {"matrix": q, "rotations": [r]}),
    ("irregular-rastrigin", 15, lambda r, q, signs: {"matrix": r, "rotations": [r, q]}),
    ("schwefel", 20, lambda r, q, signs: {"matrix": signs}),
    ("lunacek", 24, lambda r, q, signs: {"matrix": signs, "rotations": [r, q]}),
]


@pytest.mark.parametrize("d", [2, 5, 20])
@pytest.mark.parametrize(("name", "number", "arguments"), COCO_CASES, ids=[case[0] for case in COCO_CASES])
def test_base_matches_coco(name, number, arguments, d):
    reference = pytest.importorskip("cocoex").BareProblem("bbob", number, d, 1)
    solution, seed = np.array(reference.best_parameter()), number + 10_000
    points = np.clip(solution + near_and_far(d, 8), -5, 5)
    frame = arguments(coco_rotation(d, seed + 1_000_000), coco_rotation(d, seed), np.diag(np.sign(solution)))
    expected = [reference(point) - reference.best_value() for point in points]
    # COCO keeps Schwefel's optimum to seven decimals.
    tolerance = 1e-6 if name == "schwefel" else 1e-9
    np.testing.assert_allclose(
        compiled(name, points, solution=solution, **frame), expected, tolerance, tolerance
    )


def test_every_base_has_an_oracle():
    assert {*TEXTBOOK, *(case[0] for case in COCO_CASES), "gallagher-101", "gallagher-21"} == set(BASES)
