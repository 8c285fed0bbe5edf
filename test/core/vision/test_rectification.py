from dataclasses import replace

import cv2
import numpy as np
import pytest
from ruamel.yaml import YAML
from support.data import real

from tracking_nodes.core.arrays import to_8bit
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import Lens, same_calibration
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image
from tracking_nodes.core.vision.rectification import RectifiedRig

BARREL = (-0.28, 0.07, 0.001, -0.001)
BESIDE = Pose((0.1, 0.0, 0.0))
ASKEW = Pose.from_rpy((0.1, 0.004, -0.003), (0.02, -0.03, 0.015))
WALL = 2.0


def camera(f=200.0, size=(320, 240), d=(), model="plumb_bob", at=(0, 0, 0), cx=None):
    k = np.array([[f, 0, cx or size[0] / 2], [0, f, size[1] / 2], [0, 0, 1]])
    p = k @ np.column_stack([np.eye(3), np.negative(at)])
    return CameraInfo(0, "camera", *size, k, model, np.array(d, float), np.eye(3), p)


def wall(lens, left_from_lens):
    """The picture and the depth of a patterned wall in front of the left camera."""
    shape = lens.pinhole.height, lens.pinhole.width
    rays = lens.rays(np.indices(shape)[::-1].reshape(2, -1).T) @ left_from_lens.rotation_matrix.T
    depth = (WALL - left_from_lens.translation[2]) / rays[:, 2]
    x, y, _ = np.nan_to_num(rays * depth[:, None] + left_from_lens.translation).T
    pixels = np.rint(128 + 50 * np.sin(8 * x) + 50 * np.sin(8 * y)).astype(np.uint8)
    return Image(0, "camera", pixels.reshape(shape)), Depth(0, "camera", depth.reshape(shape))


def assert_ideal(rig, view, image, left_from_view):
    ideal = replace(camera(size=rig.pinhole[4:]), k=rig.pinhole.k)
    expected, depth = wall(Lens(ideal, False), left_from_view)
    picture = view(image)
    assert picture.dtype == np.uint8 and picture.flags.carray
    error = np.abs(picture.astype(int) - expected.pixels)
    assert error.mean() < 1 and error.max() < 12
    return depth.metres


def assert_pair(rig, left, right):
    assert rig.baseline == pytest.approx(0.1, rel=0.01)
    assert rig.pinhole.width > 270 and rig.pinhole.height > 200
    depth = assert_ideal(rig, rig.left, left[0], rig.camera_from_view)
    assert_ideal(rig, rig.right, right[0], rig.camera_from_view @ Pose((rig.baseline, 0, 0)))
    assert np.abs(rig.depth(left[1]) - depth).max() < 1e-3


def test_a_pinhole_image_is_only_copied():
    pixels = np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
    pixels.flags.writeable = False
    rig = RectifiedRig(camera(), False)
    view = rig.left(Image(0, "camera", pixels))
    assert (view == pixels).all() and view.flags.carray
    assert (rig.pinhole, rig.baseline, rig.notice) == ((200, 200, 160, 120, 320, 240), 0, "")
    assert rig.camera_from_view == Pose()
    assert (rig.left(Image(0, "camera", np.dstack([pixels] * 3))) == pixels).all()
    deep = pixels.astype(np.uint16) * 4
    assert (rig.left(Image(0, "camera", deep)) == to_8bit(deep)).all()


@pytest.mark.parametrize(
    ("info", "degrees"),
    [
        (camera(d=BARREL), 88),
        (camera(d=(0.2, 0.05)), 68),
        (camera(d=(-0.3,)), 66),
        (camera(110.0, (400, 400), (0.01, -0.005), "equidistant"), 110),
    ],
)
def test_a_distorted_camera_gives_a_full_ideal_view(info, degrees):
    rig = RectifiedRig(info, False)
    assert_ideal(rig, rig.left, wall(Lens(info, False), Pose())[0], Pose())
    assert 0.84 < rig.pinhole.fx / info.k[0, 0] <= 1
    across = 2 * np.degrees(np.arctan(rig.pinhole.width / 2 / rig.pinhole.fx))
    assert across == pytest.approx(degrees, abs=5)


@pytest.mark.parametrize("d", [(), (-0.1, 0.02)])
def test_a_large_image_is_reduced(d):
    info = camera(900.0, (1501, 121), d)
    rig = RectifiedRig(info, False)
    image, depth = wall(Lens(info, False), Pose())
    assert 700 < rig.pinhole.width <= 1300
    assert rig.depth(depth) == pytest.approx(assert_ideal(rig, rig.left, image, Pose()))


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_depth_of_any_scale_is_never_blended(scale):
    def edges(scale):
        metres = np.full((int(240 * scale), int(320 * scale)), 3, np.float32)
        metres[:, : int(100 * scale)], metres[: int(40 * scale)] = 1, np.nan
        return metres

    view = RectifiedRig(camera(), True).depth(Depth(0, "camera", edges(scale)))
    assert view.dtype == np.float32 and view.flags.carray
    np.testing.assert_array_equal(view, edges(1))


def test_sizes_that_disagree_are_refused():
    with pytest.raises(DataError, match=r"640x480.*320x240"):
        RectifiedRig(camera(), True).left(Image(0, "camera", np.zeros((480, 640), np.uint8)))
    with pytest.raises(DataError, match="registered"):
        RectifiedRig(camera(), True).depth(Depth(0, "camera", np.ones((180, 320), np.float32)))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (camera(), camera(at=(0.1, 0, 0))),
        (camera(at=(-0.06, 0, -0.003)), camera(at=(0.04, -0.002, -0.003))),
        (camera(), camera(at=(0.1, 0, 0), cx=171.5)),
    ],
)
@pytest.mark.parametrize("rectified", [False, True])
def test_a_rectified_pair_takes_its_baseline_from_p(left, right, rectified):
    rig = RectifiedRig(left, rectified, right)
    assert_pair(rig, wall(Lens(left, True), Pose()), wall(Lens(right, True), BESIDE))
    assert rig.notice == ""


@pytest.mark.parametrize("d", [BARREL, ()])
def test_an_unrectified_pair_is_aligned_by_tf(d):
    left, right = camera(d=d), camera(204.0, d=d, cx=166)
    rig = RectifiedRig(left, not d, right, ASKEW)
    assert_pair(rig, wall(Lens(left, False), Pose()), wall(Lens(right, False), ASKEW))


@pytest.mark.parametrize("rectified", [False, True])
@pytest.mark.parametrize("tf", [None, BESIDE])
def test_a_stereo_calibration_outranks_tf(rectified, tf):
    info, back = camera(d=BARREL), ASKEW.inverse()
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        *(info.k, info.d) * 2, (320, 240), back.rotation_matrix, back.matrix[:3, 3:].copy(), alpha=0
    )
    left, right = replace(info, r=r1, p=p1), replace(info, r=r2, p=p2)
    rig = RectifiedRig(left, rectified, right, tf)
    poses = Pose(), ASKEW
    if rectified:
        turned = Pose.from_matrix(np.column_stack([r1.T, np.zeros(3)]))
        poses = turned, turned @ Pose((rig.baseline, 0, 0))
    assert_pair(rig, wall(Lens(left, rectified), poses[0]), wall(Lens(right, rectified), poses[1]))


@pytest.mark.parametrize(
    ("left", "right", "shown"),
    [(0, 0, "is 0 m"), (0.1, 0.1, "is 0 m"), (0, -0.1, "-0.1"), (0, 100, "100 m"), (0, 5e-4, "05")],
)
def test_a_bad_baseline_falls_back_to_tf_or_is_shown(left, right, shown):
    infos = camera(at=(left, 0, 0)), True, camera(at=(right, 0, 0))
    rig = RectifiedRig(*infos, BESIDE)
    assert rig.baseline == pytest.approx(0.1) and shown in rig.notice and "TF" in rig.notice
    for tf in (None, Pose(), Pose((100.0, 0.0, 0.0))):
        with pytest.raises(DataError, match=shown):
            RectifiedRig(*infos, tf)


@pytest.mark.parametrize(
    ("at", "tf", "words"),
    [
        ((0.2, 0, 0), BESIDE, r"0\.2 m.*0\.1 m"),
        ((-0.1, 0, 0), None, "swapped"),
        ((0, 0, 0), BESIDE.inverse(), "swapped"),
        ((0, 0.1, 0), None, "vertical"),
        ((0, 0, 0), Pose((0.0, 0.1, 0.0)), "vertical"),
        ((0, 0, 0), Pose.from_rpy((0.1, 0, 0), (0, 3, 0)), "looking apart"),
        ((0, 0, 0), Pose.from_rpy((0.1, 0, 0), (0, 1.4, 0)), "almost no"),
    ],
)
def test_an_impossible_pair_is_named(at, tf, words):
    with pytest.raises(DataError, match=words):
        RectifiedRig(camera(), True, camera(at=at), tf)


def test_a_small_disagreement_with_tf_is_noticed():
    rig = RectifiedRig(camera(), True, camera(at=(0.11, 0, 0)), BESIDE)
    assert rig.baseline == pytest.approx(0.11) and "0.1 m in TF" in rig.notice


def test_only_the_stamp_is_ignored_in_comparing_calibrations():
    assert same_calibration(camera(), replace(camera(), stamp=5))
    others = camera(201.0), camera(d=BARREL), camera(at=(1, 0, 0)), camera(model="equidistant")
    assert not any(same_calibration(camera(), other) for other in others)


def euroc(name):
    folder = real("visual/euroc_v101_still/mav0") / name
    sensor = YAML(typ="safe").load((folder / "sensor.yaml").read_text().partition("\n")[2])
    fx, fy, cx, cy = sensor["intrinsics"]
    info = camera(size=sensor["resolution"], d=sensor["distortion_coefficients"])
    pixels = cv2.imread(str(min(folder.glob("data/*.png"))), cv2.IMREAD_GRAYSCALE)
    return (
        replace(info, k=np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])),
        Pose.from_matrix(np.reshape(sensor["T_BS"]["data"], (4, 4))),
        Image(0, name, pixels),
    )


def test_rows_of_a_real_raw_pair_are_aligned():
    (left, body_from_left, first), (right, body_from_right, second) = euroc("cam0"), euroc("cam1")
    rig = RectifiedRig(left, False, right, body_from_left.inverse() @ body_from_right)
    first, second = (cv2.equalizeHist(view) for view in (rig.left(first), rig.right(second)))
    corners = cv2.goodFeaturesToTrack(first, 400, 0.01, 10)
    there = cv2.calcOpticalFlowPyrLK(first, second, corners, None)[0]
    back = cv2.calcOpticalFlowPyrLK(second, first, there, None)[0]
    disparity = (corners - there)[np.linalg.norm(back - corners, axis=-1) < 0.1]
    assert rig.baseline == pytest.approx(0.110, abs=0.001) and rig.notice == ""
    assert len(disparity) > 100 and np.median(disparity[:, 0]) > 5
    assert np.median(np.abs(disparity[:, 1])) < 0.3
