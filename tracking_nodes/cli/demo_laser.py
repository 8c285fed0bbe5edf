"""The demo's part with a laser scanner: once round the simulated office, and a map of it."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.laser.report import add_laser_truth, truth_rows
from tracking_nodes.cli.replay import run_with_progress
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.laser_slam import POSE, LaserSlam
from tracking_nodes.core.parameters import resolve
from tracking_nodes.messages.poses import ESTIMATE_TYPE, read_estimate
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.laser_plots import map_section
from tracking_nodes.replay.results.laser_slam import MAP_FILE, TRAJECTORY_FILE
from tracking_nodes.replay.runner import Replay
from tracking_nodes.sources.simulator.floor.floor import BASE, Floor
from tracking_nodes.sources.simulator.floor.floors import open_floor
from tracking_nodes.storage.occupancy_map import read_grid_file
from tracking_nodes.storage.parameter_file import write_parameter_file
from tracking_nodes.storage.tum_file import write_tum
from tracking_nodes.terminal import deferred_interrupt

FOLDER = "laser"

_NODE = LaserSlam.NAME
_RATE = 10


def add_to(outcome: Outcome, stage: Path, scratch: Path, live: bool) -> None:
    floor, folder = open_floor("sim:office"), stage / FOLDER
    folder.mkdir()
    values = {_NODE: resolve(LaserSlam.specs(), {})}
    if live:
        part = _run_live(floor, values, folder, scratch)
    else:
        with deferred_interrupt() as stop:
            part = run_with_progress(Replay(floor, values), folder, stop)
        add_laser_truth(part, floor)
    outcome.extend(part)


def _run_live(
    floor: Floor, values: Mapping[str, Mapping[str, Any]], folder: Path, scratch: Path
) -> Outcome:
    """The path is as it was published, and the map as the node saves it."""
    from tracking_nodes.ros.live_nodes import LiveNodes, figures_of
    from tracking_nodes.ros.local_graph import LocalGraph
    from tracking_nodes.ros.remote_node import RemoteNode

    write_parameter_file(scratch / "laser.yaml", values)
    with closing(LocalGraph(folder / "logs")) as graph:
        heard = graph.listen(POSE, ESTIMATE_TYPE, 1000)
        nodes = LiveNodes(graph, values, scratch / "laser.yaml")
        nodes.play(floor, f"rate:={_RATE}")
        with closing(RemoteNode(_NODE)) as node:
            node.trigger("save_map", "map_file", str((folder / MAP_FILE).absolute()))
    poses, status = list(map(read_estimate, heard)), nodes.statuses[_NODE]
    path = Trajectory(np.array([p.stamp for p in poses]), np.array([p.pose.matrix for p in poses]))
    write_tum(folder / TRAJECTORY_FILE, path)
    section = map_section(read_grid_file(folder / MAP_FILE), path, np.zeros(0, int), status.values)
    summary = {_NODE: figures_of(status, floor.topics["/scan"].count)}
    notes = [f"{_NODE}: {status.message}"] if status.level else []
    part = Outcome(values, summary, {_NODE: section}, {}, notes)
    part.add_table(_NODE, AGAINST_TRUTH, truth_rows(path, floor.truth(BASE)))
    return part
