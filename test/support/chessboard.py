"""Recordings of the simulated chessboard, and their holds."""

from contextlib import closing
from dataclasses import replace

from tracking_nodes.replay.calibration_input import read_holds
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.chessboard import Showing
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.sources.simulator.simulation import Simulation

DRIVE = DRIVES["sim:chessboard"]
BRISK = Showing(turns=Showing().turns[:10], hold=0.7, move=0.2)


def film(folder, showing, rig, topics):
    simulation = Simulation(replace(DRIVE, scene=showing, seconds=showing.seconds, rig=rig))
    record(simulation, ["/tf_static", "/camera_info", "/image", *topics], folder)
    return simulation


def holds_in(bag, lidar):
    with closing(open_source(bag)) as source:
        return read_holds(source, {"match_tolerance": 0.3}, [f"{lidar}:=/{lidar}"])[0]
