"""The map and the path, for the report."""

from collections.abc import Mapping

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.replay.report import Section, plot
from tracking_nodes.storage.occupancy_map import describe, to_picture

_LABELS = {
    "places": "Keyframes kept",
    "loops": "Loops kept",
    "loops_dropped": "Loops dropped",
    "resamplings": "Resamplings",
    "degenerate_scans": "Degenerate scans",
    "beam_order": "Order of the beams",
}
_MOST_PIXELS = 1000
"""Along the picture. matplotlib takes 50 bytes for each, and the plot shows no more."""


def map_section(
    grid: Grid, trajectory: Trajectory, degenerate: Array, figures: Mapping[str, object]
) -> Section:
    """`degenerate` indexes the poses whose scans were."""
    path = trajectory.poses[:, :2, 3]
    rows = describe(grid) | {"Poses in the map": len(path)}
    rows |= {label: figures[key] for key, label in _LABELS.items() if key in figures}
    picture = plot("The map and the robot's path.", _from_above(grid, path, degenerate))
    return Section(LaserSlam.NAME, {"Map": rows}, [picture])


def _from_above(grid: Grid, path: Array, degenerate: Array) -> Figure:
    height, width = np.multiply(grid.cells.shape, grid.resolution)
    origin = Planar.of(grid.origin)
    corners = origin.apply(np.array([(0, 0), (width, 0), (0, height), (width, height)]))
    low, high = (limit(np.vstack([corners, path]), axis=0) for limit in (np.min, np.max))
    tall = float(np.clip(10 * (high - low)[1] / (high - low)[0], 1.5, 9))
    figure = Figure(figsize=(11, tall + 1), layout="constrained")
    axes = figure.subplots()
    placed = Affine2D().rotate(origin.yaw).translate(origin.x, origin.y) + axes.transData
    extent = 0, width, 0, height
    greys = axes.imshow(_reduced(grid), "gray", vmin=0, vmax=255, extent=extent, transform=placed)
    greys.set_interpolation_stage("data")
    axes.plot(*path.T, color="C0", linewidth=1, label="Path")
    axes.plot(*path[:1].T, "o", color="C2", label="Start")
    if len(degenerate):
        axes.plot(*path[degenerate].T, ".", color="C1", markersize=3, label="Degenerate scans")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x (m)", ylabel="y (m)")
    axes.set_facecolor("0.804")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, frameon=False)
    return figure


def _reduced(grid: Grid) -> Array:
    picture = to_picture(grid.cells)
    scale = min(_MOST_PIXELS / max(picture.shape), 1.0)
    height, width = (max(round(side * scale), 1) for side in picture.shape)
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
