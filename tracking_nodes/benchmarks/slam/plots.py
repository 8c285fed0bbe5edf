"""The report's pictures of a path, a map and odometry's course."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.visual_odometry.result import OdometryState
from tracking_nodes.replay.results.visual_odometry import FrameRecord

TRUTH, ODOMETRY, CORRECTED = "truth", "odometry", "corrected"

_COLOURS = {TRUTH: "#b4bcc6", ODOMETRY: "#e8871a", CORRECTED: "#1565c0"}
_LOOPS = {True: ("loops", "#1a9c4b"), False: ("dropped loops", "#d32f2f")}
_SHADES = {
    OdometryState.STARTING: "#f2c14e",
    OdometryState.INERTIAL: "#4eb8f2",
    OdometryState.LOST: "#e63c3c",
    OdometryState.WITHHELD: "#a05cc8",
}
_MOST_POINTS = 20_000


class PageAxes(NamedTuple):
    """The axes that run across and up the page."""

    across: int = 0
    along: int = 1


def plane_of(positions: Array, up: Array) -> PageAxes:
    """The plane that a path spreads in, seen from the side that `up` points to.

    A path that is a line, or that fills a volume, has none; then `up` alone decides.
    """
    extents = np.ptp(positions, axis=0)
    least, middle, most = np.sort(extents)
    flat = middle > 0.1 * most and least < 0.25 * middle
    normal = int(extents.argmin() if flat else np.abs(up).argmax())
    first, second = (normal + 1) % 3, (normal + 2) % 3
    return PageAxes(first, second) if up[normal] >= 0 else PageAxes(second, first)


def draw_paths(axes: Axes, paths: Mapping[str, Array], plane: PageAxes, unit: str) -> None:
    for name, positions in paths.items():
        width = 5 if name == TRUTH else 1.3
        axes.plot(*positions[:, plane].T, color=_COLOURS[name], linewidth=width, label=name)
    axes.plot(*next(iter(paths.values()))[0, list(plane)], "ko", markersize=5, label="start")
    _finish_plan(axes, plane, unit)


def draw_map(axes: Axes, global_map: GlobalMap, path: Array) -> None:
    """In the map's own frame, whose z is up as far as the mount and the first pose say."""
    places = global_map.path().poses[:, :3, 3]
    points = global_map.points(_MOST_POINTS)
    if len(points):
        # A few far points would shrink all the rest to a dot.
        low, high = np.percentile(points, (2, 98), axis=0)
        margin = 0.15 * (high - low)
        points = points[((points >= low - margin) & (points <= high + margin)).all(axis=1)]
        x, y, z = points[points[:, 2].argsort()].T
        size = float(np.clip(12_000 / max(len(points), 1), 1, 4))
        axes.scatter(x, y, size, z, cmap="copper_r", vmin=low[2], vmax=high[2], linewidths=0)
        shown = "surfels" if global_map.lidar else "landmarks"
        axes.plot([], [], ".", color="#9f6440", label=f"{shown}, darker if higher")
    axes.plot(*path[:, :2].T, color=_COLOURS[CORRECTED], linewidth=1.3, label="path")
    for kept, (name, colour) in _LOOPS.items():
        links = [link for link in global_map.constraints if link.matches and link.kept == kept]
        if links:
            ends = places[[(link.first, link.second) for link in links], :2]
            axes.add_collection(LineCollection(list(ends), colors=colour, linewidths=1, zorder=3))
            axes.plot(*ends.reshape(-1, 2).T, "o", color=colour, markersize=3.5, label=name)
    _finish_plan(axes, PageAxes(), "m" if global_map.metric else "unknown unit")


def course(
    moments: Sequence[FrameRecord], errors: Mapping[str, TrajectoryComparison], loops: Array
) -> Figure:
    """Errors and landmarks over time. `loops` holds the stamps at which one was closed."""
    start = moments[0].stamp
    times = np.array([moment.stamp - start for moment in moments]) / SECOND
    landmarks = np.array([moment.landmarks for moment in moments], float)
    figure = Figure(figsize=(11, 4.2 if errors else 2.4), layout="constrained")
    panels = figure.subplots(1 + bool(errors), sharex=True, squeeze=False)[:, 0]
    top, bottom = panels[0], panels[-1]
    for name, comparison in errors.items():
        distances = np.linalg.norm(comparison.aligned - comparison.true, axis=1)
        top.plot((comparison.stamps - start) / SECOND, distances, color=_COLOURS[name], label=name)
        top.set_ylabel("error (m)")
    known = np.isfinite(landmarks)
    bottom.plot(times[known], landmarks[known], color="#566273", label="landmarks")
    bottom.set(xlabel="seconds", ylabel="landmarks")
    if len(closed := (loops[loops >= start] - start) / SECOND):
        place = {"transform": top.get_xaxis_transform(), "color": _LOOPS[True][1]}
        top.plot(closed, np.full(len(closed), 0.95), "v", markersize=4, label="loop", **place)
    _shade(list(panels), moments, times)
    for axes in panels:
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.grid(alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


def _shade(panels: list[Axes], moments: Sequence[FrameRecord], times: Array) -> None:
    named = set()
    for state, stretch in groupby(range(len(moments)), lambda index: moments[index].state):
        if state in _SHADES:
            indices = list(stretch)
            span = times[indices[0]], times[min(indices[-1] + 1, len(times) - 1)]
            for axes in panels:
                label = state.value if axes is panels[-1] and state not in named else None
                axes.axvspan(*span, color=_SHADES[state], alpha=0.3, linewidth=0, label=label)
            named.add(state)


def _finish_plan(axes: Axes, plane: PageAxes, unit: str) -> None:
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel=f"{'xyz'[plane.across]} ({unit})", ylabel=f"{'xyz'[plane.along]} ({unit})")
    axes.grid(alpha=0.3)
    axes.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, columnspacing=1
    )
