"""`replay` with nothing but a source, and the options that go with any nodes."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version

import cv2
import numpy as np
import pytest
from support.scenes import FIRST_BOX, camera_bag, frame, read_rows, write_bag

import tracking_nodes as tn
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud, PoseStamped
from tracking_nodes.storage.tum_file import write_tum

BOX = f"tracker.initial_box:={FIRST_BOX}"


def ran(folder):
    return list(json.loads((folder / "summary.json").read_text()))


@pytest.fixture(scope="module")
def two_scanners(tmp_path_factory):
    """Six seconds in the office, with the true poses on a topic and in a file."""
    folder, pairs = tmp_path_factory.mktemp("office"), []
    with tn.open_source("sim:office") as source:
        for topic, one in source:
            if one.stamp > source.start + 6 * SECOND:
                break
            pairs.append(("/front/scan" if topic == "/scan" else topic, one))
        truth = source.truth("base_link")
    scans = [one for topic, one in pairs if topic == "/front/scan"]
    pairs += [("/rear/scan", one) for one in scans[:5]]
    for stamp, matrix in zip(truth.stamps[: len(scans)].tolist(), truth.poses, strict=False):
        pairs.append(("/mocap", PoseStamped(stamp, "world", Pose.from_matrix(matrix))))
    write_tum(folder / "truth.tum", truth)
    return write_bag(folder / "bag", sorted(pairs, key=lambda pair: pair[1].stamp))


def test_it_runs_what_the_source_feeds_and_info_gives_the_same_line(cli, tmp_path, two_scanners):
    status, out, _ = cli("replay", two_scanners, "--out", "a", "--duration", "2")
    assert status == 0 and sorted(ran(tmp_path / "a")) == ["fusion", "laser_slam", "tf_tree"]
    assert "laser_slam on /front/scan" in out and "choose with -r scan:=TOPIC" in out

    lines = cli("info", two_scanners)[1].splitlines()
    assert any(line.split()[:3] == ["attitude", "no", "Imu"] for line in lines)
    (launch,) = (line.split() for line in lines if line.startswith("ros2 launch"))
    assert {"laser_slam:=true", "visual_odometry:=false", "scan:=/front/scan"} <= set(launch)
    (words,) = (shlex.split(line) for line in lines if line.startswith("tracking-nodes"))
    assert cli(*words[1:], "--out", "b", "--duration", "2")[0] == 0
    paths = [(tmp_path / name / "laser_trajectory.tum").read_text() for name in "ab"]
    stamps = [float(line.split()[0]) for line in paths[0].splitlines()]
    assert paths[0] == paths[1] and 1.7 < stamps[-1] - stamps[0] <= 2


@pytest.mark.parametrize("truth", ["/mocap", "truth.tum"])
def test_truth_is_a_topic_or_a_file(tmp_path, two_scanners, truth):
    truth = truth if truth[0] == "/" else two_scanners.parent / truth
    run = tn.replay(
        two_scanners, ["laser_slam"], out=tmp_path, remaps={"scan": "/front/scan"}, truth=truth
    )
    rows = run.outcome.sections["laser_slam"].tables["Against truth"]
    assert 0 < float(rows["ATE (m)"]) < 0.03 and 0 < float(rows["RPE over 1 s (m)"]) < 0.03


def test_truth_that_is_not_there_is_named(cli, two_scanners):
    status, _, error = cli("replay", two_scanners, "--truth", "/vicon")
    assert status == 1 and "neither a file nor a topic of poses" in error and "/mocap" in error


@pytest.mark.parametrize("axes", [(0, 0, 0), (-np.pi / 2, 0, -np.pi / 2)], ids=["same", "optical"])
def test_the_relative_error_is_that_of_a_second(axes):
    def circle(speed, turn, body):
        times = np.arange(50) / 10
        places = [(np.sin(turn * t), 1 - np.cos(turn * t), 0) for t in times]
        poses = [
            Pose.from_rpy(np.multiply(at, speed / turn), (0, 0, turn * t)) @ body
            for at, t in zip(places, times, strict=True)
        ]
        return Trajectory((times * SECOND).round().astype(int), np.array([p.matrix for p in poses]))

    truth = circle(1.0, 0.2, Pose.from_rpy((0, 0, 0), axes))
    assert compare(circle(1.1, 0.2, Pose()), truth).rpe() == pytest.approx((0.1, 0), abs=0.001)
    assert compare(circle(1.0, 0.21, Pose()), truth).rpe()[1] == pytest.approx(0.01, abs=0.001)


def test_a_parameter_asks_for_its_node_and_the_video_keeps_real_time(cli, tmp_path):
    bag = camera_bag(tmp_path / "bag")
    assert cli("replay", bag, "--out", "a", "--duration", "0.2")[0] == 0
    assert ran(tmp_path / "a") == ["motion_detector"]
    assert cli("replay", bag, "--out", "b", "-p", BOX, "--video")[0] == 0
    assert ran(tmp_path / "b") == ["tracker"] and len(read_rows(tmp_path / "b/target.csv")) == 30
    video = cv2.VideoCapture(str(tmp_path / "b/tracker.mp4"))
    seconds = video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx((frame(29).stamp - frame(0).stamp) / SECOND, abs=0.07)
    assert video.read()[1].shape[:2] == frame(0).pixels.shape[:2]


def test_a_source_that_feeds_no_node_gets_one_line(cli, tmp_path):
    pose = PoseStamped(SECOND, "map", Pose())
    bag = write_bag(tmp_path / "bag", [("/goal", pose), ("/goal", replace(pose, stamp=2 * SECOND))])
    status, _, error = cli("replay", bag)
    assert status == 1 and error.count("\n") == 1 and "only geometry_msgs/msg/PoseStamped" in error


def test_a_part_without_a_reading_is_named(cli, tmp_path):
    bag = write_bag(tmp_path / "bag", [("/image", frame(i)) for i in (0, 40)])
    status, _, error = cli("replay", bag, "--start", "0.5", "--duration", "1")
    assert status == 1 and "/image/compressed has no message from 0.50 to 1.50 s" in error


@pytest.mark.parametrize("node", ["lidar_odometry", "dense_map"])
def test_a_cloud_in_a_frame_of_the_world_is_refused(cli, tmp_path, node):
    points = np.ones(500, [(axis, np.float32) for axis in "xyz"])
    clouds = [("/points", Cloud(SECOND + i * SECOND // 10, "odom", points)) for i in range(3)]
    status, _, error = cli("replay", write_bag(tmp_path / "bag", clouds), "--nodes", node)
    assert status == 1 and "the points are in odom, not in their sensor's frame" in error


def test_the_shell_completes_options_and_the_version_shows(tmp_path):
    line, main = "tracking-nodes replay bag --du", [sys.executable, "-m", "tracking_nodes.cli.main"]
    asked = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    answer = tmp_path / "answer"
    subprocess.run(
        main, env=os.environ | asked | {"_ARGCOMPLETE_STDOUT_FILENAME": str(answer)}, check=True
    )
    assert answer.read_text().strip() == "--duration"
    said = subprocess.run([*main, "--version"], capture_output=True, text=True, check=True).stdout
    assert said == f"tracking-nodes {version('tracking_nodes')}\n"


def test_selecting_without_a_display_names_the_other_way(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    status, _, error = cli("replay", camera_bag(tmp_path / "bag", 2), "--select")
    assert status == 1 and "needs a display" in error and "initial_box" in error


def test_a_cloud_in_odom_is_no_lidar(cli, tmp_path):
    points = np.ones(9, [(axis, "f4") for axis in "xyz"])
    bag = write_bag(tmp_path / "bag", [("/projected", Cloud(SECOND, "odom", points))])
    lines = cli("info", bag)[1].splitlines()
    assert any(line.startswith("lidar_odometry") and "no LiDAR's own" in line for line in lines)
    assert not any("runs on" in line for line in lines)
