from dataclasses import replace

import pytest

import tracking_nodes as tn
from tracking_nodes.benchmarks.slam.lidar_runs import run_sensors
from tracking_nodes.benchmarks.slam.odometry_coverage import TruthSigma
from tracking_nodes.benchmarks.soak.sweeps import drive_on
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.lidar import Spinning
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation

RIG = Rig(size=(240, 180), rate=10, lidar_pattern=Spinning(16, columns=300))
DRIVE = Drive(seconds=1.6, rig=RIG, wheels=False)


def test_odom_has_one_owner_and_no_gap_in_the_dark(tmp_path):
    scores = run_sensors(Simulation(DRIVE), ["dark"], tmp_path, lambda share: None, TruthSigma())
    dark = scores["dark"]
    assert (dark.posed, dark.owners, dark.tf_gap) == (1, 1, pytest.approx(0.1))
    assert max(dark.errors.ate, dark.jump) < 0.01


def test_the_run_with_an_imu_gets_one(tmp_path):
    short, runs = Simulation(replace(DRIVE, seconds=0.5)), ["lidar_imu", "lidar"]
    scores = run_sensors(short, runs, tmp_path, lambda share: None, TruthSigma())
    assert scores["lidar_imu"].errors.ate != scores["lidar"].errors.ate


def test_laser_slam_builds_on_its_odom(tmp_path):
    drive = Simulation(replace(DRIVE, seconds=1))
    record(drive, ("/tf_static", "/scan", "/points"), tmp_path / "in", compress=False)
    run = tn.replay(tmp_path / "in", ["laser_slam", "lidar_odometry"], out=tmp_path / "out")
    with tn.open_source(run.folder / "bag") as bag:
        edges = [edge for one in bag.read(["/tf"]) for edge in one.decode(Transforms).edges]
    stamps = [edge.stamp for edge in edges if edge.parent == "odom"]
    assert len(stamps) == len(set(stamps)) == 11
    assert any(edge.parent == "map" for edge in edges)


def test_the_endless_colonnade_is_followed():
    *_, last = drive_on(35, lambda: None)
    assert last.sweeps == 35
    assert last.miss < 0.005
