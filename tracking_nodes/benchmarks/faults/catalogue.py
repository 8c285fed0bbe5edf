"""Draws the faults that a recording can have, each with the verdicts that would name its cause."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.faults import injection
from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.core.attitude.gyro_axes import axes_matrix
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.verdicts import ODOMETRY, Aspect

LEAST_OFFSET = 0.03
"""Seconds."""
_Cause = tuple[str, Aspect]
_ONSET, _LASTING = 4 * SECOND, 5 * SECOND
"""When a passing fault begins, after the robot has set off, and how long it lasts."""
_SCALED = ("depth", "right_info", "scan", "points")
_AXES = ("x,y,-z", "-x,-y,-z", "z,y,x", "x,z,y")
"""Faults of a gyro that a robot on level ground can show: each changes the vertical axis."""


class Fault(NamedTuple):
    kind: str
    detail: str
    inject: Callable[[InputRecording], InputRecording]
    causes: tuple[_Cause, ...]
    """Any of these is the right cause. The motion cannot say which of two streams is wrong."""
    size: float | None = None
    """Radians that TF is turned by, the factor that the sensor needs, or its offset in seconds."""
    onset: int = 0
    axis: int | None = None
    """Of a wrong mount."""


def draw(recording: InputRecording, start: int, random: np.random.Generator) -> Iterator[Fault]:
    """One or a few of each kind. `start` is the stamp at which the robot sets off."""
    names, onset = {name for name, _ in recording.rows}, start + _ONSET
    for sensor in recording.sensors:
        yield from _mounts(sensor, random)
        seconds = _between(random, LEAST_OFFSET, 1.0) * random.choice((-1, 1))
        delay = partial(injection.delayed, name=sensor, seconds=seconds)
        causes = ((sensor, Aspect.TIME_OFFSET),)
        yield Fault("time offset", f"{sensor} {seconds:+.3f} s", delay, causes, -seconds)
    sensor = recording.sensors[0]
    if scaled := next((name for name in _SCALED if name in names), None):
        yield from _scales(scaled, random)
        yield from _wheel_faults(sensor, scaled, start, random)
    elif sensor == "imu":
        yield from _scales(sensor, random)
    for name in (*recording.sensors, *sorted(names & {"depth", "right"})):
        freeze = partial(injection.frozen, name=name, start=onset, end=onset + _LASTING)
        yield Fault("frozen", name, freeze, ((name, Aspect.MOTION),), onset=onset)
    if "camera_info" in names:
        factor = float(random.choice((0.25, 0.5, 2 / 3, 1.5, 2, 3)))
        resize = partial(injection.resized, factor=factor)
        yield Fault("calibration", f"K x {factor:.2g}", resize, (("image", Aspect.CALIBRATION),))
    if "right" in names:
        yield Fault("swapped pair", "", injection.swapped_pair, (("right", Aspect.MOUNT),))
    yield from _axes(sensor, names, random)


def _mounts(sensor: str, random: np.random.Generator) -> Iterator[Fault]:
    """A planar scanner cannot see its own tilt, unless it is upside down."""
    for axis in range(3):
        degrees = _between(random, 5, 180) * random.choice((-1, 1))
        degrees = 180.0 if sensor == "scan" and axis < 2 else degrees
        yield Fault(
            "mount",
            f"{sensor} {degrees:+.0f}° about {'xyz'[axis]}",
            partial(injection.turned, name=sensor, axis=axis, degrees=degrees),
            ((sensor, Aspect.MOUNT),),
            math.radians(degrees),
            axis=axis,
        )


def _scales(name: str, random: np.random.Generator) -> Iterator[Fault]:
    causes = (name.removesuffix("_info"), Aspect.UNITS), (ODOMETRY, Aspect.UNITS)
    unit = math.degrees(1) if name == "imu" else 1000.0
    for factor in (_between(random, 1.1, 10) ** random.choice((-1, 1)), unit):
        scale = partial(injection.scaled, name=name, factor=factor)
        turns = ((ODOMETRY, Aspect.CALIBRATION),) if name == "imu" else ()
        yield Fault("scale", f"{name} x {factor:.3g}", scale, causes + turns, 1 / factor)


def _wheel_faults(
    sensor: str, scaled: str, start: int, random: np.random.Generator
) -> Iterator[Fault]:
    factor = _between(random, 1.1, 1000 if random.random() < 0.3 else 3) ** random.choice((-1, 1))
    causes = (scaled.removesuffix("_info"), Aspect.UNITS), (ODOMETRY, Aspect.UNITS)
    scale = partial(injection.wheels, lengths=factor)
    yield Fault("scale", f"wheels x {factor:.3g}", scale, causes, factor)
    during, passing = (start + _ONSET, start + _ONSET + _LASTING), ((ODOMETRY, Aspect.MOTION),)
    factor = _between(random, 1.7, 5)
    slip = partial(injection.wheels, lengths=factor, during=during)
    yield Fault("slip", f"x {factor:.2g}", slip, passing, onset=during[0])
    stall = partial(injection.wheels, lengths=0.0, turns=0.0, during=during)
    yield Fault("frozen", "wheels", stall, passing, onset=during[0])


def _axes(sensor: str, names: set[str], random: np.random.Generator) -> Iterator[Fault]:
    """A negated axis is a half turn about another, or else fits no mount at all."""
    causes = (sensor, Aspect.MOUNT), (sensor, Aspect.MOTION)
    if sensor != "imu":
        yield Fault("axes", "wheels backward", partial(injection.wheels, lengths=-1.0), causes)
        yield Fault("axes", "wheels turn back", partial(injection.wheels, turns=-1.0), causes)
    if sensor == "scan":
        yield Fault("axes", "clockwise scan", injection.mirrored_scan, causes)
    if "imu" in names:
        axes = str(random.choice(_AXES))
        swap = partial(injection.gyro_axes, matrix=axes_matrix(axes))
        blamed = ("imu", Aspect.MOUNT), ("imu", Aspect.CALIBRATION)
        yield Fault("axes", f"gyro {axes}", swap, blamed)


def _between(random: np.random.Generator, least: float, most: float) -> float:
    """Evenly in the logarithm, so that small faults are as many as large ones."""
    return math.exp(random.uniform(math.log(least), math.log(most)))
