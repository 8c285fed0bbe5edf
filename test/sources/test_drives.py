from dataclasses import replace

import cv2
import numpy as np
import pytest

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import twins
from tracking_nodes.sources.simulator.drive import DRIVES, Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation

SMALL = Rig(size=(320, 240))


def at(simulation, topic, seconds=0.0):
    entry = next(simulation.read([topic], simulation.start + nanoseconds(seconds)))
    return entry.decode(entry.topic.kind)


def parked(x, y, heading=0.0):
    return lambda time: Pose.from_rpy((x, y, 0), (0, 0, heading))


def project(info, points):
    zero = np.zeros(3)
    opencv = cv2.fisheye if info.model == "equidistant" else cv2
    return opencv.projectPoints(points[:, None].copy(), zero, zero, info.k, info.d)[0][:, 0]


def flow_errors(simulation, rig, topic, seconds):
    """How far corners of the first image are found from where depth and truth put them."""
    first, second = at(simulation, "/image"), at(simulation, topic, seconds)
    before, after = (cv2.cvtColor(one.pixels, cv2.COLOR_BGR2GRAY) for one in (first, second))
    corners = cv2.goodFeaturesToTrack(before, 200, 0.02, 6)[:, 0]
    columns, rows = corners.astype(int).T
    points = rig.rays()[rows, columns] * at(simulation, "/depth").metres[rows, columns, None]
    known = np.isfinite(points[:, 2])
    corners, points = corners[known], points[known]
    info = at(simulation, "/camera_info")
    assert project(info, points) == pytest.approx(corners, abs=0.01)
    start, end = (simulation.true_pose(one.frame, one.stamp) for one in (first, second))
    expected = project(info, (end.inverse() @ start).apply(points))
    found = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(11, 11))[0]
    assert len(found) > 50
    return np.linalg.norm(found - expected, axis=1)


@pytest.mark.parametrize(
    "rig",
    [
        SMALL,
        replace(SMALL, distortion=(-0.28, 0.07, 0.001, -0.002), right_turn=(0.01, -0.02, 0.015)),
        replace(SMALL, model="equidistant", distortion=(-0.01, 0.02)),
        replace(SMALL, rate=30, mount=Pose.from_rpy((0, 0.1, 1.0), (0.1, 0.2, -0.3))),
    ],
    ids=["rectified", "unrectified", "fisheye", "own mount"],
)
def test_pictures_agree_with_calibration_depth_and_truth(rig):
    simulation = Simulation(Drive(seconds=0.2, rig=rig, movers=False))
    assert np.median(flow_errors(simulation, rig, "/right/image", 0)) < 0.15
    assert np.median(flow_errors(simulation, rig, "/image", 0.01)) < 0.15
    right = at(simulation, "/right/camera_info")
    assert -right.p[0, 3] / right.p[0, 0] == pytest.approx(0 if any(rig.right_turn) else 0.12)
    assert simulation.topics["/image"].count == rig.rate // 5 + 1


def test_a_lens_that_cannot_be_drawn_is_refused():
    with pytest.raises(ParameterError, match="plumb_bob"):
        Rig(model="rational_polynomial")
    with pytest.raises(ParameterError, match="weaker"):
        Rig(size=(32, 24), distortion=(-0.6,)).rays()


def test_the_image_follows_all_that_goes_with_it():
    simulation = Simulation(seconds=0)
    topics = [entry.topic.name for entry in simulation.read(simulation.topics)]
    assert topics[-3:] == ["/image", "/scan", "/points"]
    assert len(topics) == 10


def test_walkers_hide_what_is_behind_them():
    drive = Drive(parked(0, -2.5), 0, replace(SMALL, mount=Pose((0, 0, 1.1))), movers=False)
    assert at(Simulation(drive), "/depth").metres[120, 160] > 4
    crowded = Simulation(replace(drive, walkers=(parked(1.5, -2.5),)))
    assert at(crowded, "/depth").metres[120, 160] == pytest.approx(1.37, abs=0.03)


def test_wheels_follow_a_right_turn():
    simulation = Simulation(Drive(lambda time: Pose.from_rpy((0, -2.5, 0), (0, 0, -time)), 1))
    (edge,) = at(simulation, "/tf", 1).edges
    assert edge.parent_from_child.distance(Pose.from_rpy((0, 0, 0), (0, 0, -1)))[1] < 0.05


def test_truth_is_known_for_every_mounted_frame_past_one_lap():
    simulation = Simulation(seconds=30)
    base = simulation.truth("base_footprint")
    assert base.stamps.tolist() == [entry.time for entry in simulation.read(["/image"])]
    assert base.stamps[-1] == simulation.start + 30 * SECOND
    laser = simulation.truth("laser")
    assert (matrices.inverse(base.poses) @ laser.poses)[-1, :3, 3] == pytest.approx((0.05, 0, 0.25))
    assert simulation.truth("odom") is None


@pytest.mark.parametrize(("name", "length"), [("sim:ring", 110), ("sim:twins", 55)])
def test_long_drives_are_smooth_and_touch_nothing(name, length):
    simulation = open_source(name)
    poses = simulation.truth("base_footprint").poses
    steps = np.array([matrices.to_vector(one) for one in matrices.inverse(poses[:-1]) @ poses[1:]])
    assert steps[:, 0].sum() > length
    assert np.abs(steps[:, 1]).max() < 0.005
    assert np.abs(steps[:, 5]).max() < 0.1
    scans = list(simulation.read(["/scan"]))[::20]
    assert min(entry.decode(entry.topic.kind).ranges.min() for entry in scans) > 0.4


def test_the_twin_rooms_look_alike_but_not_the_same():
    def hop(time):
        return Pose.from_rpy((twins.APART * round(time), 1.5, 0), (0, 0, 1.4))

    simulation = Simulation(replace(DRIVES["sim:twins"], path=hop, rig=SMALL))
    first, second = (at(simulation, "/image", time).pixels for time in (0, 1))
    assert 0.003 < (cv2.absdiff(first, second).max(axis=2) > 25).mean() < 0.1


def test_the_ring_ends_ten_metres_past_its_start():
    places = open_source("sim:ring").truth("base_footprint").poses[:, :2, 3]
    assert places[-1] - places[0] == pytest.approx((10, 0), abs=0.8)
