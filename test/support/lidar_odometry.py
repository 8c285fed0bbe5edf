"""Short drives with a small LiDAR, through a hall or a blank tunnel."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.lidar_odometry.odometry import LidarOdometry
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Cloud, Imu, Odometry, Transforms
from tracking_nodes.sources.simulator import imu, lidar, ring
from tracking_nodes.sources.simulator.shapes import BOX, Shape

START, PERIOD = 100 * SECOND, SECOND // 10
LIDAR = Edge("base_link", lidar.FRAME, Pose.from_rpy((0.2, 0, 1), (0, 0, 0.4)))
IMU = Edge("base_link", imu.FRAME, Pose.from_rpy((-0.1, 0.1, 0.5), (0, 0, math.pi / 2)))
TOPICS = {Cloud: "/points", Imu: imu.TOPIC, Odometry: "/vo/odom"}

_PATTERN = lidar.Spinning(16, -25, 20, 180)
_INPUTS = {Cloud: "points", Imu: "imu", Odometry: "camera_odom", Transforms: ""}


def _box(centre, size, yaw=0.0):
    return Shape(BOX, centre, size, 0, yaw=yaw)


def _tube(half_width):
    sides = [_box((0, side * half_width, 1.5), (300, 0.1, 3)) for side in (-1, 1)]
    return (*sides, *(_box((0, 0, z), (300, 2 * half_width, 0.1)) for z in (-0.05, 3)))


TUNNEL = _tube(2)
HALL = (
    *_tube(4),
    *(_box((x, 0, 1.5), (0.1, 8, 3)) for x in (-5, 12)),
    *(_box((x, y, 1), (1, 1.5, 2), x) for x, y in ((-2, 2), (3, -3), (7, 3))),
)


def weaving(time):
    """It is on its way at the start, and keeps changing its speed."""
    x = time + 0.3 * math.sin(1.5 * time)
    return Pose.from_rpy((x, 0.2 * (1 - math.cos(x)), 0), (0, 0, 0.2 * math.sin(x)))


def shaking(time):
    angles = 0.1 * math.sin(7 * time), 0.1 * math.sin(9 * time), 0.3 * math.sin(6 * time)
    return weaving(time) @ Pose.from_rpy((0, 0, 0), angles)


def carried(time):
    return ring.carried(time, weaving)


def true_pose(path, stamp):
    return path((stamp - START) / SECOND)


@cache
def sweeps(scene=HALL, path=weaving, count=25):
    random = np.random.default_rng(0)

    def pose(stamp):
        return true_pose(path, stamp) @ LIDAR.parent_from_child

    stamps = range(START, START + count * PERIOD, PERIOD)
    return tuple(lidar.sweep(list(scene), pose, stamp, random, _PATTERN) for stamp in stamps)


@cache
def samples(path=weaving, count=25):
    random = np.random.default_rng(1)

    def pose(stamp):
        return true_pose(path, stamp) @ IMU.parent_from_child

    stamps = range(START - PERIOD, START + (count + 1) * PERIOD, SECOND // 100)
    return tuple(imu.sample(pose, stamp, 100, random) for stamp in stamps)


def camera(count=25):
    stamps = range(START - 4 * PERIOD, START + count * PERIOD, PERIOD // 2)
    small, twist = 1e-6 * np.eye(6), np.ones(6)
    return [
        Odometry(at, "odom", "base_link", true_pose(weaving, at), small, twist, small)
        for at in stamps
    ]


def on_tf(poses):
    edges = (Edge(one.frame, one.child, one.pose, one.stamp, static=False) for one in poses)
    return [Transforms(edge.stamp, "", (edge,)) for edge in edges]


def emptied(clouds, indices):
    return [
        replace(one, points=one.points[:0]) if index in indices else one
        for index, one in enumerate(clouds)
    ]


def run(*streams, mounts=(LIDAR, IMU), arrival=lambda one: one.stamp, **values):
    """The pipeline and its results."""
    pipeline = Pipeline(LidarOdometry, values)
    steps = feed(pipeline, "", Transforms(0, "", mounts))
    readings = (one for stream in streams for one in stream)
    for one in sorted(readings, key=lambda one: (arrival(one), isinstance(one, Cloud))):
        steps += feed(pipeline, _INPUTS[type(one)], one)
    return pipeline, [step.result for step in (*steps, *pipeline.steps(final=True))]


def miss(results, path=weaving, first=0):
    """The largest error in metres of the poses from `first` on, relative to that one."""
    sent = [one.odometry for one in results[first:] if one.odometry]
    anchor = true_pose(path, sent[0].stamp) @ sent[0].pose.inverse()
    return max((anchor @ one.pose).distance(true_pose(path, one.stamp))[0] for one in sent)


def said(pipeline):
    return " | ".join(one.text for one in pipeline.diagnostics())
