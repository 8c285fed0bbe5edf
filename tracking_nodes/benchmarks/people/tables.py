"""`tracking-nodes bench people`."""

import importlib.util
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tracking_nodes.benchmarks.people import metrics
from tracking_nodes.benchmarks.people.benchmark import (
    TrackerRun,
    detect_people,
    find_sequences,
    given_detections,
    run_ours,
)
from tracking_nodes.benchmarks.people.peers import peers, run_peer
from tracking_nodes.benchmarks.suite_options import chosen, values_for
from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.core.multi_tracking.multi_tracker import MultiTracker
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.sources.data_sets.mot_challenge import TRUTH, MotChallenge, read_frames
from tracking_nodes.terminal import print_table, progress, say

_Tracker = Callable[[MotChallenge, Sequence[Boxes]], TrackerRun]
_Detections = Mapping[MotChallenge, Sequence[Boxes]]


def run(options: Namespace) -> int:
    parts = chosen(options.parts, ("given", "slow"))
    values = values_for(MultiTracker.NAME, options)
    sequences = find_sequences(options.data.expanduser())
    if options.every < 1:
        raise ParameterError("--every must be 1 or more")
    if importlib.util.find_spec("trackeval") is None:
        raise FileError("scoring needs TrackEval; see docs/install.md for how to install it")
    MultiTracker.warm_up()
    if "given" in parts:
        trackers: dict[str, _Tracker] = {
            "multi_tracker": partial(run_ours, values=values),
            "multi_tracker, boxes alone": partial(run_ours, values={**values, "use_image": False}),
        }
        trackers |= {name: partial(_peer, name, 1) for name in peers()}
        _compare("the given detections", trackers, {s: given_detections(s) for s in sequences})
    filmed = [one for one in sequences if "/image" in one.topics]
    if "slow" in parts and filmed:
        origin = options.model or options.detections or "the given detections"
        found = {one: _detections(one, options) for one in filmed}
        _compare(f"{origin}, as a slow detector", _slowed(values, options.every), found)
    if not peers():
        say("ByteTrack and OC-SORT are left out, because the package trackers is not installed.")
    return 0


def _detections(sequence: MotChallenge, options: Namespace) -> list[Boxes]:
    if options.model:
        return detect_people(sequence, options.model)
    if options.detections:
        path = options.detections.expanduser() / f"{sequence.folder.name}.txt"
        return sequence.detections(read_frames(path))
    return given_detections(sequence)


def _slowed(values: Mapping[str, Any], every: int) -> dict[str, _Tracker]:
    ours = partial(run_ours, values=values)
    trackers: dict[str, _Tracker] = {
        "multi_tracker, every frame": ours,
        f"multi_tracker, 1 in {every}": partial(ours, every=every),
        f"multi_tracker, 1 in {every}, {every} late": partial(ours, every=every, late=every),
    }
    for name in peers()[:1]:
        trackers[f"{name}, every frame"] = partial(_peer, name, 1)
        trackers[f"{name}, 1 in {every}"] = partial(_peer, name, every)
    return trackers


def _peer(name: str, every: int, sequence: MotChallenge, found: Sequence[Boxes]) -> TrackerRun:
    return run_peer(name, found, sequence.rate, every)


def _compare(title: str, trackers: Mapping[str, _Tracker], detections: _Detections) -> None:
    truths = [read_frames(one.folder / TRUTH) for one in detections]
    quality, cost = [], []
    with progress(title) as advance:
        for name, tracker in trackers.items():
            runs = [tracker(*pair) for pair in detections.items()]
            scores = [metrics.score(t, one.frames) for t, one in zip(truths, runs, strict=True)]
            quality.append((name, *map(str, scores), str(metrics.together(scores))))
            cost.append((name, *(f"{one.cpu_ms:.3f}" for one in runs)))
            advance(len(cost) / len(trackers))
    names = ("", *(one.folder.name for one in detections))
    print_table(f"HOTA and id switches on {title}", quality, (*names, "Together"))
    print_table("CPU ms a frame", cost, names)
