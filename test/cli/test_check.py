"""`check` names each fault, and what it prints cures it."""

import json
import math
import pickle
import re
import shlex
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from support.check_bags import bag_of, changed, scanner_drive, stretched, with_edges, wrong
from support.data import real
from support.slam import ahead, drive, film, planar

import tracking_nodes as tn
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Imu, Transforms
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.bag_writer import BagWriter

ODD = "<marquee>$\\frac$[b]\"'\x1b{{0}}"


def line_with(text, output):
    (line,) = (one for one in output.splitlines() if one.startswith(text))
    return line


def turned(degrees):
    error = Pose.from_rpy((0, 0, 0), (0, 0, math.radians(degrees)))
    return lambda edge: replace(edge, parent_from_child=edge.parent_from_child @ error)


def mount():
    return next(one for name, one in scanner_drive() if name == "/tf_static").edges[0]


def weaving(time):
    return planar(-1.5 + 0.5 * time, -2.5, 0.25 * math.sin(1.5 * time + 0.15 * time**2))


def test_a_sound_rig_is_good_and_leaves_no_files(cli, tmp_path):
    status, said, errors = cli("check", bag_of(tmp_path / "bag", scanner_drive()))
    assert (status, errors) == (0, "")
    assert said.endswith("13 good, 0 wrong, 0 not observable\n")
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]


def test_a_mount_is_cured_by_either_line(cli, tmp_path):
    bag = bag_of(tmp_path / "bag", with_edges(scanner_drive(), mount().child, turned(90)))
    status, said, _ = cli("check", bag)
    assert status == 1
    assert re.search(r"^/scan +mount +wrong", said, re.M)
    origin = ElementTree.fromstring(line_with("<origin", said))
    pose = Pose.from_rpy(*([float(it) for it in origin.get(key).split()] for key in ("xyz", "rpy")))
    metres, radians = pose.distance(mount().parent_from_child)
    assert metres < 1e-4 and radians < math.radians(1)
    (tmp_path / "mounts.yaml").write_text(f"mounts:\n{line_with('  - {', said)}\n")
    assert cli("check", bag, "--mounts", "mounts.yaml")[0] == 0


@pytest.mark.parametrize(
    ("factor", "delay", "aspect", "size"),
    [
        (1000, 0, "units", 0.001),
        (1 / 0.3048, 0, "units", 0.3048),
        (1, 0.6, "time offset", -0.6),
        (1, 5, "stamps", -5),
        (1, 1e9, "stamps", -1e9),
    ],
)
def test_a_parameter_cures_a_unit_or_a_clock(cli, tmp_path, factor, delay, aspect, size):
    pairs = changed(scanner_drive(), "/scan", stretched(factor))
    bag = bag_of(tmp_path / "bag", pairs, {"/scan": delay})
    (row,) = tn.check(bag).wrong
    assert (row.sensor, row.aspect) == ("/scan", aspect)
    assert row.size == pytest.approx(size, rel=0.02)
    assert cli("check", bag, *shlex.split(line_with("-p", cli("check", bag)[1])))[0] == 0


def test_each_of_two_scanners_is_judged_and_cured_alone(cli, tmp_path):
    rear = [("/rear", stretched(1000)(one)) for name, one in scanner_drive() if name == "/scan"]
    bag = bag_of(tmp_path / "bag", [*scanner_drive(), *rear])
    checked = tn.check(bag)
    assert wrong(checked) == {("/rear", "units")}
    assert ("/scan", "units", "good") in [row[:3] for row in checked]
    status, said, _ = cli("check", bag, *shlex.split(checked.wrong[0].pastes[0].text))
    assert (status, "/scan" in said) == (0, False)


@pytest.mark.parametrize("topic", ["/scan", "/tf"])
def test_zero_stamps_are_one_wrong_row_in_a_report(tmp_path, topic):
    with closing(BagWriter(tmp_path / "bag")) as bag:
        for name, one in scanner_drive():
            zero = replace(one, stamp=0)
            if isinstance(one, Transforms):
                zero = replace(zero, edges=tuple(replace(edge, stamp=0) for edge in one.edges))
            bag.write(name, zero if name == topic else one, one.stamp)
    (row,) = tn.check(tmp_path / "bag", out=tmp_path / "out").wrong
    assert row[:2] == ("odometry" if topic == "/tf" else topic, "stamps") and "zero" in row.text


def test_streams_of_nan_do_not_pass(tmp_path):
    blind = changed(scanner_drive(), "/scan", lambda it: replace(it, ranges=it.ranges * np.nan))
    assert wrong(tn.check(bag_of(tmp_path / "a", blind))) == {("/scan", "units")}
    nowhere = Pose((math.nan, 0, 0))
    lost = with_edges(
        scanner_drive(), "base_link", lambda it: replace(it, parent_from_child=nowhere)
    )
    assert wrong(tn.check(bag_of(tmp_path / "b", lost))) == {("odometry", "rate")}


def test_a_sensor_without_a_mount_is_wrong(tmp_path):
    pairs = changed(scanner_drive(), "/scan", lambda scan: replace(scan, frame="loose"))
    (row,) = tn.check(bag_of(tmp_path / "bag", pairs)).wrong
    assert row[:2] == ("/scan", "mount") and "loose" in row.text


def test_a_scanner_that_froze_for_a_while_is_wrong(tmp_path):
    scans = [one for name, one in scanner_drive() if name == "/scan"]
    first = scans[10]

    def freeze(scan):
        frozen = 0 < scan.stamp - first.stamp < 6 * SECOND
        return replace(first, stamp=scan.stamp) if frozen else scan

    (row,) = tn.check(bag_of(tmp_path / "bag", changed(scanner_drive(), "/scan", freeze))).wrong
    assert row[:2] == ("/scan", "motion") and "frozen" in row.text


def test_a_robot_that_stands_is_not_wrong_and_a_long_rest_is_skipped(tmp_path):
    pairs = scanner_drive()
    first = {topic: next(one for name, one in pairs if name == topic) for topic, _ in pairs}
    start, rest = first["/scan"].stamp, []
    for stamp in range(start - 100 * SECOND, start - SECOND // 4, SECOND // 4):
        edges = tuple(replace(edge, stamp=stamp) for edge in first["/tf"].edges)
        rest += [
            ("/tf", Transforms(stamp, "", edges)),
            ("/scan", replace(first["/scan"], stamp=stamp)),
        ]
    rest.append(("/tf_static", replace(first["/tf_static"], stamp=start - 101 * SECOND)))
    bag = bag_of(tmp_path / "bag", [*rest, *pairs])
    standing = {row[:2]: row for row in tn.check(bag, duration=5)}
    assert standing["/scan", "mount"].state == "not observable"
    assert "drive straight ahead" in standing["/scan", "mount"].text
    assert not any(row.wrong for row in standing.values())
    whole = tn.check(bag)
    assert re.search(r"from 9\d\.\d s in", whole.extent)
    assert ("/scan", "mount", "good") in [row[:3] for row in whole]


def test_a_minute_of_motion_is_enough(tmp_path):
    pairs = []
    for index in range(600):
        stamp = SECOND + index * SECOND // 4
        edge = Edge("odom", "base_link", Pose((index / 10, 0, 0)), stamp, static=False)
        imu = Imu(stamp, "base_link", np.zeros(3), np.array([0, 0, 9.8]))
        pairs += [("/tf", Transforms(stamp, "", (edge,))), ("/imu", imu)]
    assert 60 <= float(tn.check(bag_of(tmp_path / "bag", pairs)).extent.split()[0]) < 62


def test_a_calibration_of_another_size_is_cured_by_the_printed_file(cli, tmp_path):
    double = np.diag([2, 2, 1])
    pairs = film(drive(ahead, 1), "rgbd")
    pairs = changed(pairs, "/camera_info", lambda it: replace(it, k=double @ it.k, p=double @ it.p))
    status, said, _ = cli("check", bag := bag_of(tmp_path / "bag", pairs))
    text = re.search(r"^image_width.*?\n\n", said, re.M | re.S)[0]
    assert status == 1 and "data: [210.0, 0.0, 159." in text
    (tmp_path / "k.yaml").write_text(text)
    assert cli("check", bag, "-p", "visual_odometry.camera_info.file:=k.yaml")[0] == 0


def test_a_baseline_is_cured_by_the_printed_file(tmp_path):
    pairs = film(drive(weaving, 6), "stereo", "wheels")
    pairs = changed(pairs, "/right/camera_info", lambda it: replace(it, p=it.p * (1, 1, 1, 0.8)))
    (row,) = tn.check(bag := bag_of(tmp_path / "bag", pairs)).wrong
    assert row[:2] == ("/right/image", "units") and row.size == pytest.approx(1.25, rel=0.03)
    (file := tmp_path / "right.yaml").write_text(row.pastes[0].text)
    assert not tn.check(bag, {"visual_odometry.right_info.file": str(file)}).wrong


def test_a_cameras_offset_moves_its_depth_too(tmp_path):
    delays = dict.fromkeys(("/image", "/depth", "/camera_info"), 0.15)
    bag = bag_of(tmp_path / "bag", film(drive(weaving, 6), "rgbd", "wheels"), delays)
    (row,) = tn.check(bag).wrong
    assert row[:2] == ("/image", "time offset") and row.size == pytest.approx(-0.15, abs=0.01)
    assert not tn.check(bag, shlex.split(row.pastes[0].text)[1::2]).wrong


@pytest.mark.parametrize("delay", [0.04, 0.13, 30])
def test_depth_that_misses_its_image_gets_the_offset(tmp_path, delay):
    bag = bag_of(tmp_path / "bag", film(drive(ahead, 1), "rgbd"), {"/depth": delay})
    (row,) = tn.check(bag).wrong
    assert row[:2] == ("/depth", "stamps")
    assert row.pastes[0].text == f"-p visual_odometry.depth.offset:={-float(delay)}"
    assert not tn.check(bag, {"visual_odometry.depth.offset": -delay}).wrong


def test_a_gyro_in_degrees_is_cured_by_its_parameter(tmp_path):
    pairs = Simulation(drive(weaving, 6)).readings(["/tf_static", "/tf", "/imu/data_raw"])
    pairs = changed(pairs, "/imu/data_raw", lambda it: replace(it, rate=np.degrees(it.rate)))
    (row,) = tn.check(bag := bag_of(tmp_path / "bag", pairs)).wrong
    assert row.pastes[0].text == "-p attitude.gyro_scale:=0.0174533"
    assert not tn.check(bag, {"attitude.gyro_scale": 0.0174533}).wrong


@pytest.mark.parametrize(
    ("topic", "change", "row", "cause"),
    [
        ("/camera_info", None, ("/image", "calibration"), "no camera_info"),
        ("/camera_info", {"k": np.zeros((3, 3))}, ("/image", "calibration"), "uncalibrated"),
        ("/right/camera_info", None, ("/right/image", "calibration"), "no calibration"),
        ("/right/camera_info", 1000, ("/right/image", "calibration"), "120 m"),
    ],
)
def test_what_a_node_refuses_is_wrong(tmp_path, topic, change, row, cause):
    pairs = [one for one in film(drive(ahead, 1), "stereo") if one[0] != "/tf_static"]
    if change is None:
        pairs = [one for one in pairs if one[0] != topic]
    elif isinstance(change, dict):
        pairs = changed(pairs, topic, lambda it: replace(it, **change))
    else:
        pairs = changed(pairs, topic, lambda it: replace(it, p=it.p * (1, 1, 1, change)))
    (found,) = tn.check(bag_of(tmp_path / "bag", pairs)).wrong
    assert found[:2] == row and cause in found.text


def test_topics_are_grouped_into_cameras(tmp_path):
    names = {
        "/image": ["/a/image_raw", "/a/image_rect", "/b/left/image", "/debug", "/vo/image"],
        "/camera_info": ["/a/camera_info", "/b/left/camera_info"],
        "/depth": ["/a/depth"],
        "/right/image": ["/b/right/image"],
        "/right/camera_info": ["/b/right/camera_info"],
    }
    pairs = film(drive(ahead, 1), "rgbd", "stereo")
    checked = tn.check(
        bag_of(tmp_path / "bag", [(new, it) for old, it in pairs for new in names.get(old, [old])])
    )
    sensors = {"/a/image_raw", "/a/depth", "/b/left/image", "/b/right/image"}
    assert {row.sensor for row in checked} == sensors
    assert not checked.wrong
    assert ("/b/right/image", "mount", "good") in [row[:3] for row in checked]


def test_the_report_and_the_json_keep_names_as_text(cli, tmp_path):
    pairs = with_edges(
        scanner_drive(), mount().child, lambda it: replace(turned(180)(it), child=ODD)
    )
    pairs = changed(pairs, "/scan", lambda scan: replace(scan, frame=ODD))
    bag = bag_of(tmp_path / "bag", [(f"/{ODD}" if n == "/scan" else n, one) for n, one in pairs])
    status, said, errors = cli("check", bag, "--out", "out")
    assert (status, errors) == (1, "")
    assert "\x1b" not in said and "/<marquee>$\\frac$[b]" in said
    page = (tmp_path / "out/report.html").read_text()
    assert "<marquee" not in page and "&lt;origin xyz" in page and page.count("<img") == 2
    rows = json.loads((tmp_path / "out/summary.json").read_text())["rows"]
    (row,) = (one for one in rows if one["state"] == "wrong")
    assert (row["sensor"], row["aspect"]) == (f"/{ODD}", "mount")
    assert [one["kind"] for one in row["pastes"]] == ["urdf", "mounts"]
    assert "add --overwrite" in cli("check", bag, "--out", "out")[2]
    (tmp_path / "m.yaml").write_text(f"mounts:\n{line_with('  - {', said)}\n")
    assert cli("check", bag, "--mounts=m.yaml", "--out=out", "--overwrite")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["-r", "scan:=/none"], "that topic is not in the source; scan can read /scan"),
        (["-p", "laser_slam.scan.scal:=1"], "did you mean scan.scale"),
        (["--duration", "0"], "give one above 0"),
        (["--start", "999"], "lasts"),
        (["--mounts", "none.yaml"], "none.yaml"),
    ],
)
def test_an_error_is_one_line(cli, arguments, error):
    status, said, errors = cli("check", "sim:office", *arguments)
    assert (status, said, errors.count("\n")) == (1, "", 1) and error in errors


def test_a_source_without_sensors_has_nothing_to_check(cli, tmp_path):
    bag = bag_of(tmp_path / "bag", [one for one in scanner_drive() if one[0] != "/scan"])
    status, _, errors = cli("check", bag)
    assert (status, errors.count("\n")) == (1, 1) and "nothing to check" in errors


def test_an_early_end_still_gives_the_rows():
    checked = pickle.loads(pickle.dumps(tn.check("sim:office", progress=lambda share: share < 0.1)))
    assert checked.interrupted and not checked.wrong
    assert checked.rows[0][:4] == ("/scan", "rate", "good", "5.0 Hz")


@pytest.mark.parametrize(
    "name", ["bags/ros2_turtlebot4_rplidar", "bags/ros2_neato_2025_person", "bags/ros1_spot_raw"]
)
def test_real_robots_are_sound(name):
    assert tn.check(real(name)).wrong == []


def test_a_data_sets_true_poses_are_not_odometry():
    checked = tn.check(real("fusion/2011_09_26"), duration=1)
    assert {row.sensor for row in checked} == {"/points", "/image", "/imu/data_raw"}
