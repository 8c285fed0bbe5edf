"""Simulated trials of a map that is lived in: run after run with moved furniture, and company."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.benchmarks.laser.trials import Driver, readings
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED, centres_of, values_at
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.sources.simulator.floor.floor import Floor, Tour
from tracking_nodes.sources.simulator.floor.floors import office
from tracking_nodes.sources.simulator.floor.lived_in import Accompanied, Company, posts, walker
from tracking_nodes.sources.simulator.scanner import wall_ranges
from tracking_nodes.storage.files import load_files
from tracking_nodes.storage.laser_map import graph_file_of, write_map

COMPANY: dict[str, tuple[Company, ...]] = {
    "Nobody": (),
    "A follower, 1 m behind": (walker(-0.5),),
    "A follower, 2.5 m behind": (walker(-2.0),),
    "A leader, 1 m ahead": (walker(0.5),),
    "Someone alongside": (walker(0.0, 0.7),),
    "The robot's four posts": (posts,),
    "Posts and a follower": (posts, walker(-0.5)),
}
_CELL = 0.05
_CLEAR = 0.15
"""Metres from every true surface, from which a cell must not be occupied."""


class Upkept(NamedTuple):
    """The map after one run."""

    drawn: Array
    """For each cell of a surface that is new and in sight: whether a wall is within a cell."""
    cleared: Array
    """For each cell in sight that a surface has left: whether it is free."""
    stray: int
    """Occupied cells in sight that are clear of every surface, from this run or any before."""
    keyframes: int
    size: int
    """Of the graph's file, in bytes."""
    seconds: float
    """CPU time for loading, mapping and saving."""


def run_after_run(tours: Iterable[Tour], values: Mapping[str, Any], file: Path) -> Iterator[Upkept]:
    """Each run has only the files of the last, and no pose to start from."""
    before = np.zeros((0, 2))
    for tour in tours:
        sent, began = list(readings(Floor("run", tour))), time.process_time()
        driver = Driver({**values, "map_file": str(file), "extend": True})
        load_files(driver.slam)
        for reading in sent:
            driver.feed(reading)
        driver.pipeline.finish()
        write_map(file, saved := driver.slam.current_map()())
        seconds, now, grid = time.process_time() - began, _surface_cells(tour.walls), saved.grid

        new, gone = (_clear_of(*pair) for pair in ((now, before), (before, now)))
        new, gone, before = new[_in_sight(tour, new)], gone[_in_sight(tour, gone)], now
        around = np.array(list(product((-1, 0, 1), repeat=2))) * grid.resolution
        drawn = np.any([values_at(grid, new + step) == OCCUPIED for step in around], axis=0)
        stray = int(_in_sight(tour, stray_cells(grid, tour.walls)).sum())
        assert saved.graph
        costs = len(saved.graph.keyframes), graph_file_of(file).stat().st_size, seconds
        yield Upkept(drawn, values_at(grid, gone) == FREE, stray, *costs)


def in_company(company: tuple[Company, ...], values: Mapping[str, Any]) -> tuple[int, int]:
    """The false and the true occupied cells after a lap of the office."""
    tour, driver = Accompanied.of(office(), *company), Driver(values)
    for _ in driver.drive(Floor("company", replace(tour, seed=1))):
        pass
    grid = driver.slam.painter()()
    stray = len(stray_cells(grid, tour.walls))
    return stray, int((grid.cells == OCCUPIED).sum()) - stray


def stray_cells(grid: Grid, walls: Array) -> Array:
    return _clear_of(centres_of(grid, grid.cells == OCCUPIED), _surface_cells(walls))


def _clear_of(places: Array, surfaces: Array) -> Array:
    return places[KDTree(surfaces).query(places)[0] > _CLEAR]


def _surface_cells(walls: Array) -> Array:
    """A true point (n, 2) in each cell that a wall runs through."""
    counts = (2 * np.linalg.norm(walls[:, 1] - walls[:, 0], axis=1) / _CELL + 2).astype(int)
    points = np.concatenate([np.linspace(a, b, n) for (a, b), n in zip(walls, counts, strict=True)])
    return points[np.unique(np.floor(points / _CELL) @ (1, 1j), return_index=True)[1]]


def _in_sight(tour: Tour, places: Array) -> Array:
    """Whether nothing stands between each place and some pose of the route within reach."""
    seen, targets, walls = np.zeros(len(places), bool), places @ (1, 1j), tour.walls @ (1, 1j)
    for origin in tour.route.at(np.arange(0, tour.route.seconds, 0.25))[:, :2] @ (1, 1j):
        rays = targets - origin
        # As each ray sees them: it runs along the real axis, from 0 to 1.
        start, end = ((walls[:, side, None] - origin) / rays for side in (0, 1))
        hidden = (wall_ranges(start, end) < 1 - 1e-6).any(axis=0)
        seen |= ~hidden & (np.abs(rays) < tour.scanner.reach)
    return seen
