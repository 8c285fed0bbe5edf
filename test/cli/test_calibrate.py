import math
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.chessboard import BRISK, DRIVE, film
from support.data import ROOT

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import CameraInfo, Image, Transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.truth import mounted
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.mounts import read_mounts, write_mount
from tracking_nodes.storage.yaml_file import write_yaml

RIG = DRIVE.rig
COMMAND = "calibrate", "lidar-camera", "--board", "8x6", "--square", "0.1"


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chessboard") / "bag"
    film(folder, BRISK, RIG, ["/scan"])
    return folder


def assert_near(pose, truth):
    metres, radians = pose.distance(truth)
    assert metres < 0.02
    assert math.degrees(radians) < 1


def test_corrects_one_mount_of_a_file(cli, bag, tmp_path):
    file = tmp_path / "mounts.yaml"
    text = (ROOT / "config/mounts.yaml").read_text().replace("[0.15, 0.0, 0.6]", "[1, 1, 1]")
    file.write_text(text)
    before = read_mounts(file)
    status, _, errors = cli(*COMMAND, bag)
    assert (status, file.read_text()) == (1, text)
    assert "--overwrite" in errors

    status, output, _ = cli(*COMMAND, bag, "--overwrite")
    assert status == 0
    for words in ("base_link -> camera_link", "Residual", "Standard deviation", "differs by"):
        assert words in output
    after = read_mounts(file)
    assert_near(after.pop(2).parent_from_child, RIG.mount)
    assert after == before[:2] + before[3:]
    assert "# The same for every camera" in file.read_text()


def test_rectified_images_a_calibration_file_and_no_tf(cli, bag, tmp_path):
    k, r = RIG.pinhole.k, Pose.from_rpy((0, 0, 0), (0, 0.05, 0)).rotation_matrix
    with closing(open_source(bag)) as source, closing(BagWriter(tmp_path / "raw", False)) as out:
        for entry in source.read(source.topics):
            reading = entry.decode(entry.topic.kind)
            if isinstance(reading, Image):
                turned = cv2.warpPerspective(reading.pixels, k @ r @ np.linalg.inv(k), RIG.size)
                out.write("/cam/image_rect", replace(reading, pixels=turned[..., 1]), entry.time)
            elif not isinstance(reading, CameraInfo | Transforms):
                out.write("/front", reading, entry.time)
    calibration = {
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": k.ravel().tolist(),
        "distortion_coefficients": [-0.3, 0.1, 0, 0, 0],
        "rectification_matrix": r.ravel().tolist(),
    }
    write_yaml(tmp_path / "camera.yaml", calibration)
    setting = "calibrate.camera_info.file:=camera.yaml"
    assert setting.replace("camera.yaml", "FILE") in cli(*COMMAND, "raw")[2]

    status, output, _ = cli(*COMMAND, "raw", "-p", setting, "--out", "new/mounts.yaml")
    assert status == 0
    assert "does not join" in output
    (edge,) = read_mounts(tmp_path / "new/mounts.yaml")
    assert str(edge) == "laser -> camera_optical_frame"
    laser, camera = (mounted(RIG.mounts, "base_link", frame) for frame in (edge.parent, edge.child))
    assert_near(edge.parent_from_child, laser.inverse() @ camera)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--square", "0.11"], "correct --square"),
        (["--square", "100"], "square must be from"),
        (["-p", "calibrate.min_hold:=2"], "too few poses"),
        (["-p", "calibrate.image.offset:=500"], "no sweep could be paired"),
        (["-r", "points:=/absent"], "is not in the source"),
        (["-r", "points:=/a", "-r", "scan:=/scan"], "one LiDAR"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(cli, bag, tmp_path, arguments, cause):
    status, _, errors = cli(*COMMAND, bag, *arguments)
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert not list(tmp_path.iterdir())


def test_says_when_the_board_is_not_the_one_named(cli, tmp_path):
    film(tmp_path / "bag", replace(BRISK, turns=BRISK.turns[:1]), RIG, ["/scan"])
    assert "no chessboard of 9x7" in cli(*COMMAND, "bag", "--board", "9x7")[2]


def test_another_kind_of_file_is_not_replaced(cli, tmp_path):
    (tmp_path / "mounts.yaml").write_text("notes: mine\n")
    assert "not a mounts file" in cli(*COMMAND, "sim:chessboard", "--overwrite")[2]
    assert (tmp_path / "mounts.yaml").read_text() == "notes: mine\n"


@pytest.mark.parametrize("pitch", [0.3, math.pi / 2, -math.pi / 2])
def test_written_mounts_read_back(tmp_path, pitch):
    pose = Pose.from_rpy((1, -2, 1e-5), (0.4, pitch, -2))
    for child in ("a", "1", "a"):
        write_mount(tmp_path / "mounts.yaml", Edge("base", child, pose))
    edges = read_mounts(tmp_path / "mounts.yaml")
    assert [edge.child for edge in edges] == ["a", "1"]
    assert max(edges[0].parent_from_child.distance(pose)) < 1e-6
