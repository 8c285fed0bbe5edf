"""The demo's five parts: what is simulated, which nodes run, and how they are scored."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.attitude.metrics import truth_table
from tracking_nodes.benchmarks.fusion.target_metrics import cart_errors
from tracking_nodes.benchmarks.gesture.touch_benchmark import calibrated, hands_at, tap_errors
from tracking_nodes.benchmarks.tracking.report import add_truth
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.touch.events import CLICK
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.attitude import TABLE as ATTITUDE_FILE
from tracking_nodes.replay.results.fusion import FusionResults
from tracking_nodes.replay.results.gesture import GestureResults
from tracking_nodes.replay.results.touch import TouchResults
from tracking_nodes.replay.results.tracker import TrackerResults
from tracking_nodes.sources.simulator import imu, room
from tracking_nodes.sources.simulator.catalogue import open_simulation
from tracking_nodes.sources.simulator.floor.floors import open_floor
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC, Simulation
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.sources.simulator.wall.scripts import show, touch_trial
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.screen_file import write_screen

_OVERLAP = 3.0
"""Seconds past the lap of the room, in which the loop is closed."""


class Part(NamedTuple):
    source: Source
    topics: tuple[str, ...]
    """Those that are played."""
    nodes: Mapping[str, Mapping[str, Any]]
    """Each with the parameters that differ from its defaults."""
    score: Callable[[Outcome, Path], None] = lambda outcome, folder: None
    """Adds what `score_against_truth` does not know of. It gets the part's results folder."""
    rate: float = 1.0
    """How many times real time it plays at, live, if the nodes keep up."""


ROOM_NODES = ("tracker", "visual_odometry", "loop_closure", "fusion", "attitude")


def _room(folder: Path) -> Part:
    """Without the wheels' TF, so that visual odometry owns `odom`."""
    simulation = Simulation(seconds=room.LAP + _OVERLAP)
    topics = "/tf_static", "/camera_info", "/depth", IMAGE_TOPIC, "/points", "/imu/data_raw"
    nodes: dict[str, dict[str, Any]] = {node: {} for node in (*ROOM_NODES, "tf_tree")}
    # The one thing taken from truth is the box that a user would draw in the first image.
    nodes["tracker"]["initial_box"] = [round(v) for v in simulation.true_box(simulation.start)]
    return Part(simulation, topics, nodes, partial(_score_room, simulation))


def _target(folder: Path) -> Part:
    sign = {"label": "sign", "size": [0.4], "picture": "sim:sign"}
    topics = "/tf_static", "/tf", "/camera_info", "/image"
    return Part(
        TargetFlight(FlightTrial("sign", seconds=6)),
        topics,
        {"detector": {}, "target_locator": sign},
    )


def _laser(folder: Path) -> Part:
    floor = open_floor("sim:office")
    return Part(floor, tuple(floor.topics), {"laser_slam": {}}, rate=10)


def _wall(folder: Path) -> Part:
    wall, screen = Wall(show(corners=False)), folder / "screen.yaml"
    write_screen(screen, calibrated(hands_at(Wall(touch_trial(0, 0)))))
    nodes: dict[str, dict[str, Any]] = {"gesture": {}, "touch": {"screen_file": str(screen)}}
    topics = "/tf_static", "/camera_info", "/image", "/scan"
    return Part(wall, topics, nodes, partial(_score_wall, wall))


def _follow(folder: Path) -> Part:
    corridor = open_simulation("sim:follow")
    nodes: dict[str, dict[str, Any]] = {"fusion": {}, "follower": {"cmd_vel": "twist"}}
    return Part(corridor, tuple(corridor.topics), nodes, _score_follow, rate=10)


PARTS = {"": _room, "target": _target, "laser": _laser, "touch_wall": _wall, "follow": _follow}
"""By the folder of their results. Each is made from that folder."""


def _score_room(simulation: Simulation, part: Outcome, folder: Path) -> None:
    tracker, objects = part.results["tracker"], part.results["fusion"]
    assert isinstance(tracker, TrackerResults) and isinstance(objects, FusionResults)
    if tracker.stamps:
        add_truth(part, np.array([simulation.true_box(stamp) for stamp in tracker.stamps]))
    part.add_table("fusion", AGAINST_TRUTH, cart_errors(objects.targets, simulation))
    if true := simulation.truth(imu.FRAME):
        part.add_table("attitude", AGAINST_TRUTH, truth_table(folder / ATTITUDE_FILE, true))


def _score_wall(wall: Wall, part: Outcome, folder: Path) -> None:
    gestures, touches = part.results["gesture"], part.results["touch"]
    assert isinstance(gestures, GestureResults) and isinstance(touches, TouchResults)
    meant = Counter(one.meaning for person in wall.stage.people for one in person.contacts)
    made = Counter({name: meant[name] for name in GESTURES})
    rows = {
        "Gestures recognised": f"{(made & gestures.counts).total()} of {made.total()}",
        "False gestures": (gestures.counts - made).total(),
    }
    part.add_table("gesture", AGAINST_TRUTH, rows)
    errors = tap_errors(wall, touches.events, CLICK)
    rows = {"Clicks": f"{len(errors)} of {meant[CLICK]}"}
    if errors:
        rows["Mean click error (mm)"] = f"{1000 * np.mean(errors):.1f}"
    part.add_table("touch", AGAINST_TRUTH, rows)


def _score_follow(part: Outcome, folder: Path) -> None:
    """The report has one section a node, and `fusion`'s is that of the room."""
    del part.summary["fusion"], part.sections["fusion"]
