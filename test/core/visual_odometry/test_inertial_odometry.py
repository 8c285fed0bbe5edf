"""Odometry with an IMU: metres from one camera, a level `odom`, blackouts and faulty IMUs."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.slam import SMALL, Trip, ahead, altered, covered, drive, film, seconds

import tracking_nodes as tn
from tracking_nodes.benchmarks.slam import inertial_tables
from tracking_nodes.benchmarks.slam.inertial import INPUTS, MOUNTS, InertialTrial
from tracking_nodes.benchmarks.slam.inertial_drives import hand_held
from tracking_nodes.benchmarks.slam.inertial_faults import FAULTS, turned
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.visual_odometry.keyframe import decode
from tracking_nodes.sources.simulator import imu, robot, room
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.truth import mounted

IMU = "/imu/data_raw"


HAND = drive(hand_held, 6)


def error(poses, with_scale=False):
    stamps, found = [one.stamp for one in poses], [one.pose.matrix for one in poses]
    truth = Simulation(HAND).truth(poses[0].child)
    return compare(Trajectory(np.array(stamps), np.array(found)), truth, with_scale)


def tilt(pose):
    true = HAND.path(seconds(pose.stamp)).rotation_matrix
    return math.degrees(math.acos(min(true[2] @ pose.pose.rotation_matrix[2], 1)))


def until(pairs, last):
    return [pair for pair in pairs if seconds(pair[1].stamp) <= last]


def metric(trip):
    return [one for one in trip.poses if one.frame == "odom"]


def test_one_camera_gives_metres_in_a_level_frame_and_the_time_offset():
    trip = Trip().play(altered(until(film(HAND, "imu"), 4.5), IMU, FAULTS["30 ms late"]))
    poses, figures = metric(trip), trip.odometry.figures()
    assert (figures["scale"], figures["imu"], figures["level"]) == ("imu", "used", True)
    assert len(poses) >= 5 and error(poses, with_scale=True).scale == pytest.approx(1, abs=0.03)
    assert max(map(tilt, poses)) < 1
    assert figures["imu_offset_ms"] == pytest.approx(30, abs=3)


def test_a_constant_speed_gives_no_scale():
    trip = Trip().play(film(drive(ahead, 5), "imu"))
    assert trip.poses and not metric(trip)
    assert "once the robot has changed its speed" in trip.said()


def test_a_blackout_is_bridged_with_a_growing_covariance_and_no_jump():
    trip = Trip().play(altered(until(film(HAND, "rgbd", "imu"), 3), "/image", covered, 1.5, 2.5))
    bridged = [one.odometry for one in trip.estimates if one.state.value == "inertial"]
    assert (len(trip.poses), len(bridged)) == (31, 10)
    sigmas = [one.twist_covariance[0, 0] ** 0.5 for one in bridged]
    assert sorted(sigmas) == sigmas and sigmas[-1] > 2 * sigmas[0]
    assert bridged[-1].pose_covariance[:3, :3].trace() > bridged[0].pose_covariance[:3, :3].trace()
    found = error(trip.poses)
    assert found.ate < 0.01 and np.abs(np.diff(found.aligned - found.true, axis=0)).max() < 0.02


@pytest.mark.parametrize("kind", ["rgbd", "mono"])
def test_a_bridge_leads_into_a_new_map(kind):
    """Nothing of the old map is found in the negatives that follow the blackout."""
    pairs = altered(film(HAND, kind, "imu"), "/image", lambda it: replace(it, pixels=~it.pixels), 4)
    trip = Trip().play(altered(pairs, "/image", covered, 3.1, 4.1))
    assert [decode(k.data) for one in trip.estimates for k in one.keyframes][-1][0].segment == 1
    poses = metric(trip)
    assert trip.poses[-len(poses) :] == poses and trip.estimates[-1].state.value == "tracking"
    assert np.diff([one.stamp for one in poses]).max() < 1.1e8
    assert error(poses).ate < 0.03 and tilt(poses[-1]) < 1


def test_a_long_blackout_ends_in_lost_and_odom_is_levelled_again():
    trip = Trip().play(altered(film(HAND, "rgbd", "imu"), "/image", covered, 1.2, 5))
    assert trip.estimates[48].state.value == "lost" and not trip.estimates[48].odometry
    assert tilt(trip.poses[-1]) < 2


@pytest.fixture(scope="module")
def alone():
    return error(Trip().play(until(film(HAND, "rgbd"), 2.5)).poses).ate


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ("in g", "used"),
        ("in bursts", "used"),
        ("with gaps", "used"),
        ("in degrees", "unused"),
        ("all zeros", "unused"),
        ("turned 20°", "refuted"),
    ],
)
def test_a_faulty_imu_does_no_harm_and_is_named(alone, fault, state):
    pairs = altered(until(film(HAND, "rgbd", "imu"), 2.5), IMU, FAULTS[fault], -1)
    trip = Trip().play([pair for pair in pairs if pair[1]])
    assert len(trip.poses) == 26 and error(trip.poses).ate < alone + 0.002
    assert trip.odometry.figures()["imu"] == state
    assert ("IMU" in trip.said()) == (state != "used")


@pytest.mark.parametrize("mount", [(0, 10, 0), (-25, 0, 0), (30, 40, 0)], ids=str)
def test_a_wrong_mount_leaves_a_robot_on_a_floor_as_it_is_without_an_imu(mount):
    lap = drive(room.path, 2)
    aided = Trip().play(altered(film(lap, "rgbd", "imu"), IMU, turned(*mount), -1))
    for ours, alone in zip(aided.poses, Trip().play(film(lap, "rgbd")).poses, strict=True):
        assert max(ours.pose.distance(alone.pose)) < 0.002


def test_a_base_that_stands_leaning_is_levelled_once_it_has_turned():
    def lifted(time):
        moving = max(time - 1.5, 0)
        sway = 0.2 * (1 - math.cos(3 * moving))
        return room.path(0) @ Pose.from_rpy((0, 0, 0.5), (0, 0.3, sway))

    one = drive(lifted, 3.5)
    trip = Trip().play(film(one, "rgbd", "imu"))
    true = one.path(3.5).rotation_matrix
    assert trip.poses[10].pose.rotation_matrix[2, 2] > math.cos(0.01)
    assert true[2] @ trip.poses[-1].pose.rotation_matrix[2] > math.cos(math.radians(1))
    assert trip.odometry.figures()["level"]


def test_the_first_pose_waits_for_an_imu_that_begins_a_little_later():
    pairs = until(film(HAND, "rgbd", "imu"), 0.3)
    trip = Trip().play([(t, one) for t, one in pairs if t != IMU or seconds(one.stamp) > 0.03])
    assert len(trip.poses) == 4 and tilt(trip.poses[0]) < 6


def test_at_the_imus_rate_poses_are_in_order_though_images_come_late():
    pairs = until(film(HAND, "rgbd", "imu"), 2)
    pairs.sort(key=lambda pair: pair[1].stamp + 4e7 * (pair[0] in ("/image", "/depth")))
    sent = [one.sent for one in Trip({"imu_rate": True}).play(pairs).estimates if one.sent]
    steady = [one for one in sent if seconds(one.stamp) >= 1]
    assert np.diff([one.stamp for one in sent]).min() > 0 and len(steady) == 101
    moved = HAND.path(1).inverse() @ HAND.path(1.55)
    assert max(moved.distance(steady[0].pose.inverse() @ steady[55].pose)) < 0.01


def test_a_live_node_that_is_behind_gives_one_pose_for_the_samples_that_wait():
    pairs = until(film(HAND, "rgbd", "imu"), 1.1)
    trial = InertialTrial("rgbd", imu_rate=True)
    for topic, reading in until(pairs, 1):
        if topic in (*INPUTS, MOUNTS):
            trial.add(topic, reading)
    waiting = [one for topic, one in pairs if topic == IMU and seconds(one.stamp) > 1]
    for sample in waiting:
        trial.pipeline.add("imu", sample)
    (step,) = trial.pipeline.steps(newest_only=True)
    assert len(waiting) == 10 and step.result.sent.stamp == waiting[-1].stamp


def test_a_map_that_gets_its_scale_late_is_kept_and_put_into_metres():
    pairs = [(t, one) for t, one in film(HAND, "imu") if t != IMU or seconds(one.stamp) > 3]
    trip = Trip(closure={}).play(pairs)
    global_map = trip.closure.global_map
    assert global_map.metric and seconds(global_map.keyframes[0].stamp) == 0
    assert compare(global_map.path(), Simulation(HAND).truth(robot.BASE)).ate < 0.05
    assert max(trip.located[-1].map_from_base.distance(trip.poses[-1].pose)) < 0.05


def test_python_takes_rows_of_numbers_and_propagates():
    mount, imu_mount = (
        mounted(SMALL.mounts, robot.BASE, frame).matrix for frame in (robot.OPTICAL, imu.FRAME)
    )
    camera = tn.Camera(*SMALL.pinhole[:4], size=SMALL.size)
    odometry = tn.VisualOdometry(camera, mount=mount, imu_mount=imu_mount, imu_rate=True)
    rows, depth = [], None
    for topic, one in until(film(HAND, "rgbd", "imu"), 1.05):
        if topic == IMU:
            rows.append((seconds(one.stamp), *one.rate, *one.acceleration))
        elif topic == "/depth":
            depth = one.metres
        elif topic == "/image":
            last = odometry.update(one.pixels, depth=depth, imu=rows, stamp=seconds(one.stamp))
            rows = []
    onward = [odometry.propagate(row) for row in rows][-1]
    true = HAND.path(1).inverse() @ HAND.path(1.05)
    assert np.linalg.inv(last.pose) @ onward.pose == pytest.approx(true.matrix, abs=0.002)
    with pytest.raises(DataError, match="imu: it must be numbers as rows of seconds"):
        odometry.update(np.zeros((240, 320), np.uint8), imu=[[0, 1, 2]], stamp=2)
    with pytest.raises(ParameterError, match="imu_rate"):
        tn.VisualOdometry(camera).propagate(rows[0])


def test_the_benchmark_scores_each_trial_beside_the_camera_alone(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    inertial_tables.run({"short": drive(hand_held, 1.2)}, ["rgbd"], faults=False)
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if " rgbd " in line]
    assert [row[5:7] for row in rows] == [["100.0%", "100.0%"], ["100.0%", "46.2%"]]
