"""Errors of orientation, split as BROAD does into inclination and heading."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.benchmarks.coverage import coverage
from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND

_SETTLING = 2 * SECOND


class AttitudeErrors(NamedTuple):
    """For each sample, in degrees."""

    inclination: Array
    heading: Array
    """Since the first sample: without a compass the heading starts anywhere."""


def errors(estimated: Array, true: Array) -> AttitudeErrors:
    """Both are quaternions (n, 4) as x, y, z, w, in frames whose z is up."""
    x, y, z, w = (Rotation.from_quat(estimated) * Rotation.from_quat(true).inv()).as_quat().T
    heading = np.unwrap(2 * np.arctan2(z, w))
    inclination = 2 * np.arctan2(np.hypot(x, y), np.hypot(z, w))
    return AttitudeErrors(np.degrees(inclination), np.degrees(heading - heading[0]))


def coverages(estimated: Array, true: Array, covariances: Array) -> tuple[float | None, ...]:
    """The shares of inclination and of heading errors within the 95% bound of (n, 3, 3)."""
    up = (Rotation.from_quat(estimated) * Rotation.from_quat(true).inv()).apply([0, 0, 1])
    tilts = np.column_stack([-up[:, 1], up[:, 0]])
    headings = np.radians(errors(estimated, true).heading)[:, None]
    return coverage(tilts, covariances[:, :2, :2]), coverage(headings, covariances[:, 2:, 2:])


def truth_table(table: Path, truth: Trajectory) -> dict[str, str]:
    """Scores an `attitude.csv` against the IMU's true poses, once the filter has had 2 s."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = np.array(list(csv.reader(file))[1:], float).reshape(-1, 5)
    stamps = np.round(rows[:, 0] * SECOND)
    if not len(rows) or not (later := truth.stamps >= stamps[0] + _SETTLING).any():
        return {}
    nearest = np.round(np.interp(truth.stamps, stamps, np.arange(len(rows)))).astype(int)
    used = later & (np.abs(stamps[nearest] - truth.stamps) <= SECOND // 200)
    if not used.any():
        return {}
    true = Rotation.from_matrix(truth.poses[used, :3, :3]).as_quat()
    found = errors(rows[nearest[used], 1:], true)
    return {
        "Inclination error, RMS": f"{rms(found.inclination):.2f}°",
        "Inclination error, largest": f"{found.inclination.max():.2f}°",
        "Heading drift at the end": f"{abs(found.heading[-1]):.2f}°",
    }
