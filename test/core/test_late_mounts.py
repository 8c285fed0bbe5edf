"""Static TF can arrive seconds after the first readings. No map may stay in the sensor's frame."""

import math

import numpy as np
import pytest
from numpy.lib.recfunctions import unstructured_to_structured
from support import dense, lidar_odometry
from support.slam import BASE, Trip, drive, film, seconds

import tracking_nodes as tn
from tracking_nodes.core.geometry.body import LateMount
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.simulator import room


def height_and_tilt(poses):
    return np.abs(poses[:, 2, 3]).max(), np.arccos(poses[:, 2, 2].min().clip(max=1))


@pytest.mark.parametrize(("late", "kept"), [(1, 0), (4, 1)])
def test_a_cameras_map_starts_again_on_the_floor(late, kept):
    pairs = film(drive(room.path, late + 2), "rgbd")
    pairs.sort(key=lambda pair: late if pair[0] == "/tf_static" else seconds(pair[1].stamp))
    trip = Trip(closure={}).play(pairs)
    assert trip.poses[0].child != BASE == trip.poses[-1].child
    assert max(height_and_tilt(trip.closure.global_map.path().poses)) < 0.02
    assert max(trip.located[-1].map_from_base.distance(trip.poses[-1].pose)) < 1e-6
    assert len(trip.closure.discarded.maps) == kept


def test_a_lidars_odom_and_map_start_again_on_the_floor():
    mount, closure = lidar_odometry.LIDAR, Pipeline(LoopClosure, {})
    with tn.LidarOdometry() as odometry:
        for index, cloud in enumerate(lidar_odometry.sweeps()):
            if index == 10:
                odometry.set_transform(mount.parent, mount.child, mount.parent_from_child.matrix)
            update = odometry.update(cloud)
            for keyframe in update.keyframes:
                closure.add("lidar_keyframe", keyframe)
            closure.add("lidar_odometry", update.odometry)
            (step,) = closure.steps()
    assert update.odometry.child == mount.parent
    assert max(height_and_tilt(update.pose[None])) < 0.02
    assert max(step.result.map_from_base.distance(update.odometry.pose)) < 1e-6


def test_a_dense_map_forgets_what_an_unmounted_lidar_saw():
    mount = Pose.from_rpy((0, 0, 0.6), (math.pi, 0, 0))
    seen = unstructured_to_structured(dense.sweep(dense.ROOM, mount), names=("x", "y", "z"))
    with tn.DenseMap() as mapper:
        for index in range(12):
            if index == 6:
                mapper.set_transform("base_link", "lidar", mount.matrix)
            root, stamp = "lidar" if index < 6 else "base_link", 100 + index / 2
            mapper.set_transform("odom", root, np.eye(4), stamp)
            mapper.update(points=Cloud(round(stamp * SECOND), "lidar", seen))
        points, _ = mapper.cloud()
    assert np.abs(np.abs(points) - (4, 2, 0)).min(axis=1).max() < 0.03


def test_a_frame_with_two_parents_in_turn_counts_as_mounted_once():
    tree, late, seen = TransformTree(), LateMount(), []
    for parent, root in [("odom", "base_link"), ("base_footprint", "base_footprint")] * 3:
        tree.add(Edge(parent, "base_link", Pose()))
        seen.append(late.has_come(tree, "base_link", root))
    assert seen == [False, True, False, False, False, False]
