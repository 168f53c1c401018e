import itertools
import json
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from designer.landscape import INPUT_NAMES, describe, encode, features

pytestmark = pytest.mark.filterwarnings("error")


def uniform(count, dimension, seed=0):
    return np.random.default_rng(seed).random((count, dimension))


def sphere(x):
    return ((x - 0.3) ** 2).sum(axis=1)


def rugged(x):
    return sphere(x) + 0.1 * np.sin(20 * x).sum(axis=1)


POINTS = {
    "small": uniform(20, 10),
    "medium": uniform(120, 3),
    "line": uniform(30, 1),
    "thinned": uniform(1500, 4),
    "grid": np.array(list(itertools.product(np.linspace(0, 1, 7), repeat=2))),
    "repeated": np.repeat(uniform(30, 3), 3, axis=0),
    "clustered": 0.3 + (uniform(200, 4) - 0.3) * np.geomspace(1, 1e-2, 200)[:, None],
    "mixed": np.column_stack([uniform(80, 2), uniform(80, 2, 1).round(), np.full(80, 0.1)]),
}
FUNCTIONS = {
    "sphere": sphere,
    "rugged": rugged,
    "linear": lambda x: x[:, 0],
    "steps": lambda x: np.floor(8 * sphere(x)),
    "flat": lambda x: np.full(len(x), 7.0),
    "failing": lambda x: np.where(x[:, 0] < 0.4, np.nan, rugged(x)),
}
HOSTILE_VALUES = [np.nan, np.inf, -np.inf, 1e300, -1.7e308, 1.7e308, 5e-324, 0.0, 1e-200, 1.0, 2.0]


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize("x", POINTS.values(), ids=POINTS)
def test_units_offsets_and_row_order_change_nothing(x, function):
    y = function(x)
    expected = describe(x, y)
    order = np.random.default_rng(1).permutation(len(y))
    assert describe(x[order], y[order]) == expected
    rescaled_x = ((1000 * x + 7) - 7) / 1000
    for changed in (1e-9 * y + 3e-9, 1e-15 * y, 1e12 * y, 1e300 * y):
        found = describe(rescaled_x, changed)
        assert found.features == pytest.approx(expected.features, rel=1e-8, abs=1e-8)
        assert found.notes == expected.notes


def test_a_large_offset_leaves_the_agents_inputs_alone():
    x = uniform(30, 3)
    shifted = encode(describe(x, sphere(x) + 1e6).features)
    assert shifted == pytest.approx(encode(describe(x, sphere(x)).features), abs=1e-6)


def test_shared_names_mean_the_classical_features_of_normalised_values():
    x = uniform(300, 3)
    y = rugged(x)
    found = describe(x, y).features
    expected = features(x, (y - y.min()) / np.ptp(y), tour_start=y.argmin())
    del expected["ela_distr.number_of_peaks"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8)


def test_any_values_give_finite_features_and_no_floating_point_error():
    generator = np.random.default_rng(0)
    for _ in range(600):
        count, dimension = generator.choice([0, 1, 2, 3, 4, 5, 8, 20, 60]), generator.choice([1, 2, 5, 30])
        x = uniform(count, dimension).round(generator.choice([0, 1, 16])) * generator.choice(
            [1, 1e-9, 1e-300]
        )
        y = np.where(
            generator.random(count) < generator.choice([0.1, 0.5, 1]),
            generator.choice(generator.choice(HOSTILE_VALUES, 3), count),
            generator.normal(size=count),
        )
        with np.errstate(all="raise"):
            found = describe(x, y).features
            inputs = encode(found)
        assert np.isfinite(list(found.values())).all()
        assert np.abs(inputs).max() <= 2


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf, 1e300])
def test_failed_values_are_counted_and_kept_out_of_the_shape(failure):
    x = uniform(60, 3)
    fails = np.arange(60) < 45
    landscape = describe(x, np.where(fails, failure, sphere(x)))
    assert landscape.features == {
        **describe(x[~fails], sphere(x[~fails])).features,
        "sample.failed_share": 0.75,
    }
    assert "45 of 60 values failed" in landscape.notes[0]


def test_a_repeated_point_takes_its_median_value():
    x = uniform(30, 2)
    y = rugged(x)
    landscape = describe(np.vstack([x, x[:5], x[:5]]), np.r_[y, y[:5] - 1, y[:5] + 50])
    assert landscape.features == {**describe(x, y).features, "sample.repeated_share": 0.25}
    assert "10 of 40 rows repeat" in landscape.notes[0]


def test_a_flat_sample_says_so_and_has_no_shape():
    x = uniform(30, 3)
    landscape = describe(x, 7 * (np.sin(x[:, 0]) ** 2 + np.cos(x[:, 0]) ** 2))
    assert "flat" in landscape.notes[0]
    assert landscape.features["values.tied_share"] == 1
    assert all(name.startswith(("sample.", "values.tied")) for name in landscape.features)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_tiny_sample_says_so(count):
    landscape = describe(uniform(count, 5), np.arange(count))
    assert "too small" in landscape.notes[0]
    assert not encode(landscape.features).any()


@pytest.mark.parametrize(
    ("model", "terms"),
    [("lin_simple", 4), ("quad_simple", 8), ("lin_w_interact", 10), ("quad_w_interact", 36)],
)
def test_a_fit_that_would_interpolate_is_left_out(model, terms):
    x, noise = uniform(terms + 2, 4), uniform(terms + 2, 1, seed=1)[:, 0]
    assert describe(x, noise).features[f"ela_meta.{model}.adj_r2"] < 1 - 1e-6
    assert f"ela_meta.{model}.adj_r2" not in describe(x[1:], noise[1:]).features


def test_leave_one_out_r2_equals_refitting_without_each_point():
    x = uniform(25, 3)
    target = stats.rankdata(rugged(x))
    terms = np.column_stack([np.ones(25), x, (x**2).sum(axis=1)])
    errors = [
        target[row] - terms[row] @ np.linalg.lstsq(np.delete(terms, row, 0), np.delete(target, row))[0]
        for row in range(25)
    ]
    expected = 1 - np.mean(np.square(errors)) / target.var()
    assert describe(x, rugged(x)).features["fit.spherical.rank.loo_r2"] == pytest.approx(expected)


def test_rank_features_are_spearman_and_ignore_monotone_distortion():
    x = uniform(40, 5)
    y = rugged(x)
    plain, distorted = describe(x, y).features, describe(x, np.exp(30 * y)).features
    expected = stats.spearmanr(y, np.linalg.norm(x - 0.5, axis=1)).statistic
    assert plain["rank.distance_to_centre.cor"] == pytest.approx(expected)
    names = [name for name in plain if "rank." in name]
    assert [distorted[name] for name in names] == pytest.approx([plain[name] for name in names])


@pytest.mark.parametrize(("optimum", "offset"), [(0.5, 0), (0.3, 0.4), (1.0, 1), (3.0, 1)])
def test_the_bowl_finds_the_minimum_and_the_active_variables(optimum, offset):
    x = uniform(30, 4)
    found = describe(x, ((x[:, :2] - optimum) ** 2).sum(axis=1)).features
    assert found["bowl.minimum_offset"] == pytest.approx(offset, abs=1e-8)
    assert (found["bowl.active_share"], found["bowl.convex_share"]) == pytest.approx((0.5, 0.5))
    assert "ela_meta.quad_simple.cond" not in found


def test_peaks_count_by_mass_so_outliers_are_none():
    x, bell = uniform(300, 2), np.random.default_rng(1).normal(size=300)
    assert describe(x, bell + 20 * (np.arange(300) % 3)).features["values.peaks"] == 3
    assert describe(x, bell + 1000 * (np.arange(300) < 2)).features["values.peaks"] == 1


def test_an_earlier_run_looks_narrow_and_clustered():
    run, spread_out = (describe(x, sphere(x)).features for x in (POINTS["clustered"], uniform(200, 4)))
    assert run["sample.spread"] < 0.5 < 0.95 < spread_out["sample.spread"]
    assert run["sample.clustering"] > 3 * spread_out["sample.clustering"]


@pytest.mark.parametrize(("count", "dimension"), [(100_000, 50), (3000, 1000)])
def test_a_large_sample_is_thinned_within_bounded_memory(count, dimension):
    x = uniform(count, dimension)
    y = sphere(x)
    y[123] = -1000
    tracemalloc.start()
    landscape = describe(x, y)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert f"1000 of {count}" in landscape.notes[0]
    assert landscape.features["values.median"] == pytest.approx((np.median(y) + 1000) / np.ptp(y), rel=1e-3)
    assert peak_bytes < 200e6


def test_points_outside_the_unit_box_are_refused():
    with pytest.raises(ValueError, match="unit box"):
        describe(5 * uniform(10, 2), np.arange(10))


def test_every_input_reads_a_feature_that_describe_makes():
    x = uniform(200, 3)
    everything = dict.fromkeys(describe(x, rugged(x)).features, 0.123)
    inputs = encode(json.loads(json.dumps(everything)))
    assert (inputs.dtype, inputs.shape) == (np.float32, (len(INPUT_NAMES),))
    assert inputs.all()


@pytest.mark.parametrize("value", [0, -1, 1, 1e308, -1e308, 5e-324])
def test_any_finite_mapping_encodes_within_limits(value):
    x = uniform(200, 3)
    with np.errstate(all="raise"):
        inputs = encode(dict.fromkeys([*describe(x, rugged(x)).features, "unknown"], value))
    assert np.abs(inputs).max() <= 2
