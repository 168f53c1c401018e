import numpy as np
import pytest
from scipy import optimize

import designer

BOX = [(-1, 1)] * 2


def sphere(x, centre=0.3):
    return float(np.sum((x - centre) ** 2))


def solve(fun=sphere, x0=(0.9, -0.9), bounds=BOX, options=None, **keywords):
    options = {"seed": 0, "design": "CMA-ES", **(options or {"budget": 600})}
    return optimize.minimize(
        fun, x0, method=designer.scipy_method, bounds=bounds, options=options, **keywords
    )


@pytest.mark.parametrize(
    "bounds", [BOX, optimize.Bounds(-1, 1), optimize.Bounds([-1, -1], [1, 1]), [(-1, 1)]]
)
def test_each_form_of_bounds_and_args_works(bounds):
    result = solve(bounds=bounds, args=-0.2, tol=1e-3)
    assert result.x == pytest.approx([-0.2, -0.2], abs=1e-3)
    assert (result.success, result.status, result.nfev) == (True, 0, 600)


@pytest.mark.parametrize("bounds", [None, [(0, None), (0, 1)], optimize.Bounds(0, np.inf), [(0, 1)] * 3])
def test_bounds_that_are_no_box_are_refused(bounds):
    with pytest.raises(ValueError, match="bound"):
        solve(pytest.fail, bounds=bounds)


def test_the_start_is_clipped_and_maxfev_is_the_budget():
    calls = []
    solve(lambda x: calls.append(x) or sphere(x), x0=[5, 0.5], options={"maxfev": 17})
    assert (calls[0].tolist(), len(calls)) == ([1, 0.5], 17)


def test_a_bare_constraint_dict_gives_what_slsqp_gives():
    constraint = {"type": "ineq", "fun": lambda x: 0.2 - x.sum()}
    expected = optimize.minimize(sphere, [0, 0], method="SLSQP", constraints=constraint)
    assert solve(constraints=constraint).x == pytest.approx(expected.x, abs=0.02)


def test_a_gradient_returned_with_the_value_is_not_taken_for_constraints():
    assert solve(lambda x: (sphere(x), np.ones(2)), jac=True).fun == solve().fun


def test_both_forms_of_callback_get_what_scipy_gives_them():
    points = []
    assert solve(callback=lambda xk: points.append(xk)).x.tolist() == points[-1].tolist()

    def stop(*, intermediate_result):
        if intermediate_result.fun < 0.01:
            raise StopIteration

    result = solve(callback=stop)
    assert result.fun < 0.01
    assert result.nfev < 600


def test_an_unknown_option_only_warns():
    with pytest.warns(optimize.OptimizeWarning, match="ignored: maxiter$"):
        assert solve(options={"budget": 9, "maxiter": 3, "disp": True, "later": None}).nfev == 9
