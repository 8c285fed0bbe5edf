"""Adds LiDAR odometry's path, and its error against truth, to the report of a run."""

from matplotlib.figure import Figure

from tracking_nodes.benchmarks.slam import plots
from tracking_nodes.benchmarks.slam.metrics import scored, share_of_length
from tracking_nodes.benchmarks.slam.plots import ODOMETRY, TRUTH, PageAxes
from tracking_nodes.core.geometry import matrices
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.report import plot
from tracking_nodes.replay.results.lidar_odometry import LidarOdometryResults
from tracking_nodes.sources.source import Source

_NODE = "lidar_odometry"


def add_lidar_path(outcome: Outcome, source: Source) -> None:
    """Does nothing if the node did not run, or gave no pose."""
    results = outcome.results.get(_NODE)
    if not isinstance(results, LidarOdometryResults) or not results.sent:
        return
    path = results.poses.trajectory()
    lines, caption = {ODOMETRY: path.poses[:, :3, 3]}, "The path from above."
    if found := scored(path, source.truth(results.poses.child), metric=True):
        share = {"ATE, of the length": text} if (text := share_of_length(found)) else {}
        outcome.add_table(_NODE, AGAINST_TRUTH, found.rows() | share)
        odom_from_truth = found.poses[0] @ matrices.inverse(found.true_poses[0])
        lines = {TRUTH: matrices.apply(odom_from_truth, found.true)} | lines
        caption = "The path from above, with truth tied to its first pose."
    figure = Figure(figsize=(11, 5.4), layout="constrained")
    plots.draw_paths(figure.subplots(), lines, PageAxes(), "m")
    outcome.sections[_NODE].plots.append(plot(caption, figure))
