import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from designer.problems import manifest
from designer.problems.bases import HELD_OUT_BASES, TRAINING_BASES
from designer.problems.classes import HELD_OUT_CLASSES, TRAINING_CLASSES, ProblemClass, corner_frame, scatter
from designer.problems.landscape import evaluate, pack
from designer.problems.synthetic import instances_of, split

CLASSES = TRAINING_CLASSES + HELD_OUT_CLASSES
BASES = {base.name: base for base in TRAINING_BASES}


@pytest.mark.parametrize("problem_class", CLASSES, ids=lambda problem_class: problem_class.name)
def test_the_solution_has_the_optimum_and_nothing_is_lower(problem_class):
    generator = np.random.default_rng(0)
    for instance, dimension in zip(instances_of(problem_class), [None, None, 1, 2, 3, 120], strict=False):
        problem = instance.build(dimension)
        assert problem.dimension == (dimension or instance.dimension)
        assert np.all(abs(problem.solution) <= instance.half_width)
        assert problem([problem.solution])[0] == pytest.approx(problem.optimum, abs=1e-11)

        far = scatter(generator, problem.bounds, 100)
        near = problem.solution + (far - problem.solution) * np.logspace(0, -10, 100)[:, None]
        values = problem(np.vstack([far, near]))
        assert np.all(np.isfinite(values))
        assert values.min() >= problem.optimum - 1e-11
        assert np.ptp(values) > 1e-3


def test_the_split_has_the_published_sizes():
    assert Counter(problem_class.kind for problem_class in TRAINING_CLASSES) == {
        "single": 32,
        "composition": 48,
        "hybrid": 48,
    }
    train, test = ({instance.name for instance in split(name)} for name in ("train", "test"))
    assert (len(train), len(test), len(train | test)) == (9600, 3200, 12_800)


def test_no_two_classes_are_alike():
    assert len({(each.kind, *sorted(base.name for base in each.bases)) for each in CLASSES}) == len(CLASSES)


def test_only_held_out_instances_use_held_out_bases():
    for name in ("train", "test", "held-out"):
        classes = {instance.problem_class.name: instance.problem_class for instance in split(name)}.values()
        assert {not set(each.bases).isdisjoint(HELD_OUT_BASES) for each in classes} == {name == "held-out"}


def test_the_generator_gives_the_committed_manifest(tmp_path):
    manifest.write(tmp_path / "split.json")
    paths = (tmp_path / "split.json", Path(__file__).parents[2] / "datasets" / "split.json")
    generated, committed = (json.loads(path.read_text()) for path in paths)
    for entry in committed["classes"].values():
        entry["first_value_at_centre"] = pytest.approx(entry["first_value_at_centre"], rel=1e-6)
    assert generated == committed


def mixture(kind, dimension, seed):
    generator = np.random.default_rng(seed)
    frame = corner_frame(generator, dimension, 5)
    problem_class = ProblemClass("mixture", kind, (BASES["sphere"], BASES["schwefel-1.2"]))
    terms = problem_class.draw_terms(generator, frame, lambda base: 2.0)
    points = scatter(generator, frame.bounds, 10)
    z = 2 * (points - frame.solution) @ frame.matrix.T
    return terms, z, evaluate(pack(frame.solution, frame.matrix, terms), points)


def test_a_composition_is_a_weighted_sum_over_all_variables():
    (first, second), z, values = mixture("composition", 6, seed=0)
    assert 0 < first.weight != second.weight <= 1
    expected = first.weight * z**2 + second.weight * z.cumsum(axis=1) ** 2
    np.testing.assert_allclose(values, expected.sum(axis=1))


@pytest.mark.parametrize("seed", range(8))
def test_a_hybrid_gives_each_base_a_block_of_at_least_two_variables(seed):
    (first, _), z, values = mixture("hybrid", 7, seed)
    assert 2 <= first.size <= 5
    expected = np.hstack([z[:, : first.size], z[:, first.size :].cumsum(axis=1)]) ** 2
    np.testing.assert_allclose(values, expected.sum(axis=1))


def test_bad_input_is_refused_with_its_cause():
    instance = split("train")[0]
    with pytest.raises(ValueError, match="not 'validation'"):
        split("validation")
    with pytest.raises(ValueError, match="at least 1, not 0"):
        instance.build(0)
    with pytest.raises(ValueError, match=r"shape \(n, 3\), not \(2, 4\)"):
        instance.build(3)(np.zeros((2, 4)))
