"""Small floors, and what tests ask of a map."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.verdicts import diagnostics_of
from tracking_nodes.sources.simulator.floor.floor import Floor, Tour
from tracking_nodes.sources.simulator.floor.floors import box
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.scanner import Scanner

ROOM = np.concatenate([box(-2.02, -1.52, 4.02, 3.02), box(2.8, 1.9, 3.4, 2.4), box(-1.5, 1, -1, 2)])


def room(points=((0, 0), (1.5, 0), (1.5, 1.2)), turn_rate=1.0, wheels=True, mount=None, **scanner):
    tour = Tour(ROOM, Route(points, turn_rate=turn_rate), Scanner(**scanner))
    tour = replace(tour, mount=mount or tour.mount)
    return Floor("room", tour if wheels else replace(tour, odometer=None))


def run(source, **values):
    """The capability, and its steps, after a floor or some readings."""
    driver = Driver(values)
    if isinstance(source, Floor):
        steps = list(driver.drive(source))
    else:
        steps = [step for reading in source for step in driver.feed(reading)]
    return driver.slam, steps + [step.result for step in driver.pipeline.steps(final=True)]


def miss(floor, step):
    """How far a step's pose in the map is from the truth."""
    return Planar(*floor.poses([step.tracked.stamp])[0]).to(step.fix.map_from_base).length


def centres(grid, value):
    rows, columns = np.nonzero(grid.cells == value)
    return Planar.of(grid.origin).apply((np.column_stack([columns, rows]) + 0.5) * grid.resolution)


def value_at(grid, x, y):
    column, row = np.floor(np.divide(Planar.of(grid.origin).to(Planar(x, y))[:2], grid.resolution))
    inside = 0 <= row < grid.cells.shape[0] and 0 <= column < grid.cells.shape[1]
    return grid.cells[int(row), int(column)] if inside else -1


def cells_apart(one, other):
    """The furthest that a wall of either map is from one of the other's."""
    walls = centres(one, 100), centres(other, 100)
    gaps = (cKDTree(a).query(b, p=np.inf)[0].max() for a, b in (walls, walls[::-1]))
    return round(max(gaps) / one.resolution)


def warnings(slam):
    found = diagnostics_of(slam.verdicts()) + slam.diagnostics()
    return " | ".join(diagnostic.text for diagnostic in found if diagnostic.level)
