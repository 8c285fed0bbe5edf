"""Loop closure on a LiDAR's keyframes, in the simulated room."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.slam import BASE, SMALL, Trip, ahead, drive, film, seconds

import tracking_nodes as tn
from tracking_nodes.benchmarks.slam.metrics import false_loops
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.lidar_odometry.keyframes import decode, encode
from tracking_nodes.core.loop_closure.fixes import in_map
from tracking_nodes.core.loop_closure.loop_closure import LoopClosure
from tracking_nodes.core.loop_closure.map_arrays import to_arrays
from tracking_nodes.core.loop_closure.map_display import POINTS
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.sources.simulator import room, tunnel
from tracking_nodes.sources.simulator.lidar import Spinning
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.visual_map import read_map, write_map

RIG = replace(SMALL, lidar_pattern=Spinning(16, -20, 20, 360))
ABOUT = Pose.from_rpy((0.2, 0.3, 0), (0, 0, math.pi))
LAP = drive(lambda time: room.path(3 * (math.hypot(time, 1) - 1)), room.LAP / 3 + 2.5, RIG)
BACK = drive(lambda time: room.path(10 - time) @ ABOUT, 2.5, RIG)


@cache
def odometry_of(one):
    odometry, updates = tn.LidarOdometry(), []
    for entry in Simulation(one).read(["/tf_static", "/points"]):
        reading = entry.decode(entry.topic.kind)
        if entry.topic.name == "/points":
            updates.append(odometry.update(reading))
        else:
            odometry.add_transforms(reading)
    return updates


def drifted(updates, radians_a_second):
    """As if odometry kept turning left a little."""
    result, pose, last = [], updates[0].pose, updates[0].pose
    bias = Pose.from_rpy((0, 0, 0), (0, 0, radians_a_second / 10)).matrix
    for one in updates:
        pose, last = pose @ np.linalg.inv(last) @ one.pose @ bias, one.pose
        keyframes = tuple(
            replace(sent, data=encode(decode(sent.data)._replace(odom_from_base=pose)))
            for sent in one.keyframes
        )
        odometry = replace(one.odometry, pose=Pose.from_matrix(pose))
        result.append(replace(one, pose=pose, odometry=odometry, keyframes=keyframes))
    return result


def path_of(updates):
    stamps = np.array([one.odometry.stamp for one in updates])
    return Trajectory(stamps, np.array([one.pose for one in updates]))


def send(pipeline, update, prefix="lidar_"):
    for keyframe in update.keyframes:
        pipeline.add(f"{prefix}keyframe", keyframe)
    pipeline.add(f"{prefix}odometry", update.odometry)
    return [step.result for step in pipeline.steps()]


def mapped(updates):
    """The capability, and the final path."""
    pipeline = Pipeline(LoopClosure, {})
    fixes = [fix for one in updates for found in send(pipeline, one) for fix in found.fixes]
    pipeline.finish()
    return pipeline.capability, in_map(path_of(updates), fixes, pipeline.capability.global_map)


@pytest.fixture(scope="module")
def map_file(tmp_path_factory):
    write_map(path := tmp_path_factory.mktemp("map") / "room.npz", lap_map())
    return path


@cache
def lap_map():
    return mapped(odometry_of(LAP))[0].global_map


def test_a_loop_takes_drift_out():
    updates, truth = drifted(odometry_of(LAP), 0.003), Simulation(LAP).truth(BASE)
    closure, path = mapped(updates)
    assert len(path.stamps) == len(updates)
    assert compare(path, truth).ate < 0.5 * compare(path_of(updates), truth).ate
    assert closure.figures()["loops"] > 0
    assert not false_loops(closure.global_map.loops(), truth)
    assert 10_000 < len(closure.views()(POINTS).points) <= 50_000


def test_loops_leave_a_good_path_as_good():
    updates, truth = odometry_of(LAP), Simulation(LAP).truth(BASE)
    closure, path = mapped(updates)
    assert closure.figures()["loops"] > 0
    assert compare(path, truth).ate < compare(path_of(updates), truth).ate + 0.001


def test_a_saved_map_is_whole_and_is_recognised_from_the_opposite_direction(map_file):
    saved, made = to_arrays(read_map(map_file)), to_arrays(lap_map())
    assert all(saved[name].tobytes() == made[name].tobytes() for name in made)
    closure = tn.LoopClosure(map_file=str(map_file), localise=True)
    first, *_, last = map(closure.update, odometry_of(BACK))
    assert (first.state, last.state) == ("unlocated", "located")
    true = LAP.path(0).inverse() @ BACK.path(BACK.seconds)
    assert max(Pose.from_matrix(last.pose).distance(true)) < 0.05


def test_another_building_is_not_recognised(map_file):
    closure = tn.LoopClosure(map_file=str(map_file), localise=True)
    updates = odometry_of(drive(tunnel.path, 2.5, RIG, scene=tunnel.Tunnel))
    assert sum(len(one.keyframes) for one in updates) > 2
    assert {closure.update(one).state for one in updates} == {"unlocated"}


def test_a_new_map_follows_the_lidar_when_both_odometries_run():
    one, pipeline = drive(ahead, 1, RIG), Pipeline(LoopClosure, {})
    for camera, lidar in zip(
        Trip().play(film(one, "rgbd")).estimates, odometry_of(one), strict=True
    ):
        if not pipeline.capability.ignores("odometry"):
            send(pipeline, camera, "")
        found = send(pipeline, lidar)
    assert pipeline.capability.global_map.lidar
    assert seconds(found[-1].stamp) == 1
    assert found[-1].map_from_base.matrix == pytest.approx(lidar.pose)


def test_a_map_needs_the_sensor_that_made_it(map_file):
    pipeline = Pipeline(LoopClosure, {})
    pipeline.connect("odometry", "vo/odom")
    pipeline.capability.load(read_map(map_file))
    said = " ".join(one.text for one in pipeline.diagnostics() if one.level)
    assert "the map was made with a LiDAR, and nothing publishes lidar/odom" in said
    assert pipeline.capability.ignores("odometry")


def test_damaged_keyframes_and_surfels_are_refused(map_file, tmp_path):
    data = next(one.keyframes[0].data for one in odometry_of(BACK) if one.keyframes)
    for spoilt in (data[:-1], data[:50], data[:-18] + b"\xff" * 18):
        with pytest.raises(DataError, match="damaged"):
            decode(spoilt)
    with pytest.raises(DataError, match="version 7"):
        decode(b"\7" + data[1:])
    with np.load(map_file) as archive:
        np.savez(path := tmp_path / "cut.npz", **{**archive, "surfels": archive["surfels"][1:]})
    with pytest.raises(FileError, match="damaged"):
        read_map(path)
