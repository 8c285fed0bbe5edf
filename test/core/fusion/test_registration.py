from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.fusion import INFO, OPTICAL, K, Yard, at, block, driving

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Cloud, Image

BOX, WALL = block(2.3, 0, (0.6, 1.0, 1.2)), block(6.1, 0, (0.2, 13, 4))
BLANK = Image(at(0), INFO.frame, np.zeros((480, 640), np.uint8))


def xyz(cloud):
    return np.column_stack([cloud.points[axis] for axis in "xyz"]).astype(float)


def cloud_of(points):
    return Cloud(at(0), "lidar", np.rec.fromarrays(points.T.astype("f4"), names="x,y,z"))


@pytest.mark.parametrize(
    "camera", [(0, 0.3, 1.0), (0.1, 0, 0.6), (0, -0.15, 1.15), (-0.3, 0.2, 0.75)], ids=str
)
def test_a_wall_hidden_by_a_box_does_not_take_its_colour(camera):
    yard = Yard(lambda time: [BOX, WALL], camera_mount=Pose(camera) @ OPTICAL)
    fused = yard.step(0, image=yard.image(0))
    registration = fused.registration
    points = registration.points + fused.fixed_from_lidar.translation
    pinhole = registration.view.lens.pinhole
    wall = pinhole.contains(registration.view.pixels(registration.points), 1)
    wall &= (np.abs(points[:, 0] - 6) < 0.05) & (points[:, 2] > 0.02)
    hidden = yard.hits(camera, points - camera)[1] == 1
    coloured = np.isin(np.arange(len(points)), registration.visible.indices)
    assert (wall & hidden).sum() > 20
    assert coloured[wall & hidden].mean() < 0.01
    assert coloured[wall & ~hidden].mean() > 0.95

    cloud = registration.cloud()
    blue, green, red, _ = cloud.points["rgb"].copy().view(np.uint8).reshape(-1, 4).T
    assert (cloud.frame, set(green), set(red)) == ("lidar", {100}, {200})
    assert 10 not in blue[xyz(cloud)[:, 0] > 5.9]
    on_box = registration.depth().metres[registration.image.pixels[..., 0] == 10]
    assert np.nanmedian(on_box) == pytest.approx(2 - camera[0], abs=0.01)
    assert np.nanmax(on_box) < 3.5


def test_a_scanner_beside_the_camera_does_not_see_round_a_box():
    mounts = {"lidar_mount": Pose((0, 0, 0.3)), "camera_mount": Pose((0, 0.3, 0.7)) @ OPTICAL}
    yard = Yard(lambda time: [BOX, WALL], planar=True, **mounts)
    registration = yard.step(0, image=yard.image(0)).registration
    depth, thing = registration.depth().metres, registration.image.pixels[..., 0]
    assert np.isfinite(depth[thing == 20]).sum() > 70
    assert depth[(thing == 10) & np.isfinite(depth)] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("model", "terms"),
    [
        ("plumb_bob", [0, 0, 0, 0, 0]),
        ("plumb_bob", [-0.3, 0, 0.001, 0, 0]),
        ("rational_polynomial", [0.1, -0.2, 0, 0, 0, 0.3, 0, 0]),
        ("equidistant", [-0.25, 0, 0, 0]),
    ],
)
def test_no_point_from_outside_the_view_is_drawn(model, terms):
    directions = np.random.default_rng(0).normal(size=(40_000, 3))
    ball = 5 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    yard = Yard(list, lidar_mount=Pose(), camera_mount=OPTICAL)
    info = replace(INFO, model=model, d=np.array(terms, float))
    seen = yard.step(0, cloud_of(ball), image=BLANK, camera_info=info).registration.visible
    local = ball[seen.indices] @ OPTICAL.rotation_matrix
    assert len(local) > 2000
    assert (local[:, 2] > 0).all()

    def radii(points):
        project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
        pixels = project(points[None].copy(), np.zeros(3), np.zeros(3), K, info.d)[0].reshape(-1, 2)
        return pixels, np.linalg.norm(pixels - K[:2, 2], axis=1)

    pixels, radius = radii(local)
    assert np.abs(pixels - np.column_stack([seen.columns, seen.rows])).max() < 0.501
    # Past the fold-back, a point nearer to the axis would land further out.
    assert (radii(local * (0.98, 0.98, 1))[1] <= radius).all()


@pytest.mark.parametrize(("speed", "turn", "limit"), [(0, 0, 0.5), (2.0, 1.5, 2.0)])
def test_points_land_on_their_place_with_the_camera_50_ms_off(speed, turn, limit):
    yard = Yard(lambda time: [WALL], driving(speed, turn))
    sweep = yard.sweep(0)
    registration = yard.step(0, sweep, image=replace(BLANK, stamp=at(0.05))).registration
    seen = registration.visible
    true = [
        yard.camera(0.05).inverse() @ yard.path(float(time)) @ yard.lidar_mount
        for time in sweep.points["time"][seen.indices[::20]]
    ]
    local = [pose.apply(p) for pose, p in zip(true, xyz(sweep)[seen.indices[::20]], strict=True)]
    pixels = registration.view.lens.project(np.array(local))
    assert len(pixels) > 100
    assert np.abs(pixels - np.column_stack([seen.columns, seen.rows])[::20]).max() <= limit + 1e-3
    assert registration.depth().stamp == at(0.05)


@pytest.mark.parametrize(("point_time", "straight"), [("auto", True), ("off", False)])
def test_a_wall_stays_straight_while_the_robot_turns(point_time, straight):
    yard = Yard(lambda time: [WALL], driving(1, 1.5), values={"point_time": point_time})
    fused = yard.step(0)
    off = np.abs(fused.obstacles[:, 0] + fused.fixed_from_lidar.translation[0] - 6)
    assert (np.percentile(off, 99) < 0.03) == straight


def test_rectified_images_use_p_and_r():
    r = Pose.from_rpy((0, 0, 0), (0.02, 0.05, 0)).rotation_matrix
    p = np.array([[380, 0, 300, 0], [0, 380, 250, 0], [0, 0, 1.0, 0]])
    info = replace(INFO, d=np.array([-0.2, 0, 0, 0, 0]), r=r, p=p)
    yard = Yard(list, lidar_mount=Pose(), camera_mount=OPTICAL)
    yard.pipeline.connect("image", "/left/image_rect")
    point = np.array([[4, 1, 0.5]])
    depth = yard.step(0, cloud_of(point), image=BLANK, camera_info=info).registration.depth()
    u, v, z = p[:, :3] @ r @ (-1, -0.5, 4)
    assert depth.metres[round(v / z), round(u / z)] == pytest.approx(z)
