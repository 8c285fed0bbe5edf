"""Fusion's views from above, for the report."""

import math
from collections import defaultdict

import cv2
import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import draw_caption
from tracking_nodes.core.fusion.display import COLOURS, kind_of
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.replay.report import Picture, plain, plot

_SIZE = 640, 480
_MAP_CELL = 0.1
_MOST_CELLS = 400_000


def from_above(fused: Fused) -> Array:
    """One sweep round the LiDAR, whose x points to the right. Lines show a second of motion."""
    canvas = np.full((*_SIZE[::-1], 3), 30, np.uint8)
    ranges = np.hypot(*fused.obstacles.T)
    reach = np.percentile(ranges, 90) if len(ranges) else 0
    reach = next((step for step in (5, 8, 15) if reach < step), 30)
    x, y, _ = fused.fixed_from_lidar.rotation_matrix[:, 0]
    yaw, origin = math.atan2(y, x), fused.fixed_from_lidar.translation[:2]
    axes = np.array([[math.cos(yaw), math.sin(yaw)], [math.sin(yaw), -math.cos(yaw)]])
    scale, middle = _SIZE[0] / 2 / reach, np.array(_SIZE) // 2

    def pixels(places: Array) -> Array:
        return np.rint(places @ axes * scale + middle).astype(np.int32)

    dots = pixels(fused.obstacles)
    columns, rows = dots[((dots >= 0) & (dots < _SIZE)).all(axis=1)].T
    canvas[rows, columns] = 230, 170, 90
    canvas = cv2.dilate(canvas, np.ones((2, 2), np.uint8))
    cv2.drawMarker(canvas, middle.tolist(), (255, 255, 255), cv2.MARKER_CROSS, 10)
    for one in fused.objects:
        kind = kind_of(one, fused)
        colour = (120, 120, 120) if kind == "other" else COLOURS[kind]
        lines = [pixels(one.corners()[:4, :2] - origin)]
        if kind != "other":
            lines.append(pixels(np.outer((0, 1), one.velocity) + one.centre[:2] - origin))
        cv2.polylines(canvas, lines, True, colour, 1, cv2.LINE_AA)
    draw_caption(canvas, f"{_SIZE[0] / scale:.0f} m across", 0, 0, COLOURS["other"])
    return canvas


class History:
    """The LiDAR's path, what it saw, and where the objects went."""

    def __init__(self) -> None:
        self._path: list[tuple[float, float]] = []
        self._cells: set[tuple[int, int]] = set()
        self._trails: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._names: dict[str, str] = {}

    def add(self, fused: Fused) -> None:
        origin = fused.fixed_from_lidar.translation[:2]
        if len(self._path) % 10 == 0 and len(self._cells) < _MOST_CELLS:
            cells = np.rint((fused.obstacles + origin) / _MAP_CELL).astype(int)
            self._cells.update(map(tuple, cells.tolist()))
        self._path.append(origin)
        for one in fused.objects:
            if kind_of(one, fused) != "other":
                self._trails[one.id].append(one.centre[:2])
                if one.label or one.id == fused.target_id:
                    self._names[one.id] = f"{plain(one.label) or 'target'} {one.id}"

    def plot(self, frame: str) -> Picture:
        figure = Figure(figsize=(11, 7), layout="constrained")
        axes = figure.subplots()
        cells = np.array(sorted(self._cells)).reshape(-1, 2) * _MAP_CELL
        axes.plot(*cells.T, ".", color="0.75", markersize=1)
        axes.plot(*np.array(self._path).T, "k--", label="LiDAR")
        for number, trail in self._trails.items():
            name = self._names.get(number)
            if name or len(trail) >= 10:
                (line,) = axes.plot(*np.array(trail).T, ".-", markersize=2)
                if name:
                    axes.annotate(name, trail[-1], color=line.get_color(), fontsize=8)
        axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", adjustable="datalim")
        axes.legend(frameon=False)
        return plot(f"From above, in {frame}: the paths of labelled and moving objects.", figure)
