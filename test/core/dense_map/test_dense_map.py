import math

import cv2
import numpy as np
import pytest
from support.dense import (
    CAMERA,
    CAMERA_MOUNT,
    CRATE,
    OPTICAL,
    ORANGE,
    ROOM,
    at,
    box,
    cell,
    depth,
    look,
    mapper,
    occupied,
    off_the_walls,
)

import tracking_nodes as tn
from tracking_nodes.core.dense_map.submaps import Submaps
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.range_view import RangeView, SensorModel
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Path
from tracking_nodes.core.vision.dense_stereo import SHRINK, stereo_depth
from tracking_nodes.sources.simulator.lidar import Spinning

SENSORS = pytest.mark.parametrize("sensor", ["depth", "points"])


def drive(dense, shapes, start=0.0, count=6, **more):
    for index in range(count):
        look(dense, shapes, at(0.03 * index), start + index / 3, **more)


@SENSORS
def test_walls_and_a_crate_are_occupied_and_the_floor_before_them_is_free(sensor):
    lintel, rug = box(2, -1, 2.1, 0.2, 1, 0.2), box(2, -1, 0.01, 1, 1, 0.02)
    drive(dense := mapper(), [*ROOM, CRATE, lintel, rug], sensor=sensor)
    grid = dense.grid()
    x, y, _ = occupied(grid)[off_the_walls(grid)].T
    assert len(x) >= 8 and np.hypot(x - 2.5, y - 0.6).max() < 0.35
    assert all(
        100 in (cell(grid, 3.97, y), cell(grid, 4.02, y)) for y in np.arange(-1.9, 0.4, 0.05)
    )
    assert [cell(grid, x, -0.4 * x) for x in (0.4, 2, 3.8, 4.3)] == [0, 0, 0, -1]
    assert cell(grid, 3.3, 0.8) == -1
    assert not dense.warnings


@SENSORS
def test_the_cloud_lies_on_the_surfaces_and_has_the_images_colour(sensor):
    drive(dense := mapper(), ROOM, sensor=sensor)
    points, colours = dense.cloud()
    assert np.abs(np.abs(points) - (4, 2, 0)).min(axis=1).max() < 0.03
    ahead = (points[:, 0] > 3.9) & (abs(points[:, 1]) < 1) & (points[:, 2] > 0.2)
    assert ahead.sum() > 500 and np.median(colours[ahead], axis=0).tolist() == [250, 120, 10]


@SENSORS
def test_a_passer_by_leaves_no_trail_even_where_last_seen(sensor):
    dense = mapper()
    for index in range(12):
        person = box(2.5, -1.5 + 0.25 * index, 0.85, 0.3, 0.3, 1.7)
        look(dense, [*ROOM, person][: 4 + (index > 1)], at(), index / 3, sensor=sensor)
    assert not off_the_walls(dense.grid()).any()


def test_a_crate_is_drawn_while_it_stands_and_cleared_when_it_has_gone():
    drive(dense := mapper(), ROOM)
    drive(dense, [*ROOM, CRATE], 2, count=18)
    assert off_the_walls(dense.grid()).sum() >= 8
    for index in range(12):
        look(dense, ROOM, at(yaw=math.pi), 8 + index)
    assert off_the_walls(dense.grid()).sum() >= 8
    drive(dense, ROOM, 20)
    dense.finish()
    assert not off_the_walls(dense.grid()).any()


def test_a_ramp_is_ground_and_a_root_frame_may_be_above_the_floor():
    ramp = box(3, 0, 0.05, 4, 4, 0.2, tilt=(0, -0.1))
    dense = tn.DenseMap(CAMERA, camera_mount=(Pose((0, 0, 0.2)) @ OPTICAL).matrix)
    for index in range(6):
        axle = at(-0.8) @ Pose((0, 0, 0.4))
        look(dense, [*ROOM, ramp], at(-0.8), index / 3, believed=axle)
    assert not off_the_walls(dense.grid()).any() and cell(dense.grid(), 3.5, 0) == 0


def test_submaps_follow_the_corrected_path():
    drift, dense = at(0.4, 0.1, 0.05), mapper()
    drive(dense, ROOM)
    for index in range(6):
        look(dense, ROOM, at(), 4 + index / 3, believed=drift)
    assert off_the_walls(dense.grid()).sum() > 50
    path = Path(0, "map", np.array([0, 5 * SECOND]), np.array([np.eye(4)] * 2))
    dense.set_transform("map", "odom", drift.inverse().matrix)
    look(dense, ROOM, at(), 6.1, believed=drift)
    look(dense, ROOM, at(), 6.2, believed=drift, path=path)
    assert not off_the_walls(dense.grid()).any()


def test_on_a_known_route_submaps_move_with_the_nearest_keyframe():
    dense, stamps = mapper(), np.array([-100 * SECOND])
    drive(dense, ROOM)
    for stamp, y in ((4, 0.0), (4.1, 1.0)):
        look(dense, ROOM, at(), stamp, path=Path(0, "map", stamps, at(y=y).matrix[None]))
    assert occupied(dense.grid())[:, 1].max() == pytest.approx(3, abs=0.06)


def test_a_path_without_metres_is_refused():
    dense = mapper(localise=True)
    for index in range(5):
        look(dense, ROOM, at(0.2 * index), index)
    path = Path(0, "map", np.arange(5) * SECOND, np.array([at(0.1 * i).matrix for i in range(5)]))
    with pytest.raises(tn.Error, match=r"its steps are 0\.5 times odometry's"):
        look(dense, ROOM, at(1), 5, path=path)


def test_memory_levels_off_where_the_robot_has_been():
    dense, sizes = mapper(), []
    for lap in range(8):
        drive(dense, [*ROOM, CRATE], 2 * lap)
        dense.finish()
        sizes.append((dense.figures["submaps"], dense.figures["voxels"]))
    assert sizes[-1][0] == 1 and sizes[-1][1] < 1.1 * sizes[0][1]


def test_a_hand_held_camera_that_first_sees_only_a_table_gives_a_level_grid():
    shapes = [*ROOM, box(1, 0, 0.7, 1.6, 1.6, 0.06)]
    over_table = Pose.from_rpy((0.6, 0, 1.3), (0.1, 1.2, 0)) @ OPTICAL
    stepped_back = Pose.from_rpy((-0.5, 0, 1.5), (0, 0.5, -0.4)) @ OPTICAL
    dense = tn.DenseMap(CAMERA)
    for index in range(14):
        camera = over_table if index < 4 else stepped_back
        pose = over_table.inverse() @ camera
        dense.update(depth=depth(shapes, camera), pose=pose.matrix, stamp=index / 3)
    grid, map_from_room = dense.grid(), over_table.inverse()
    up = (over_table @ grid.origin).rotation_matrix[:, 2]
    assert up == pytest.approx((0, 0, 1), abs=0.01) and dense.figures["hand_held"]
    places = map_from_room.apply(np.array([(0.8, 0, 0), (2.2, -1.6, 0)]))
    assert [cell(grid, *one) for one in places] == [100, 0]


def test_stereo_depth_of_a_wall_and_of_slanted_ground():
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(128, 120, (240, 400)), (0, 0), 1.5)
    rows, columns = np.mgrid[:240, :320].astype(np.float32)
    disparities = 10.3 + 0.3 * np.maximum(rows - 120, 0)
    left, right = (
        cv2.remap(texture, columns + shift, rows, cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
        for shift in (0, disparities)
    )
    found = 400 * 0.1 / stereo_depth(left, right, 400, 0.1)
    errors = abs(found - disparities[::SHRINK, ::SHRINK])
    assert np.percentile(errors[4:32, 12:-4], 95) < 0.15
    assert (errors[48:72, 25:-4] < 1).mean() > 0.9


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"depth": np.ones((120, 160))}, "TF has no odometry for 'camera'"),
        ({"depth": np.ones((50, 160)), "pose": np.eye(4)}, "not the shape of its calibration's"),
        ({"right": ORANGE, "image": ORANGE, "pose": np.eye(4)}, "stereo needs both calibrations"),
    ],
)
def test_what_cannot_be_mapped_is_named(given, words):
    with pytest.raises(tn.Error, match=words):
        tn.DenseMap(CAMERA, camera_mount=CAMERA_MOUNT.matrix, lidar_mount=np.eye(4)).update(**given)


def test_a_snapshot_does_not_change_while_mapping_goes_on():
    submaps, sweep = Submaps(0.05), Spinning().beams().reshape(-1, 3).astype(np.float32)

    def add(seconds, radius):
        points = radius * sweep
        view = RangeView.of(points, SensorModel.lidar(20.0), np.eye(4))
        surface = points, points[:, 2].copy(), np.zeros((len(points), 4), np.uint8)
        submaps.add(seconds * SECOND, view, np.eye(4), surface, np.zeros((3, 2)))

    add(0, 2)
    add(2, 2)
    held = submaps.snapshot()[0]
    before = held.voxels["score"].copy()
    add(3, 4)
    assert (held.voxels["score"] == before).all()
    assert submaps.closed[0].voxels["score"].mean() < before.mean() - 2
