"""Scores `attitude` and its peer, VQF, on a trial."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.attitude.metrics import coverages, errors
from tracking_nodes.benchmarks.attitude.trials import ImuTrial
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.attitude.attitude import Attitude
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Imu, Odometry


class AttitudeScore(NamedTuple):
    """Angles are in degrees."""

    inclination: float
    largest: float
    heading: float
    """RMS since the first sample that counts."""
    sigma: float | None
    """The RMS of the inclination error that its covariance claims."""
    microseconds: float
    covered: float | None = None
    """The share of inclination errors within its 95% bound."""
    heading_covered: float | None = None


def score_attitude(
    trial: ImuTrial,
    values: Mapping[str, Any],
    poses: Sequence[Odometry] = (),
    mounts: Sequence[Edge] = (),
) -> AttitudeScore:
    pipeline = Pipeline(Attitude, values)
    for edge in mounts:
        pipeline.capability.tree.add(edge)
    found = []
    for reading in sorted([*trial.samples, *poses], key=lambda one: one.stamp):
        name = "imu" if isinstance(reading, Imu) else "odometry"
        found += [step.result.imu for step in feed(pipeline, name, reading)]
    if withheld := found.count(None):
        cause = pipeline.capability.diagnostics()
        raise DataError(
            f"attitude withheld {withheld} orientations, so it cannot be scored: "
            + "; ".join(one.text for one in cause if one.level)
        )
    covariances = np.array([found[index].orientation_covariance for index in trial.scored])
    sigma = float(np.degrees(np.sqrt(np.mean(covariances[:, 0, 0] + covariances[:, 1, 1]))))
    quaternions = np.array([one.orientation for one in found])
    score = _score(trial, quaternions, sigma, 1000 * pipeline.summary()["cpu_ms_mean"])
    tilts, headings = coverages(quaternions[trial.scored], trial.truth, covariances)
    return score._replace(covered=tilts, heading_covered=headings)


def score_vqf(trial: ImuTrial) -> AttitudeScore | None:
    """Its real-time filter with its defaults, without a magnetometer. None if it is absent."""
    try:
        from vqf import VQF
    except ImportError:
        return None
    stamps = [one.stamp for one in trial.samples]
    rates = np.array([one.rate for one in trial.samples])
    accelerations = np.array([one.acceleration for one in trial.samples])
    began = time.process_time()
    wxyz = VQF(np.median(np.diff(stamps)) / SECOND).updateBatch(rates, accelerations)["quat6D"]
    spent = time.process_time() - began
    return _score(trial, np.roll(wxyz, -1, axis=1), None, 1e6 * spent / len(stamps))


def _score(
    trial: ImuTrial, quaternions: Array, sigma: float | None, microseconds: float
) -> AttitudeScore:
    tilt, heading = errors(quaternions[trial.scored], trial.truth)
    return AttitudeScore(rms(tilt), float(tilt.max()), rms(heading), sigma, microseconds)
