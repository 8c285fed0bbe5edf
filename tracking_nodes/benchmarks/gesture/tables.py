"""`tracking-nodes bench gesture`."""

import importlib.util
import math
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import closing

import numpy as np

from tracking_nodes.benchmarks.gesture import camera_tables, people, touch_benchmark
from tracking_nodes.benchmarks.gesture import wall as gesture_wall
from tracking_nodes.benchmarks.gesture.people import GestureTally
from tracking_nodes.benchmarks.gesture.runs import GestureRun
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.core.touch.events import CLICK, PRESS
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.wall import scripts
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.terminal import counted, print_table, progress, say

_HIDDEN_FROM = {"the camera": (True, False), "the scanner": (False, True), "both": (True, True)}
_EMPTY_SECONDS = 6.0
"""For each trial, so that the default is ten minutes."""


def run(options: Namespace) -> int:
    parts = {
        "people": _people,
        "clips": camera_tables.accuracy,
        "degraded": camera_tables.degraded,
        "cross": camera_tables.cross_validation,
        "false": camera_tables.false_gestures,
        "wall": _wall,
        "occlusion": _occlusion,
        "touch": _touch,
        "latency": _latency,
    }
    for name in chosen(options.parts, parts):
        parts[name](options)
    return 0


def _people(options: Namespace) -> None:
    folder = options.data.expanduser()
    clips, file = people.read_clips(folder / "clips"), folder / "hand_paths.csv.gz"
    paths = people.read_paths(file) if file.exists() else []
    if not clips and not paths:
        raise FileError(f"{folder} holds neither clips/GESTURE/*.mp4 nor {file.name}")
    if options.walking:
        _walking(options.walking)
    if not paths:
        return
    tallies = {
        "The defaults": GestureTally.of((one, people.spot_path(one, Limits())) for one in paths)
    }
    if len({one.person for one in paths}) > 1:
        with progress("Leaving each person out"):
            unseen = people.limits_without_each(paths)
        found = ((one, people.spot_path(one, unseen[one.person])) for one in paths)
        tallies["Each person left out"] = GestureTally.of(found)
    rows = [(name, *tally.shares()) for name, tally in tallies.items()]
    print_table("Real paths of a hand", rows, ("Thresholds", "Gestures right", "Others silent"))


def _walking(name: str) -> None:
    with closing(open_source(name)) as source:
        topics = [topic.name for topic in source.topics.values() if topic.kind is Scan]
        if len(topics) != 1:
            raise FileError(f"{name} has {len(topics)} LaserScan topics, and must have one")
        run = GestureRun(["/scan"])
        for entry in source.read(topics):
            run.take("/scan", entry.decode(Scan))
        run.finish()
        scans = source.topics[topics[0]].count
    say(f"People walking: {len(run.gestures)} gestures in {scans} scans")


def _wall(options: Namespace) -> None:
    groups, seeds = {}, range(options.trials)
    for name in GESTURES:
        stages = [scripts.gesture_trial(name, seed) for seed in seeds]
        groups[name] = [gesture_wall.recognised(stage) for stage in counted(name, stages)]
    groups["All"] = [one for group in groups.values() for one in group]
    shaded = [
        scripts.gesture_trial(name, seed, shaded=True) for name in GESTURES for seed in seeds[::4]
    ]
    scanning = (gesture_wall.FUSED, gesture_wall.SCANNER)
    groups["All, half shaded"] = [
        gesture_wall.recognised(one, scanning) for one in counted("Shaded", shaded)
    ]
    _print_methods("Simulated wall: recognised, with no other event", groups)


def _occlusion(options: Namespace) -> None:
    groups, each = {}, math.ceil(options.trials / len(_HIDDEN_FROM))
    for degree in ("Partly", "Fully"):
        pooled = []
        for number, (name, sensors) in enumerate(_HIDDEN_FROM.items()):
            seeds = counted(f"{degree} from {name}", range(number * each, (number + 1) * each))
            trials = (scripts.occlusion_trial(degree == "Fully", *sensors, seed) for seed in seeds)
            groups[f"{degree} from {name}"] = found = list(map(gesture_wall.kept, trials))
            pooled += found
        groups[f"{degree}, all"] = pooled
    _print_methods("Simulated wall: a hidden hand keeps its id", groups)


def _touch(options: Namespace) -> None:
    rows = []
    for topics in (["/scan"], ["/scan", "/scan2"]):
        errors: dict[str, list[float]] = {PRESS: [], CLICK: []}
        for seed in counted("Tapping", range(4)):
            wall = Wall(scripts.touch_trial(options.trials, seed))
            hands = touch_benchmark.hands_at(wall, topics)
            screen = touch_benchmark.calibrated(hands)
            events = touch_benchmark.touch_events(hands, screen)
            for kind, found in errors.items():
                found += touch_benchmark.tap_errors(wall, events, kind)
        for kind, found in errors.items():
            rows.append(
                (len(topics), kind, f"{len(found)} for {4 * options.trials}", *_spread(found))
            )
    columns = ("Scanners", "Event", "Events for taps", "Median error (mm)", "95th percentile")
    print_table("Simulated wall: taps, after calibration by touch", rows, columns, left=2)
    seconds = _EMPTY_SECONDS * options.trials
    with progress("Watching an empty wall"):
        presses = touch_benchmark.presses_from_nothing(screen, seconds)
    say(f"{seconds:g} s of an empty wall: {presses} touches")


def _latency(options: Namespace) -> None:
    if importlib.util.find_spec("rclpy") is None:
        say("Latency is not measured: it needs ROS 2")
        return
    from tracking_nodes.benchmarks.gesture.latency import press_latencies

    wall = Wall(scripts.touch_trial(options.trials, 0))
    found = press_latencies(wall, touch_benchmark.calibrated(touch_benchmark.hands_at(wall)))
    starts = ("The scan that confirms it", "First contact")
    rows = [
        (start, *_spread(times))
        for start, times in zip(starts, zip(*found, strict=True), strict=True)
    ]
    print_table(
        f"{len(found)} presses over DDS, at 40 Hz", rows, ("From", "Median (ms)", "95th percentile")
    )


def _print_methods(title: str, groups: Mapping[str, Sequence[Mapping[str, bool]]]) -> None:
    rows = [
        (
            name,
            len(group),
            *(
                f"{np.mean([one[m] for one in group]):.1%}" if m in group[0] else ""
                for m in gesture_wall.METHODS
            ),
        )
        for name, group in groups.items()
    ]
    print_table(title, rows, ("", "Trials", *gesture_wall.METHODS))


def _spread(values: Sequence[float]) -> list[str]:
    """The median and the 95th percentile, in thousandths."""
    return (
        [f"{1000 * value:.1f}" for value in np.percentile(values, (50, 95))]
        if values
        else ["-"] * 2
    )
