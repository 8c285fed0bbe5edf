"""Adds paths, the map and errors against truth to the report of a run that has ended."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from tracking_nodes.benchmarks.slam import plots
from tracking_nodes.benchmarks.slam.metrics import false_loops, scored, share_of_length
from tracking_nodes.benchmarks.slam.plots import CORRECTED, ODOMETRY, TRUTH, PageAxes
from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison, pose_at
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.report import Picture, plot
from tracking_nodes.replay.results.loop_closure import LoopResults
from tracking_nodes.replay.results.visual_odometry import OdometryResults
from tracking_nodes.sources.source import Source

_ODOMETRY_NODE, _LOOP_NODE = "visual_odometry", "loop_closure"


def add_paths(outcome: Outcome, source: Source) -> None:
    """Does nothing if neither node ran."""
    odometry, closure = outcome.results.get(_ODOMETRY_NODE), outcome.results.get(_LOOP_NODE)
    odometry = odometry if isinstance(odometry, OdometryResults) else None
    closure = closure if isinstance(closure, LoopResults) else None
    if odometry and closure and closure.global_map.lidar:
        add_paths(replace(outcome, results={_ODOMETRY_NODE: odometry}), source)
        odometry = None
    if not (first := odometry or closure):
        return
    poses = first.poses
    paths = {ODOMETRY: poses.trajectory()} | ({CORRECTED: closure.trajectory} if closure else {})
    paths = {name: path for name, path in paths.items() if len(path.stamps)}
    truth = source.truth(poses.child) if paths else None
    # A run without scale that localises in a metric map has its poses in metres.
    metric = {ODOMETRY: poses.metric, CORRECTED: closure.global_map.metric if closure else False}
    errors = {n: found for n, path in paths.items() if (found := scored(path, truth, metric[n]))}
    if truth is not None and not errors:
        outcome.notes.append("not scored: the source has no truth near the stamps of the poses")

    if odometry and ODOMETRY in errors:
        _add_scores(outcome, _ODOMETRY_NODE, errors[ODOMETRY], metric[ODOMETRY], {})
    if closure and truth is not None and CORRECTED in errors:
        false = false_loops(closure.global_map.loops(), truth, errors[CORRECTED].scale)
        more = {"False loops": len(false)}
        _add_scores(outcome, _LOOP_NODE, errors[CORRECTED], metric[CORRECTED], more)
    if paths:
        picture = _from_above(paths, errors, truth, poses.metric, closure)
        outcome.sections[_LOOP_NODE if closure else _ODOMETRY_NODE].plots.append(picture)
    if odometry and odometry.moments:
        loops = [loop.later for loop in closure.global_map.loops() if loop.kept] if closure else []
        figure = plots.course(odometry.moments, errors, np.array(loops, np.int64))
        what = "The distance from truth after alignment, and landmarks" if errors else "Landmarks"
        caption = f"{what} in view. Stretches without a pose are shaded."
        outcome.sections[_ODOMETRY_NODE].plots.append(plot(caption, figure))


def _add_scores(
    outcome: Outcome,
    node: str,
    found: TrajectoryComparison,
    metric: bool,
    more: Mapping[str, object],
) -> None:
    rows = {
        **found.rows(),
        "ATE, of the length": share_of_length(found),
        "Alignment": "rigid" if metric else f"with scale, x {found.scale:.3g}",
        **more,
    }
    outcome.add_table(node, AGAINST_TRUTH, {name: row for name, row in rows.items() if row != ""})


def _from_above(
    paths: Mapping[str, Trajectory],
    errors: Mapping[str, TrajectoryComparison],
    truth: Trajectory | None,
    metric: bool,
    closure: LoopResults | None,
) -> Picture:
    mapped = closure is not None and bool(closure.global_map.keyframes)
    figure = Figure(figsize=(11, 5.4), layout="constrained")
    panels = figure.subplots(1, 1 + mapped, squeeze=False)[0]
    if errors and truth is not None:
        name, first = next(iter(errors.items()))
        lines = {TRUTH: first.true} | {name: found.aligned for name, found in errors.items()}
        plane = plots.plane_of(first.true, _up(paths[name], first, truth))
        plots.draw_paths(panels[0], lines, plane, "m")
        how = "rigidly" if metric else "in scale too, since one camera alone gives none"
        caption = f"The path from above, aligned to truth {how}."
    else:
        lines = {name: path.poses[:, :3, 3] for name, path in paths.items()}
        plots.draw_paths(panels[0], lines, PageAxes(), "m" if metric else "unknown unit")
        caption = "The path from above."
    if closure and mapped:
        plots.draw_map(panels[1], closure.global_map, closure.trajectory.poses[:, :3, 3])
        caption += " On the right, the map in its own frame, with the two ends of each loop joined."
    return plot(caption, figure)


def _up(estimate: Trajectory, comparison: TrajectoryComparison, truth: Trajectory) -> Array:
    """The estimate's z in truth's frame. From attitudes, as aligning a line leaves it open."""
    stamp = int(comparison.stamps[0])
    true, own = pose_at(truth, stamp), pose_at(estimate, stamp)
    assert true is not None and own is not None
    return true[:3, :3] @ own[2, :3]
