"""Seeded trials at the simulated wall: who recognises a gesture, and who keeps a hidden hand."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.gesture.peers import PEERS, HandPeer
from tracking_nodes.benchmarks.gesture.runs import GestureRun, play
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.gesture.spotter import PathSample, WallSpotter
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.simulator.wall import camera, scanner
from tracking_nodes.sources.simulator.wall.scripts import Occlusion
from tracking_nodes.sources.simulator.wall.stage import Stage
from tracking_nodes.sources.simulator.wall.wall import Wall

FUSED, SCANNER, CAMERA = "Both", "Scanner", "Camera"
METHODS = (FUSED, SCANNER, CAMERA, *PEERS)

_TOPICS = {FUSED: ("/scan", "/image", "/camera_info"), SCANNER: ("/scan",), CAMERA: ("/image",)}
_ON_THE_HAND = 0.12
"""Metres from the palm or the fingertips."""
_BEFORE, _AFTER = 0.15, 0.35


class _Observation(NamedTuple):
    time: float
    id: str
    pixel: Array


def recognised(stage: Stage, methods: Collection[str] = METHODS) -> dict[str, bool]:
    """By method: whether it gave the stage's one gesture, and nothing else."""
    runs, tracks = _perform(stage, methods)
    found = {name: run.gestures for name, run in runs.items()}
    for name in tracks.keys() - runs.keys():
        spotter = WallSpotter(Limits())
        spotter.scale = 1 / _scale(stage, stage.people[0].contacts[0].start)
        verdicts = [spotter.add(PathSample(time, x, -y)) for time, _, (x, y) in tracks[name]]
        found[name] = [verdict.name for verdict in (*verdicts, spotter.end()) if verdict]
    return {name: found[name] == [stage.people[0].contacts[0].meaning] for name in methods}


def kept(trial: Occlusion, methods: Collection[str] = METHODS) -> dict[str, bool]:
    """By method: whether one id is on the hand both before it is hidden and after."""
    stage = trial.stage
    stage.seconds = trial.end + _AFTER + 0.1
    tracks = _perform(stage, methods)[1]

    def on_the_hand(name: str, when: float) -> set[str]:
        near = (one for one in tracks[name] if abs(one.time - when) < 0.6 / camera.RATE)
        return {one.id for one in near if _miss(stage, one) < _ON_THE_HAND}

    return {
        name: bool(on_the_hand(name, trial.start - _BEFORE) & on_the_hand(name, trial.end + _AFTER))
        for name in methods
    }


def _perform(
    stage: Stage, methods: Collection[str]
) -> tuple[dict[str, GestureRun], dict[str, list[_Observation]]]:
    """Peers run only while the hand is on the wall, which spares them the rest of its movement."""
    wall, person = Wall(stage), stage.people[0]
    runs = {
        name: GestureRun(_TOPICS[name], {"camera_faces": "screen"})
        for name in methods
        if name in _TOPICS
    }
    tracks: dict[str, list[_Observation]] = {name: [] for name in methods}
    peers: dict[str, HandPeer] = {}
    start, end, _ = person.contacts[0]
    for reading in play(wall, list(runs.values())):
        if isinstance(reading, Image) and start <= (time := wall.time(reading.stamp)) <= end:
            for name, peer in peers.items():
                tracks[name].append(
                    _Observation(time, "", peer.update(reading.pixels, 1 / camera.RATE))
                )
            if not peers:
                x, y = camera.project(camera.palm_of(person, time)[None])[0] + 0.5
                box = Box.around(x, y, *(PALM * _scale(stage, time),) * 2)
                peers = {
                    name: PEERS[name](reading.pixels, box) for name in methods if name in PEERS
                }
    for name, run in runs.items():
        for result in run.results:
            for hand in result.present:
                if hand.position:
                    pixel = camera.project(
                        scanner.MOUNTS[result.frame].apply(np.array([hand.position]))
                    )[0]
                else:
                    pixel = np.array(hand.box.centre)
                tracks[name].append(_Observation(wall.time(result.stamp), hand.id, pixel))
    return runs, tracks


def _scale(stage: Stage, time: float) -> float:
    """Pixels to a metre at the hand."""
    palm = camera.palm_of(stage.people[0], time)
    return math.dist(*camera.project(np.array([palm, palm + np.array([1.0, 0, 0])])))


def _miss(stage: Stage, observation: _Observation) -> float:
    person, time = stage.people[0], observation.time
    truths = camera.project(np.array([camera.palm_of(person, time), person.fingertips(time)]))
    return float(np.linalg.norm(truths - observation.pixel, axis=1).min()) / _scale(stage, time)
