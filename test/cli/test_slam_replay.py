import json
import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.scenes import read_rows, write_bag

from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.drive import DRIVES, Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.tum_file import read_tum
from tracking_nodes.storage.visual_map import read_map

SLAM = ("--nodes", "loop_closure,visual_odometry")
FILES = ("odometry.tum", "trajectory.tum", "loops.csv")
LAP = Drive(seconds=room.LAP + 3, rig=Rig(size=(320, 240), rate=6), movers=False)
SHORT = replace(LAP, seconds=2, name="sim:short")


def readings(drive):
    for entry in Simulation(drive).read(["/tf_static", "/camera_info", "/depth", "/image"]):
        yield entry.topic.name, entry.decode(entry.topic.kind)


@pytest.fixture(scope="module")
def lap(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("slam") / "lap", readings(LAP))


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setitem(DRIVES, SHORT.name, SHORT)
    return SHORT.name


def test_a_lap_closes_a_loop_and_gives_the_same_twice(cli, lap, tmp_path):
    assert cli("replay", lap, *SLAM, "--out=a")[0] == cli("replay", lap, *SLAM, "--out=b")[0] == 0
    assert cli("replay", "a/bag", "--nodes=loop_closure", "--out=c")[0] == 0
    a, b, c = (tmp_path / name for name in "abc")
    for name in FILES:
        assert (a / name).read_bytes() == (b / name).read_bytes()

    summary = json.loads((a / "summary.json").read_text())
    path, truth = read_tum(a / "trajectory.tum"), Simulation(LAP).truth("base_footprint")
    assert len(path.stamps) == summary["visual_odometry"]["frames"] == len(truth.stamps)
    assert compare(path, truth).ate < 0.1
    assert compare(read_tum(c / "trajectory.tum"), path).ate < 0.01
    loops = [row for row in read_rows(a / "loops.csv") if row["kept"] == "1"]
    assert len(loops) == summary["loop_closure"]["loops"] > 0
    assert any(float(row["later"]) - float(row["earlier"]) > room.LAP / 2 for row in loops)
    for row in loops:
        earlier, later = (
            truth.poses[np.abs(truth.stamps / 1e9 - float(row[end])).argmin()]
            for end in ("earlier", "later")
        )
        measured = [float(row[axis]) for axis in "xyz"]
        assert measured == pytest.approx((np.linalg.inv(earlier) @ later)[:3, 3], abs=0.1)

    with closing(open_source(a / "bag")) as bag:
        counts = {name: topic.count for name, topic in bag.topics.items()}
    assert counts["/vo/odom"] == len(path.stamps) > 2 * counts["/vo/image/compressed"]
    assert counts["/vo/keyframe"] >= summary["loop_closure"]["places"]
    assert 1 < counts["/slam/path"] == counts["/slam/points"] == counts["/slam/graph"] < 10
    described = cli("info", a / "visual_map.npz")[1]
    assert int(re.search(r"Places +(\d+)", described)[1]) == summary["loop_closure"]["places"]


def test_a_loaded_map_is_never_replaced(cli, short, tmp_path):
    status, out, _ = cli("replay", short, *SLAM, "--out=a")
    assert status == 0
    assert [float(ate) < 0.05 for ate in re.findall(r"ATE \(m\) +(\S+)", out)] == [True, True]
    saved = (tmp_path / "a/visual_map.npz").read_bytes()
    again = ("replay", short, *SLAM, "-p", "loop_closure.map_file:=a/visual_map.npz")

    status, _, errors = cli(*again, "--out=a", "--overwrite")
    assert status == 1
    assert "would replace a file that loop_closure reads" in errors
    for folder in ("a", "b"):
        assert (
            cli(*again, "-p", "loop_closure.localise:=true", "--out", folder, "--overwrite")[0] == 0
        )
        assert json.loads((tmp_path / folder / "summary.json").read_text())["loop_closure"][
            "located"
        ]
    assert (tmp_path / "a/visual_map.npz").read_bytes() == saved
    assert not (tmp_path / "b/visual_map.npz").exists()

    (tmp_path / "a/visual_map.npz").write_bytes(saved[:5000])
    for command in ((*again, "--out=c"), ("info", "a/visual_map.npz")):
        status, _, errors = cli(*command)
        assert status == 1
        assert "damaged" in errors
    assert not (tmp_path / "c").exists()


def test_one_camera_is_scored_up_to_scale_with_every_pose_in_the_map(cli, short, tmp_path):
    mono = ("-p", "visual_odometry.mode:=mono", "--skip-frames=base_footprint")
    out = cli("replay", short, *SLAM, *mono, "--out=a")[1]
    assert out.count("with scale") == 2
    odometry, path = (read_tum(tmp_path / "a" / name) for name in FILES[:2])
    assert odometry.stamps.tolist() == path.stamps.tolist() != []


def test_a_covered_lens_says_why_and_leaves_no_earlier_map_behind(cli, short, tmp_path):
    covered = (
        (topic, replace(one, pixels=np.zeros_like(one.pixels)) if isinstance(one, Image) else one)
        for topic, one in readings(SHORT)
    )
    cli("replay", short, *SLAM, "--out=a")
    status, out, _ = cli(
        "replay", write_bag(tmp_path / "dark", covered), *SLAM, "--out=a", "--overwrite"
    )
    assert status == 0
    assert "none of its 13 frames got a pose" in out
    assert re.search(r"visual_odometry: starting: \w+", out)
    assert (tmp_path / "a/trajectory.tum").read_text() == ""
    assert not (tmp_path / "a/visual_map.npz").exists()


def test_after_a_rewind_the_files_hold_what_follows(cli, tmp_path):
    with closing(BagWriter(tmp_path / "twice")) as bag:
        for later in (0, 10**10):
            for topic, reading in readings(SHORT):
                bag.write(topic, reading, reading.stamp + later)
    status, out, _ = cli("replay", "twice", *SLAM, "--out=a")
    assert status == 0
    for name in FILES[:2]:
        assert f"{name} leaves out the first 13 poses" in out
        assert len((tmp_path / "a" / name).read_text().splitlines()) == 13
    first, second = (
        read_map(tmp_path / f"a/visual_map{part}.npz") for part in (".before-reset-1", "")
    )
    assert len(first.keyframes) == len(second.keyframes) > 1


def test_the_benchmark_scores_the_files_that_it_keeps(cli, short, tmp_path):
    status, out, _ = cli("bench", "slam", short, "--out=kept")
    assert status == 0
    rows = {row[1]: row for row in map(str.split, out.splitlines()) if row[:1] == [short]}
    assert list(rows) == ["rgbd", "stereo", "mono"]
    assert f"{short}, stereo" in out.partition("within its 95% bound")[2]
    for mode, row in rows.items():
        folder = tmp_path / "kept/sim_short" / mode
        path, truth = (read_tum(folder / name) for name in ("trajectory.tum", "truth.tum"))
        assert row[7] == f"{compare(path, truth, mode == 'mono').ate:.4f}"
    assert "--overwrite" in cli("bench", "slam", short, "--out=kept")[2]
    assert "no mode 'rgb'" in cli("bench", "slam", short, "--modes=rgb")[2]
    assert "no TUM, KITTI or EuRoC folder" in cli("bench", "slam", "kept")[2]


def test_the_soak_runs(cli):
    status, out, _ = cli("bench", "soak", "--frames=10", "--parked=2", "--places=16")
    assert status == 0
    posed, *_, added, kept, _, _ = re.search(r"parked, 2 at 1 Hz(.*)", out)[1].split()
    assert (posed, added) == ("100.0%", "0") and int(kept) > 0
    assert "A map of 16 places" in out
