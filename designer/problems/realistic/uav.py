"""UAV path planning after Shehadeh and Kudela (2025), with MetaBox's weights and penalties."""

import math
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from designer.problems.problem import Problem
from designer.problems.realistic import terrain
from designer.problems.realistic.terrain import CRUISE_HEIGHT, MAP_SIZE, THREAT_MARGIN
from modular_ec.compiled import Floats, kernel

BUDGET = 2500
WAYPOINTS = 10
LOWEST, HIGHEST = 100.0, 200.0  # above ground
DRONE_SIZE = 1.0
COLLISION_COST = 10000.0
LENGTH_WEIGHT = 5.0
HEIGHT_WEIGHT = 10.0
FREE_ANGLE = 45.0  # degrees: a gentler turn or change of climb costs nothing
GROUND_SAMPLES = 12
FAMILY_MAPS = 6  # a multiple of 3, so that training, validation and test seeds share no map


def stand_in(index: int, cache_dir: Path | None = None) -> Problem:
    """Generated scenario `index`, from 0 to 55. Its map is kept in the user's cache folder by default."""
    heights = terrain.heights(index, cache_dir or user_cache_path("evodesigner"))
    return path_problem(f"uav-stand-in-{index:02d}", terrain.layout(index), heights)


def family(seed: int) -> dict[str, Any]:
    """A family to train on: new threats, start and goal for each seed, over one of a few maps."""
    problem = path_problem(f"uav-{seed}", terrain.random_layout(seed), _family_map(seed % FAMILY_MAPS))
    return {"fun": problem, "bounds": problem.bounds, "budget": problem.budget, "vectorized": True}


@cache
def _family_map(index: int) -> Floats:
    return terrain.heights(index, user_cache_path("evodesigner"))


def path_problem(name: str, layout: terrain.Layout, heights: Floats) -> Problem:
    """The variables are each step's length, elevation and azimuth, waypoint by waypoint."""
    if heights.shape != (MAP_SIZE, MAP_SIZE):
        raise ValueError(f"The height map must be {MAP_SIZE} by {MAP_SIZE}, not {heights.shape}")
    east, north, up = layout.goal - layout.start
    bearing = math.atan2(north, east)
    step_bounds = [
        (0.0, 2 * math.hypot(east, north, up) / WAYPOINTS),
        (-math.pi / 4, math.pi / 4),
        (bearing - math.pi / 4, bearing + math.pi / 4),
    ]
    function = partial(_costs, layout.start, layout.goal, layout.threats, heights)
    return Problem(name, function, np.tile(step_bounds, (WAYPOINTS, 1)), BUDGET)


@kernel
def _costs(start: Floats, goal: Floats, threats: Floats, heights: Floats, points: Floats) -> Floats:
    values = np.empty(len(points))
    x, y, z = np.empty(WAYPOINTS + 2), np.empty(WAYPOINTS + 2), np.empty(WAYPOINTS + 2)
    altitude = np.empty(WAYPOINTS + 2)
    x[0], y[0], z[0] = start
    x[-1], y[-1], z[-1] = goal
    for row in range(len(points)):
        if not np.isfinite(points[row].sum()):  # it would index the map
            values[row] = np.nan
            continue
        cost = 0.0
        for k in range(WAYPOINTS):
            rho, psi, phi = points[row, 3 * k : 3 * k + 3]
            # MetaBox gives x the sine.
            x[k + 1] = min(max(x[k] + rho * math.cos(psi) * math.sin(phi), 1.0), MAP_SIZE)
            y[k + 1] = min(max(y[k] + rho * math.cos(psi) * math.cos(phi), 1.0), MAP_SIZE)
            z[k + 1] = min(max(z[k] + rho * math.sin(psi), LOWEST), HIGHEST)
            cost += HEIGHT_WEIGHT * abs(z[k + 1] - CRUISE_HEIGHT)
        for k in range(WAYPOINTS + 2):
            altitude[k] = z[k] + heights[int(np.rint(y[k])) - 1, int(np.rint(x[k])) - 1]
        for k in range(WAYPOINTS + 1):
            flat_length = math.hypot(x[k + 1] - x[k], y[k + 1] - y[k])
            cost += LENGTH_WEIGHT * math.hypot(flat_length, altitude[k + 1] - altitude[k])
            cost += _threat_cost(x[k], y[k], x[k + 1] - x[k], y[k + 1] - y[k], threats)
        if _hits_ground(x, y, altitude, heights):
            cost += COLLISION_COST
        values[row] = cost + _bending_cost(x, y, altitude)
    return values


@kernel
def _threat_cost(x: float, y: float, dx: float, dy: float, threats: Floats) -> float:
    """Of the segment from (x, y) to (x + dx, y + dy)."""
    squared_length = dx * dx + dy * dy
    cost = 0.0
    for index in range(len(threats)):
        centre_x, centre_y, radius = threats[index]
        along = ((centre_x - x) * dx + (centre_y - y) * dy) / squared_length if squared_length else 0.0
        along = min(max(along, 0.0), 1.0)
        distance = math.sqrt((x + along * dx - centre_x) ** 2 + (y + along * dy - centre_y) ** 2)
        cost += (
            COLLISION_COST if distance < radius + DRONE_SIZE else max(radius + THREAT_MARGIN - distance, 0)
        )
    return cost


@kernel
def _heading(x: Floats, y: Floats, segment: int, direction: int) -> tuple[float, float]:
    """The first non-zero horizontal segment from `segment` on, searching in `direction`; zero if none."""
    while 0 <= segment < len(x) - 1:
        dx, dy = x[segment + 1] - x[segment], y[segment + 1] - y[segment]
        if dx or dy:
            return dx, dy
        segment += direction
    return 0.0, 0.0


@kernel
def _bending_cost(x: Floats, y: Floats, altitude: Floats) -> float:
    cost = 0.0
    for k in range(WAYPOINTS):
        ux, uy = _heading(x, y, k, -1)
        wx, wy = _heading(x, y, k + 1, 1)
        # Adding 0.0 turns -0.0, for which atan2 gives half a turn, into 0.0.
        turn = math.atan2(abs(ux * wy - uy * wx), ux * wx + uy * wy + 0.0)
        climb_in = math.atan2(altitude[k + 1] - altitude[k], math.hypot(ux, uy))
        climb_out = math.atan2(altitude[k + 2] - altitude[k + 1], math.hypot(wx, wy))
        for angle in (math.degrees(turn), abs(math.degrees(climb_out) - math.degrees(climb_in))):
            if angle > FREE_ANGLE:
                cost += angle
    return cost


@kernel
def _hits_ground(x: Floats, y: Floats, altitude: Floats, heights: Floats) -> bool:
    """As in MetaBox, this counts the map from 0 (the waypoints count from 1), and off the map is a hit."""
    for k in range(WAYPOINTS + 1):
        for sample in range(GROUND_SAMPLES):
            share = sample / (GROUND_SAMPLES - 1)
            east, north = x[k] + share * (x[k + 1] - x[k]), y[k] + share * (y[k + 1] - y[k])
            if max(east, north) > MAP_SIZE - 1:
                return True
            column, row = min(int(east), MAP_SIZE - 2), min(int(north), MAP_SIZE - 2)
            u, v = east - column, north - row
            near = (1 - u) * heights[row, column] + u * heights[row, column + 1]
            far = (1 - u) * heights[row + 1, column] + u * heights[row + 1, column + 1]
            if altitude[k] + share * (altitude[k + 1] - altitude[k]) <= (1 - v) * near + v * far:
                return True
    return False
