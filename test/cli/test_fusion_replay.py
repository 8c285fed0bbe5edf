import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.data import real
from support.fusion import INFO, Yard, at, block
from support.scenes import read_rows, write_bag

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.tum_file import read_tum

DRIVE = "fusion/2011_09_26"


def figures(output, name):
    (line,) = (line for line in output.splitlines() if line.strip().startswith(name))
    return [float(number) for number in re.findall(r"\d+\.?\d*", line.split("  ", 1)[1])]


def test_the_benchmark_on_a_real_drive(cli):
    status, output, _ = cli("bench", "fusion", real("fusion"))
    assert status == 0
    assert figures(output, "Labelled boxes")[:2] == [285, 285]
    alone, both, on_lidar_odometry = figures(output, "Hold a track's centre")
    assert (alone > 90, both > 95, on_lidar_odometry > 90) == (True, True, True)
    assert max(figures(output, "Still objects in the image")) < 2
    assert max(figures(output, "Hold two")) < 10
    assert max(figures(output, "Centre error")) < 0.35
    assert max(figures(output, "Id switches")) <= 3
    assert figures(output, "Labelled tracks that are right")[0] > 90
    assert max(figures(output, "Speed of parked vehicles")) < 0.5
    # The last figure, a 95th percentile, holds the sweeps in which lidar_odometry's frame began.
    assert max(figures(output, "Velocity error of movers")[:-1]) < 0.7


def test_labels_reach_the_node_only_when_asked_for(cli, tmp_path):
    arguments = "replay", real(DRIVE), "--nodes", "fusion", "--start", "3.5"
    assert cli(*arguments, "--out", "alone")[0] == 0
    assert cli(*arguments, "--out", "both", "-r", "detections:=/labels/boxes")[0] == 0
    assert {row["label"] for row in read_rows(tmp_path / "alone/objects.csv")} == {""}
    assert {"Car", "Cyclist"} < {row["label"] for row in read_rows(tmp_path / "both/objects.csv")}
    report = (tmp_path / "both/report.html").read_text()
    assert "Overlay, " in report
    assert "From above, " in report


def test_odometry_never_gets_the_truth_that_it_is_scored_against(cli):
    status, output, _ = cli("replay", real(DRIVE), "--nodes", "visual_odometry", "--start", "3.3")
    assert status == 0
    assert "the odometry on /tf is left out" in output


def test_a_damaged_sweep_is_skipped_by_name(cli, tmp_path):
    shutil.copytree(real(DRIVE), tmp_path / "day", copy_function=shutil.copyfile)
    sweep = next((tmp_path / "day").glob("*/velodyne_points/data/0000000038.bin"))
    sweep.write_bytes(sweep.read_bytes()[:-3])
    status, output, _ = cli("replay", "day", "--nodes", "fusion", "--start", "3.5", "--out", "out")
    assert status == 0
    assert "0000000038.bin is cut short" in output
    assert json.loads((tmp_path / "out/summary.json").read_text())["fusion"]["dropped"] == 1


def test_people_walking_past_a_real_scanner(cli, tmp_path):
    bag = real("bags/ros1_people_walking")
    assert cli("replay", bag, "--nodes", "fusion", "--start", "80", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/objects.csv")
    speeds = np.array([np.hypot(float(row["vx"]), float(row["vy"])) for row in rows])
    walls = np.array([float(row["x"]) > 4.5 or float(row["y"]) > 4.5 for row in rows])
    assert np.percentile(speeds[walls], 98) < 0.3
    assert 0.6 < np.median(speeds[speeds > 0.3]) < 1.5


def yard_bag(folder, label="box", odometry_from=0):
    yard = Yard(lambda time: [block(4, 0)], planar=True)
    mounts = Edge("base", "laser", yard.lidar_mount), Edge("base", INFO.frame, yard.camera_mount)
    readings = [("/tf_static", Transforms(at(0), "", mounts))]
    readings.append(("/camera_info", replace(INFO, stamp=at(0), p=np.eye(3, 4))))
    for k in range(10):
        if k >= odometry_from:
            edge = Edge("odom", "base", Pose((100, 0, 0)), at(k / 10), static=False)
            readings.append(("/tf", Transforms(edge.stamp, "", (edge,))))
        readings.append(("/detections", yard.boxes(k / 10, {0: label})))
        readings.append(("/front/scan", yard.sweep(k / 10)))
    return write_bag(folder / "bag", readings)


def test_a_label_stays_text(cli, tmp_path):
    label = '=1+1,"<b>$\\frac$'
    assert cli("replay", yard_bag(tmp_path, label), "--nodes", "fusion", "--out", "out")[0] == 0
    assert read_rows(tmp_path / "out/objects.csv")[-1]["label"] == f"'{label}"
    assert "<b>$" not in (tmp_path / "out/report.html").read_text()


def test_the_file_keeps_to_one_frame(cli, tmp_path):
    bag = yard_bag(tmp_path, odometry_from=5)
    _, output, _ = cli("replay", bag, "--nodes", "fusion", "--out", "out")
    xs = [float(row["x"]) for row in read_rows(tmp_path / "out/objects.csv")]
    assert xs == pytest.approx([103.7] * 5, abs=0.1)
    assert "5 of 10 sweeps have no objects" in output


def test_one_camera_gets_its_scale_from_the_lidar(cli, tmp_path):
    simulation = Simulation(Drive(rig=Rig(size=(320, 240), rate=10)), seconds=5)
    entries = simulation.read(["/tf_static", "/camera_info", "/image", "/points"])
    bag = write_bag(tmp_path / "bag", [(e.topic.name, e.decode(e.topic.kind)) for e in entries])
    assert cli("replay", bag, "--nodes", "visual_odometry,fusion", "--out", "out")[0] == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["visual_odometry"]["scale"] == "lidar"
    assert summary["fusion"]["fixed_frame"] == "odom"
    path = read_tum(tmp_path / "out/odometry.tum")
    first, last = (simulation.true_pose("base_footprint", int(path.stamps[k])) for k in (0, -1))
    travelled = np.linalg.norm(path.poses[-1, :3, 3] - path.poses[0, :3, 3])
    assert travelled == pytest.approx(first.distance(last)[0], rel=0.02)


def test_a_source_without_a_lidar_or_a_folder_without_drives(cli, tmp_path):
    bag = write_bag(tmp_path / "bag", [("/image", Yard(lambda time: []).image(0))])
    status, _, error = cli("replay", bag, "--nodes", "fusion")
    assert (status, "no Cloud topic for points and no Scan topic for scan" in error) == (1, True)
    status, _, error = cli("bench", "fusion", bag)
    assert (status, "no Scan topic for scan" in error) == (1, True)
    status, _, error = cli("bench", "fusion", tmp_path)
    assert (status, "no drive with labels.txt" in error) == (1, True)


def test_two_scanners_are_offered_as_a_choice(cli, tmp_path):
    scan = Yard(lambda time: [block(4, 0)], planar=True).sweep(0)
    bag = write_bag(tmp_path / "bag", [("/front/scan", scan), ("/rear/scan", scan)])
    status, _, error = cli("replay", bag, "--nodes", "fusion")
    assert status == 1
    assert "2 topics fit scan: /front/scan, /rear/scan; choose with -r scan:=TOPIC" in error
