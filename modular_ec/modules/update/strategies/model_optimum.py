"""Where a surrogate is least: within the box, and within reach of its best point."""

import math

from modular_ec.compiled import Floats, lean_kernel
from modular_ec.modules.update.strategies.surrogate import Surrogate
from modular_ec.modules.update.strategies.triangular import factorise, multiply, solve, solve_transposed
from modular_ec.modules.update.vectors import dot

REACH = 3.0
"""How far the model's optimum may lie, in lengths of a typical step."""
_BOX_STIFFNESS = 1e8
_LEAST_CURVATURE = 1e-200


@lean_kernel
def optimum(model: Surrogate, radius: float, x: Floats) -> None:
    """Set `x` to the model's least point in the box; or, with none within `radius`, to a damped step."""
    n, terms, coefficients, scratch = len(x), model.status[0].terms, model.coefficients, model.scratch
    hessian, lower = scratch.matrices[0], scratch.matrices[1]
    descent, is_held = scratch.vectors[0], scratch.vectors[1]
    squares = 0.0
    for i in range(n):
        descent[i], is_held[i] = -coefficients[1 + i], 0.0
        hessian[i, i] = 2.0 * coefficients[1 + n + i] if terms > n + 1 else 0.0
        for j in range(i):
            hessian[i, j] = coefficients[1 + 2 * n + i * (i - 1) // 2 + j] if terms > 2 * n + 1 else 0.0
        squares += dot(hessian[i, : i + 1], hessian[i])
    # The step starts from the best point, which may be later than the fit.
    for j in range(n):
        x[j] = (model.best_point[j] - model.centre[j]) / model.scale[j]
    solve(model.frame, x)
    for i in range(n):
        descent[i] -= hessian[i, i] * x[i]
        for j in range(i):
            descent[i] -= hessian[i, j] * x[j]
            descent[j] -= hessian[i, j] * x[i]
    slope = math.sqrt(dot(descent, descent)) + 1e-100
    stiffness = _BOX_STIFFNESS * (slope + math.sqrt(squares))
    damping, is_diagonal = 0.0, terms <= 2 * n + 1
    for _ in range(40):
        if not (_newton_step(hessian, is_diagonal, lower, descent, x) and dot(x, x) <= radius * radius):
            extra = max(2.0 * damping, 0.03 * slope / radius)
            damping += extra
            for i in range(n):
                hessian[i, i] += extra
            continue
        multiply(model.frame, x)
        is_inside = True
        for j in range(n):
            free = model.best_point[j] + model.scale[j] * x[j]
            x[j] = min(max(free, 0.0), 1.0)
            if x[j] != free and not is_held[j]:
                # A stiff spring holds this gene on its bound while the others are solved for again.
                is_held[j], is_inside, is_diagonal = 1.0, False, False
                for i in range(j + 1):
                    pull = stiffness * model.frame[j, i]
                    descent[i] += pull * (x[j] - model.best_point[j]) / model.scale[j]
                    for k in range(i + 1):
                        hessian[i, k] += pull * model.frame[j, k]
        if is_inside:
            return
    for j in range(n):
        x[j] = model.best_point[j]


@lean_kernel
def _newton_step(hessian: Floats, is_diagonal: bool, lower: Floats, descent: Floats, step: Floats) -> bool:
    """Set `step` to hessian⁻¹ descent. False if the Hessian is not positive definite."""
    for j in range(len(step)):
        if not hessian[j, j] > _LEAST_CURVATURE:
            return False
        step[j] = descent[j] / hessian[j, j] if is_diagonal else descent[j]
    if is_diagonal:
        return True
    is_definite = factorise(hessian, lower, _LEAST_CURVATURE)
    solve(lower, step)
    solve_transposed(lower, step)
    return is_definite
