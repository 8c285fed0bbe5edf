"""Short simulated IMU recordings, and the attitude filter behind its real pipeline."""

from dataclasses import replace
from functools import cache

import numpy as np

from tracking_nodes.benchmarks.attitude.metrics import errors
from tracking_nodes.core.attitude.attitude import Attitude
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import vector_of
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Imu, Odometry
from tracking_nodes.sources.simulator import imu

START = 1000 * SECOND
MOUNT = Pose.from_rpy((0.1, 0, 0.2), (3.0, 0.3, 1.0))
EDGE = Edge("base_link", imu.FRAME, MOUNT)


def seconds(stamp):
    return (stamp - START) / SECOND


def weaving(time):
    """Never still, and never far from where it began."""
    return Pose.from_rpy((0.1 * np.sin(2 * time), 0, 0), (0, 0, np.sin(time)))


@cache
def felt(path, length, rate=50):
    random = np.random.default_rng(0)
    stamps = range(START, START + length * SECOND, SECOND // rate)
    return [imu.sample(lambda at: path(seconds(at)) @ MOUNT, at, rate, random) for at in stamps]


def seen(path, length, odom_from_scene=None):
    """True odometry at 10 Hz, between the IMU's stamps."""
    poses = []
    for stamp in range(START + 7_000_000, START + length * SECOND, SECOND // 10):
        now = path(seconds(stamp))
        step = now.inverse() @ path(seconds(stamp) + 0.001)
        twist = 1000 * np.array([*step.translation, *vector_of(step)])
        pose, uncertainty = (odom_from_scene or Pose()) @ now, 1e-6 * np.eye(6)
        poses.append(Odometry(stamp, "odom", "base_link", pose, uncertainty, twist, uncertainty))
    return poses


def spoilt(readings, first, last, **fields):
    return [replace(r, **fields) if first <= seconds(r.stamp) < last else r for r in readings]


class Run:
    """Odometry arrives 0.2 s late."""

    def __init__(self, samples, poses=(), edge=EDGE, **values):
        self.pipeline, self.found, self.refusals = Pipeline(Attitude, values), [], []
        if edge:
            self.pipeline.capability.tree.add(edge)
        waiting = list(poses)
        for sample in samples:
            while waiting and waiting[0].stamp < sample.stamp - SECOND // 5:
                self.pipeline.add("odometry", waiting.pop(0))
            self.pipeline.add("imu", sample)
            steps = self.pipeline.steps(refused=self.refusals.append)
            self.found += [step.result.imu for step in steps]

    def errors(self, path, first=2):
        found: list[Imu] = [one for one in self.found if seconds(one.stamp) >= first]
        true = [(path(seconds(one.stamp)) @ MOUNT).rotation for one in found]
        return errors(np.array([one.orientation for one in found]), np.array(true))

    def sigmas(self, index=-1):
        return np.degrees(np.sqrt(self.found[index].orientation_covariance.diagonal()))

    def said(self):
        return "; ".join(one.text for one in self.pipeline.diagnostics())
