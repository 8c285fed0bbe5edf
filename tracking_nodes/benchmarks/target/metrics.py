"""Scores `target_locator`'s poses against a recording's truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.coverage import percent, within_bound
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import PoseEstimate
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.target_locator import LocatorResults
from tracking_nodes.replay.results.visual_odometry import OdometryResults
from tracking_nodes.sources.source import Source
from tracking_nodes.sources.target_truth import WORLD, TargetTruth


class TargetErrors(NamedTuple):
    rows: Array
    """For each pose: metres off, its normal's degrees off, and 1 if it is within its 95% bound."""
    frames: int

    def table(self) -> dict[str, str]:
        table = {"Frames with a pose": f"{len(self.rows)} of {self.frames}"}
        if len(self.rows):
            metres, degrees, held = self.rows.T
            table["3D RMSE (cm)"] = f"{100 * np.sqrt(np.mean(metres**2)):.2f}"
            table["Largest error (cm)"] = f"{100 * metres.max():.1f}"
            table["Normal, median error (deg)"] = f"{np.median(degrees):.2f}"
            table["Normal over 15 deg off"] = f"{np.mean(degrees > 15):.1%}"
            table["Within the 95% bound"] = percent(held.mean())
        return table


def pose_errors(
    estimates: Sequence[PoseEstimate], truth: TargetTruth, origin: Pose, frames: int
) -> TargetErrors:
    """`origin` is the estimates' frame in the truth's."""
    true = dict(zip(truth.targets.stamps.tolist(), truth.targets.poses, strict=True))
    rows = []
    for estimate in estimates:
        pose = origin.inverse().matrix @ true[estimate.stamp]
        off = estimate.pose.translation - pose[:3, 3]
        facing = np.clip(estimate.pose.rotation_matrix[:, 2] @ pose[:3, 2], -1, 1)
        held = within_bound(off, estimate.covariance[:3, :3])
        rows.append((np.linalg.norm(off), np.degrees(np.arccos(facing)), held))
    return TargetErrors(np.array(rows).reshape(-1, 3), frames)


def outcome_errors(outcome: Outcome, source: Source) -> TargetErrors | None:
    """Our own odometry is tied to the truth at its first pose alone, so its drift counts."""
    results = outcome.results.get("target_locator")
    if not isinstance(results, LocatorResults) or not source.target:
        return None
    estimates, origin = results.estimates, Pose()
    stamps = set(source.target.targets.stamps.tolist())
    if any(one.frame != WORLD or one.stamp not in stamps for one in estimates):
        return None
    if isinstance(odometry := outcome.results.get("visual_odometry"), OdometryResults):
        own, true = odometry.poses.trajectory(), source.truth(odometry.poses.child)
        if not true or not len(own.stamps):
            return None
        first = true.poses[np.searchsorted(true.stamps, own.stamps[0])]
        origin = Pose.from_matrix(first) @ Pose.from_matrix(own.poses[0]).inverse()
    summary = outcome.summary["target_locator"]
    return pose_errors(estimates, source.target, origin, summary["frames"] + summary["dropped"])


def add_target_truth(outcome: Outcome, source: Source) -> None:
    if errors := outcome_errors(outcome, source):
        outcome.add_table("target_locator", AGAINST_TRUTH, errors.table())
