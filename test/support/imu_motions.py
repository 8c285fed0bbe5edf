"""Minutes of simulated IMU readings, made at once from whole trajectories."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from support.inertial import START
from tracking_nodes.benchmarks.attitude.metrics import errors
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.sources.simulator import imu

RATE = 30
ON_ITS_SIDE = Rotation.from_euler("x", 90, degrees=True)


class Motion(NamedTuple):
    samples: list[Imu]
    truth: Rotation

    def misread(self, matrix, first=0, last=np.inf):
        """The samples, with their rates multiplied by `matrix` between those seconds."""
        return [
            replace(one, rate=np.dot(matrix, one.rate)) if first <= index / RATE < last else one
            for index, one in enumerate(self.samples)
        ]

    def errors(self, found):
        """Of those samples that were given an orientation."""
        sent = [index for index, one in enumerate(found) if one]
        return errors(np.array([found[i].orientation for i in sent]), self.truth[sent].as_quat())


def _felt(body, places, bias, vibration=0.0, mount=ON_ITS_SIDE):
    random, sensor = np.random.default_rng(0), body * mount
    places = places + body.apply([0.1, 0.05, 0.1])
    rates = (sensor[:-2].inv() * sensor[2:]).as_rotvec() * RATE / 2 + bias
    forces = sensor[1:-1].inv().apply(np.diff(places, 2, axis=0) * RATE**2 + [0, 0, 9.81])
    shake = np.broadcast_to(vibration, len(places))[1:-1, None]
    rates, forces = random.normal(rates, 0.001 + 0.02 * shake), random.normal(forces, 0.02 + shake)
    samples = [
        Imu(START + index * SECOND // RATE, imu.FRAME, rate, force)
        for index, (rate, force) in enumerate(zip(rates, forces, strict=True))
    ]
    return Motion(samples, sensor[1:-1])


def _turned(rates, roll=0.0):
    yaw = np.cumsum(rates) / RATE
    return yaw, Rotation.from_euler("ZYX", np.column_stack([yaw, 0 * yaw, roll + 0 * yaw]))


@cache
def drive(seconds, speed=1.0, turn=0.6, vibration=0.6, mount=ON_ITS_SIDE):
    """Straights and bends without a stop, leaning in the bends, and then 8 s of rest."""
    random, time = np.random.default_rng(1), np.arange(0, seconds + 8, 1 / RATE)
    leg, going = (time // 6).astype(int), gaussian_filter1d(1.0 * (time < seconds), 10)
    speeds = gaussian_filter1d(random.uniform(0.3, 1, 99)[leg], 20) * speed * going
    rates = gaussian_filter1d(random.choice([-0.6, 0, 0.1, 1], 99)[leg], 10) * turn * going
    yaw, body = _turned(rates, 0.008 * speeds * rates)
    steps = speeds[:, None] * np.column_stack([np.cos(yaw), np.sin(yaw), 0 * yaw]) / RATE
    return _felt(body, np.cumsum(steps, 0), (0.002, 0.001, -0.003), vibration * going, mount)


def turning_start(degrees_a_second, seconds=20):
    """A steady turn from the first sample on, and then 8 s of rest."""
    time = np.arange(0, seconds + 8, 1 / RATE)
    _, body = _turned(np.radians(degrees_a_second) * (time < seconds))
    return _felt(body, np.zeros(3), (0.003, -0.004, 0.002))


@cache
def tumble(seconds, pause=(0, 0)):
    """Wide turns about every axis, as by hand, which stop during `pause`."""
    time = np.arange(0, seconds, 1 / RATE)
    phase = np.cumsum(gaussian_filter1d(1.0 * ((time < pause[0]) | (time >= pause[1])), 10)) / RATE
    body = Rotation.from_euler("xyz", np.sin(phase[:, None] * [1.1, 0.8, 0.5]) * [1.6, 1.1, 1])
    return _felt(body, np.zeros(3), imu.BIAS)


def _wandering(random, count, seconds, size):
    """Three smooth random signals with an RMS of `size`."""
    signals = gaussian_filter1d(random.normal(size=(count, 3)), seconds * RATE, axis=0)
    return size * signals / signals.std()


def flight(seconds, bias, rest=0, seed=0, wobble=0.0):
    """A drone that leans into gentle accelerations, and then rests. `bias` has y up.

    `wobble` adds so many radians RMS of tilt that accelerates nothing, as in a hand.
    """
    random, time = np.random.default_rng(seed), np.arange(0, seconds + rest, 1 / RATE)
    going = gaussian_filter1d(1.0 * (time < seconds), 20)[:, None]
    velocity = _wandering(random, len(time), 1.2, 0.8) * going
    thrust = np.gradient(velocity, axis=0) * RATE + 0.2 * velocity
    _, body = _turned(_wandering(random, len(time), 2, 0.2)[:, 0] * going[:, 0])
    body = Rotation.from_rotvec(np.cross([0, 0, 1], thrust) / 9.81) * body
    body = body * Rotation.from_rotvec(_wandering(random, len(time), 0.5, wobble) * going)
    return _felt(body, np.cumsum(velocity, 0) / RATE, bias, 0.3 * going[:, 0])


def slalom(seconds, phase):
    """A car that weaves at 6 to 14 m/s, with a calibrated gyro. `phase` shifts its braking."""
    time = np.arange(0, seconds, 1 / RATE)
    speeds, rates = 10 + 4 * np.sin(0.3 * time + phase), 0.3 * np.sin(0.3 * time)
    yaw, body = _turned(rates, 0.005 * speeds * rates)
    steps = speeds[:, None] * np.column_stack([np.cos(yaw), np.sin(yaw), 0 * yaw]) / RATE
    return _felt(body, np.cumsum(steps, 0), np.zeros(3), 0.3)
