import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from designer.landscape import features

MAKER = runpy.run_path(str(Path(__file__).with_name("make_reference.py")))
CASES = json.loads(MAKER["REFERENCE"].read_text(encoding="utf-8"))["cases"]
X = np.random.default_rng(0).uniform(-1, 1, (50, 2))


@pytest.mark.parametrize("case", CASES, ids=lambda case: "{function}-{count}".format(**case["sample"]))
def test_all_features_agree_with_pflacco(case):
    found = features(*MAKER["make_sample"](**case["sample"]), tour_start=case["tour_start"])
    expected = {name: np.nan if value is None else value for name, value in case["features"].items()}
    assert len(found) == 38
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-10, nan_ok=True)


def test_coefficients_are_compared_by_absolute_value():
    found = features(X, 2 * X[:, 0] - 6 * X[:, 1] + 5)
    names = ("coef.min", "coef.max", "coef.max_by_min", "intercept")
    assert [found[f"ela_meta.lin_simple.{name}"] for name in names] == pytest.approx([2, 6, 3, 5])


@pytest.mark.parametrize(
    "extra", [X[:, 0], np.full(50, 0.1), np.arange(50) % 2], ids=["copy", "fixed", "binary"]
)
def test_dependent_terms_give_the_fit_of_an_svd(extra):
    x = np.column_stack([X, extra])
    y = np.sin(3 * X).sum(axis=1)
    residuals = y - (terms := np.column_stack([np.ones(50), x, x**2])) @ np.linalg.lstsq(terms, y)[0]
    found = features(x, y)
    assert found["ela_meta.quad_simple.adj_r2"] == pytest.approx(1 - residuals.var() / y.var() * 49 / 43)
    assert np.isnan(found["ela_meta.quad_simple.cond"])


def test_constant_values_leave_features_undefined_without_errors():
    with np.errstate(all="raise"):
        found = features(X, np.full(50, 0.1))
    assert np.isnan([found["ela_meta.lin_simple.adj_r2"], found["ela_distr.number_of_peaks"]]).all()
    assert found["ic.h_max"] == 0


def test_repeated_points_with_different_values_give_finite_features():
    x = np.vstack([X, X + 0.1, X[:5]])
    y = np.random.default_rng(1).random(105)
    assert np.isfinite(list(features(x, y).values())).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, X[:49, 0]), r"\(50, 2\) and \(49,\)"),
        ((X[:3], X[:3, 0]), "at least 4"),
        ((X, np.r_[1.0, np.nan, X[2:, 0]]), r"y\[1\] is nan"),
        ((X * [1, np.inf], X[:, 0]), r"x\[0, 1\]"),
        ((X, X[:, 0], 50), "tour_start"),
    ],
)
def test_bad_input_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        features(*arguments)


@pytest.mark.parametrize("closeness", [1, 0.2, 1e-3, 0])
def test_a_wide_model_is_fitted_exactly_however_alike_its_terms(closeness):
    generator = np.random.default_rng(3)
    x, y = generator.uniform(-1, 1, (600, 29)), generator.normal(size=600)
    x[:, 1] = x[:, 0] + closeness * x[:, 1]
    first, second = np.triu_indices(29, 1)
    terms = np.column_stack([np.ones(600), x, x[:, first] * x[:, second]])
    residuals = y - terms @ np.linalg.lstsq(terms, y)[0]
    expected = 1 - residuals.var() / y.var() * 599 / (600 - terms.shape[1])
    assert features(x, y)["ela_meta.lin_w_interact.adj_r2"] == pytest.approx(expected, abs=1e-9)
