"""Stand-in UAV scenarios. They follow MetaBox's generator, and are not the 56 published terrains."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import LinearNDInterpolator

from designer.files import write_atomically
from modular_ec.compiled import Floats

SCENARIO_COUNT = 56
SEED = 3849
MAP_SIZE = 900
LEVELS = 8
CHILDREN = 3
CRUISE_HEIGHT = 150.0
THREAT_MARGIN = 11.0  # how far beyond its radius a threat still costs something
CACHE_VERSION = 1
_FAR_CORNERS = np.array([[100.0, 100.0], [100.0, -100.0], [-100.0, 100.0], [-100.0, -100.0]])


@dataclass(frozen=True, eq=False)
class Layout:
    start: Floats  # x, y and height above ground
    goal: Floats
    threats: Floats  # (count, 3): centre x, centre y, radius


@dataclass(frozen=True, eq=False)
class _Relief:
    """The random numbers behind a height map, which are far cheaper to draw than to turn into the map."""

    roughness_spread: float
    positions: Floats  # (m, 2)
    heights: Floats
    roughness: Floats
    levels: list[Floats]  # each (4, children): two uniform rows, then two normal rows


def threat_count(index: int) -> int:
    return 15 if index < SCENARIO_COUNT // 2 else 30


def layout(index: int) -> Layout:
    return _draw(index)[1]


def random_layout(seed: int) -> Layout:
    """One that no numbered scenario has, with 15 or 30 threats."""
    stream = np.random.RandomState([SEED, seed])
    return _draw_layout(stream, threat_count(stream.randint(SCENARIO_COUNT)))


def heights(index: int, cache_dir: Path) -> Floats:
    """The height map, indexed [y, x]. It takes seconds to make, and is then kept in `cache_dir`."""
    path = cache_dir / f"terrain-v{CACHE_VERSION}-{index:02d}.npy"
    if not path.exists():
        tenths = np.rint(10 * _height_map(_draw(index)[0])).astype(np.int32)
        cache_dir.mkdir(parents=True, exist_ok=True)
        content = io.BytesIO()
        np.save(content, tenths)
        write_atomically(path, content.getvalue())
    return np.load(path) / 10


def _draw(index: int) -> tuple[_Relief, Layout]:
    """One stream serves all the scenarios in turn, so those before `index` are drawn and dropped."""
    if not 0 <= index < SCENARIO_COUNT:
        raise ValueError(f"UAV scenarios are numbered 0 to {SCENARIO_COUNT - 1}, not {index}")
    stream = np.random.RandomState(SEED)
    for current in range(index + 1):
        drawn = _draw_relief(stream), _draw_layout(stream, threat_count(current))
    return drawn


def _draw_relief(stream: np.random.RandomState) -> _Relief:
    base_roughness = 600 * stream.rand() - 200
    spread = 800 * stream.rand() + 100
    count = stream.randint(1, 5)
    positions = stream.randn(2, count).T
    first_heights = 130 + base_roughness * stream.randn(count)
    roughness = base_roughness + spread * stream.randn(count)
    sizes = [CHILDREN * count * (CHILDREN + 1) ** level for level in range(LEVELS)]
    levels = [np.vstack([stream.rand(2, size), stream.randn(2, size)]) for size in sizes]
    return _Relief(spread, positions, first_heights, roughness, levels)


def _draw_layout(stream: np.random.RandomState, count: int) -> Layout:
    across, along, _, size = stream.rand(count, 4).T
    radii = np.rint(60 + 30 * size)
    centres = np.rint(np.column_stack([radii + 630 * across, radii + 810 * along]))
    while True:
        start_shift, goal_shift = 0.17 * stream.rand(2, 2).T
        start = np.rint(MAP_SIZE * (0.02 + start_shift))
        goal = np.rint(MAP_SIZE * (0.98 - goal_shift))
        if (np.linalg.norm(centres - start, axis=1) > radii + THREAT_MARGIN).all():
            threats = np.column_stack([centres, radii])
            return Layout(np.append(start, CRUISE_HEIGHT), np.append(goal, CRUISE_HEIGHT), threats)


def _height_map(relief: _Relief) -> Floats:
    """Each level scatters children around every point, and perturbs the surface so far at the children."""
    positions, elevations, roughness = relief.positions, relief.heights, relief.roughness
    for level, (turn, stretch, roughness_noise, height_noise) in enumerate(relief.levels, start=1):
        angle = 2 * np.pi * turn
        reach = 0.75**level * (1 + stretch)
        offsets = reach[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        children = np.repeat(positions, CHILDREN, axis=0) + offsets
        child_roughness, child_elevations = _interpolate(positions, [roughness, elevations], children)
        child_roughness += 0.5**level * relief.roughness_spread * roughness_noise
        child_elevations += (2 / 3) ** level * reach * child_roughness * height_noise
        positions = np.vstack([positions, children])
        elevations = np.append(elevations, child_elevations)
        roughness = np.append(roughness, child_roughness)
    positions = (positions - np.median(positions, axis=0)) / positions.std(axis=0)
    axis = np.linspace(-1, 1, MAP_SIZE)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    return _interpolate(positions, [elevations], grid).reshape(MAP_SIZE, MAP_SIZE)


def _interpolate(positions: Floats, fields: list[Floats], queries: Floats) -> Floats:
    """(fields, queries). Far corners of value 0 keep every query inside the triangulation."""
    values = np.pad(np.column_stack(fields), [(0, len(_FAR_CORNERS)), (0, 0)])
    return LinearNDInterpolator(np.vstack([positions, _FAR_CORNERS]), values)(queries).T
