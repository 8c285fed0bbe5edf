import bz2
import json
import re
import shutil
from itertools import islice

import numpy as np
import pytest
from support.data import real

from tracking_nodes.benchmarks.laser.localisation import LocalisationTrials
from tracking_nodes.benchmarks.laser.metrics import read_relations, relation_errors
from tracking_nodes.benchmarks.laser.recording import record
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.planar import to_matrices
from tracking_nodes.storage.occupancy_map import read_grid_file
from tracking_nodes.storage.tum_file import read_tum

FILES = ("laser_trajectory.tum", "map.pgm", "map.yaml")
NODE = "--nodes", "laser_slam"


def test_maps_the_same_twice_and_localises_in_that_map(cli, tmp_path):
    for out in "ab":
        status, said, _ = cli("replay", "sim:office", *NODE, "--out", out)
        assert status == 0
    for name in FILES:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    summary = json.loads((tmp_path / "a/summary.json").read_text())["laser_slam"]
    path = read_tum(tmp_path / "a" / FILES[0])
    assert (summary["frames"], summary["dropped"]) == (len(path.stamps), 0)
    assert summary["loops"] > 0
    assert float(re.search(r"ATE \(m\) +(\S+)", said)[1]) < 0.02
    assert "The map and the robot" in (tmp_path / "a/report.html").read_text()
    assert "occupancy map" in cli("info", "a/map.yaml")[1]

    again = "replay", "sim:office", *NODE, "-p", "laser_slam.map_file:=a/map.yaml"
    assert "start_pose" in cli(*again, "-p", "laser_slam.global_search:=false")[2]
    assert cli(*again, "--start", "44", "--out", "unguided")[0] == 0
    found = read_tum(tmp_path / "unguided" / FILES[0])
    assert found.poses[-1] == pytest.approx(path.poses[-1], abs=0.04)
    again += "-p", "laser_slam.start_pose:=0.3,0.2,-1.1", "--start", "44"
    assert "would replace" in cli(*again, "--out", "a", "--overwrite")[2]
    assert cli(*again, "--out", "c")[0] == 0
    found = read_tum(tmp_path / "c" / FILES[0])
    assert found.poses[-1] == pytest.approx(path.poses[-1], abs=0.04)


@pytest.mark.parametrize(
    ("bag", "scans", "most"),
    [
        ("ros2_turtlebot4_rplidar", 357, 0.085),
        ("ros2_neato_2025_person", 254, 0.06),
        ("ros1_zaki_scan_odom", 713, 0.08),
    ],
)
def test_real_robots_need_no_options(cli, tmp_path, bag, scans, most):
    assert cli("replay", real(f"bags/{bag}"), *NODE, "--out", "out")[0] == 0
    path, grid = read_tum(tmp_path / "out" / FILES[0]), read_grid_file(tmp_path / "out/map.yaml")
    assert len(path.stamps) == scans
    assert np.linalg.norm(np.diff(path.poses[:, :3, 3], axis=0), axis=1).max() < 0.2
    # Doubled or smeared walls take more cells for the same floor.
    assert 0.02 < (grid.cells == 100).sum() / (grid.cells == 0).sum() < most


def test_the_benchmark_on_the_start_of_a_real_log(cli, tmp_path):
    with bz2.open(real("laser/fr079.clf.bz2")) as log:
        (tmp_path / "part.clf").write_bytes(b"".join(islice(log, 1500)))
    shutil.copy(real("laser/fr079.relations"), tmp_path / "part.relations")
    status, said, _ = cli("bench", "laser", ".", "--parts", "graph,particles", "--out", "out")
    rows = re.findall(r"part +(\w+) +\d+ +(\d+) of 1685 +(\S+)", said)
    assert (status, [row[0] for row in rows]) == (0, ["graph", "particles"])
    assert all(int(count) > 50 and float(error) < 0.03 for _, count, error in rows)
    assert (tmp_path / "out/part/particles/map.pgm").is_file()
    assert "--overwrite" in cli("bench", "laser", ".", "--parts", "graph", "--out", "out")[2]


def test_the_trials_of_global_localisation():
    finding = LocalisationTrials(record("sim:office"), {}, seed=1)
    trials = [*finding.unguided(1, mapped=True), *finding.kidnapped(1)]
    assert [(one.right, one.wrong) for one in trials] == [(True, False)] * 2
    assert trials[1].noticed <= 3


def test_relation_errors_are_in_the_first_pose_s_frame(tmp_path):
    (tmp_path / "a").write_text("1 2 1 0 0 0 0 0\n2 1 -1 0.3 0 0 0 0.1\n1 9 0 0 0 0 0 0\n")
    poses = to_matrices(np.array([(5, 5, np.pi / 2), (5, 6, np.pi / 2)]))
    errors = relation_errors(
        Trajectory(np.array([10**9, 2 * 10**9]), poses), read_relations(tmp_path / "a")
    )
    assert np.array(errors) == pytest.approx(np.array([(0, 0.3), (0, 0.1)]))
