"""Injects faults into a trial's gyro, and times how soon `attitude` notices them."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.benchmarks.attitude.trials import ImuTrial
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.attitude import Attitude
from tracking_nodes.core.attitude.gyro_axes import axes_matrix
from tracking_nodes.core.attitude.gyro_check import GyroCheck
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Imu

FAULTS: dict[str, Array] = {
    "none": np.eye(3),
    "degrees a second": math.degrees(1) * np.eye(3),
    **{f"scale {scale:g}": scale * np.eye(3) for scale in (0.001, 0.9, 1.1, 1.25, 2, 10, 1000)},
    **{
        f"axes {axes}": axes_matrix(axes)
        for axes in ("-x,y,z", "x,-y,z", "x,y,-z", "-x,-y,-z", "y,x,z", "x,z,y")
    },
    "turned by 30°": Rotation.from_euler("z", 30, degrees=True).as_matrix(),
}
"""What multiplies the true rates."""
_RATE, _DURATION = 100, 60
"""Hz and seconds of movement that each fault gets. More would only slow the benchmark."""
_CAUSE = re.compile(r"gyro_\w+:=\S*[^\s,]|turned by \d+°")


class FaultOutcome(NamedTuple):
    noticed: float | None
    """Seconds until an orientation was first withheld, or the unit converted."""
    converted: float | None
    withheld: bool
    """Whether the last orientation was."""
    named: str
    """The cures or the angle that diagnostics give at the end."""


def movement(trial: ImuTrial) -> list[Imu]:
    """The start of the trial's movement, thinned to about `_RATE`."""
    samples = trial.samples[trial.scored[0] :]
    period = float(np.median(np.diff([one.stamp for one in samples]))) / SECOND
    thinned = samples[:: max(round(1 / (_RATE * period)), 1)]
    return [one for one in thinned if one.stamp - samples[0].stamp < _DURATION * SECOND]


def inject(samples: list[Imu], fault: Array, values: Mapping[str, Any]) -> FaultOutcome:
    pipeline = Pipeline(Attitude, values)
    attitude = pipeline.capability
    noticed = converted = None
    withheld = False
    for sample in samples:
        seconds = (sample.stamp - samples[0].stamp) / SECOND
        # Rates that no gyro can reach are refused until the fault is found.
        pipeline.add("imu", replace(sample, rate=fault @ sample.rate))
        for step in pipeline.steps(refused=lambda _: None):
            withheld = step.result.imu is None
        if converted is None and attitude.figures()["gyro_unit"] != "rad/s":
            converted = seconds
        if noticed is None and (withheld or converted is not None):
            noticed = seconds
    said = " ".join(one.text for one in pipeline.diagnostics())
    return FaultOutcome(noticed, converted, withheld, ", ".join(_CAUSE.findall(said)))


def check_microseconds(trial: ImuTrial) -> float:
    """The CPU time that the gyro's test alone takes for a sample."""
    check, began = GyroCheck(AttitudeParameters()), time.process_time()
    for one in trial.samples:
        check.add(one.stamp / SECOND, one.rate, one.acceleration)
    return 1e6 * (time.process_time() - began) / len(trial.samples)
