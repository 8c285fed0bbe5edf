"""`tracking-nodes bench faults`."""

import statistics
from argparse import Namespace
from collections.abc import Iterable

import numpy as np

from tracking_nodes.benchmarks.faults import rigs
from tracking_nodes.benchmarks.faults.accuracy import BARS, Miss, misses
from tracking_nodes.benchmarks.faults.cost import check_share
from tracking_nodes.benchmarks.faults.object_rigs import object_rigs
from tracking_nodes.benchmarks.faults.place_score import PlaceTrial
from tracking_nodes.benchmarks.faults.places import place_trials
from tracking_nodes.benchmarks.faults.trials import LIMITS, FaultTrial, trials
from tracking_nodes.benchmarks.faults.watching import watch
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.terminal import print_table

_PARTS = ("faults", "accuracy", "sound", "cost", "places")
_RIGS = {
    "scanner": rigs.scanner_rigs,
    "camera": rigs.camera_rigs,
    "gyro": rigs.gyro_rigs,
    "objects": object_rigs,
}
_MINUTE = 60 * SECOND


def run(options: Namespace) -> int:
    parts, data = chosen(options.parts, _PARTS), options.data
    if data and not (data / "bags").is_dir():
        raise FileError(f"{data} has no bags/; name the folder of real data, or none")
    tried: list[FaultTrial] = []
    missed: list[Miss] = []
    sound, costs = [], []
    for name in chosen(options.rigs, _RIGS, "rig") if parts != ["places"] else ():
        for number, recording in enumerate(_RIGS[name](data)):
            label = recording.node, recording.name, _origin(recording.real)
            random = np.random.default_rng([options.seed, number])
            if "faults" in parts:
                tried += trials(recording, random, options.rounds)
            if "accuracy" in parts:
                missed += misses(recording, np.random.default_rng([options.seed, number]))
            if "sound" in parts:
                watched = watch(recording)
                sound.append((*label, watched.steps, len(watched.named), watched.withheld))
            if "cost" in parts:
                first = recording.span[0]
                minutes = recording.part(first, first + 5 * _MINUTE)
                costs.append((*label, f"{check_share(minutes):.1%}"))
    _print_trials(tried)
    _print_misses(missed)
    label_columns = "Node", "Recording", "Data"
    if sound:
        columns = *label_columns, "Steps", "False alarms", "Withheld"
        print_table("Sound recordings", sound, columns, left=3)
    if costs:
        print_table("Cost of the checks", costs, (*label_columns, "Of the node's CPU"), left=3)
    if "places" in parts:
        _print_places(place_trials(data, options.seed))
    return 0


def _origin(real: bool) -> str:
    return "real" if real else "simulated"


def _print_trials(tried: list[FaultTrial]) -> None:
    if not tried:
        return
    groups: dict[str, list[FaultTrial]] = {}
    for key in (lambda one: one.fault.kind, lambda one: one.node, lambda one: _origin(one.real)):
        for one in tried:
            groups.setdefault(key(one), []).append(one)
    rows = []
    for name, group in (groups | {"all": tried}).items():
        if shown := [one for one in group if one.observable]:
            seconds = [one.seconds for one in shown if one.seconds is not None]
            shares = np.mean([(one.in_time, one.right_cause) for one in shown], axis=0)
            median = f"{statistics.median(seconds):.1f}" if seconds else ""
            rows.append((name, len(group), len(shown), *(f"{it:.1%}" for it in shares), median))
    in_time = "Corrected or named\nin {:g} s or {:g} m".format(*LIMITS)
    columns = "Faults", "Tried", "Observable", in_time, "Right cause", "Median (s)"
    print_table("Injected faults", rows, columns)
    failed = [
        (
            one.node,
            one.recording,
            f"{one.fault.kind} {one.fault.detail}",
            one.said[:70] or "nothing",
        )
        for one in tried
        if one.observable and not (one.in_time and one.right_cause)
    ]
    if failed:
        print_table("Late, missed or misnamed", failed, ("Node", "Recording", "Fault", "Said"), 4)


def _print_misses(missed: list[Miss]) -> None:
    rows = []
    for (kind, bar), unit in zip(BARS.items(), ("°", "%", " ms"), strict=True):
        for real in (True, False):
            group = [one.error for one in missed if (one.kind, one.real) == (kind, real)]
            if errors := [one for one in group if one is not None]:
                figures = (f"{one:.2f}{unit}" for one in (statistics.median(errors), max(errors)))
                within = f"{sum(one <= bar for one in errors)} within {bar:g}{unit}"
                rows.append((kind, _origin(real), len(group), len(errors), within, *figures))
    if rows:
        columns = "Fault", "Data", "Tried", "Measured", "Right", "Median error", "Largest"
        print_table("The corrected values of check", rows, columns, left=2)


def _print_places(tried: Iterable[PlaceTrial]) -> None:
    groups: dict[tuple[str, ...], list[PlaceTrial]] = {}
    for one in tried:
        groups.setdefault((one.node, one.recording, _origin(one.real)), []).append(one)
    rows = []
    for label, group in groups.items():
        faults, sound = [it for it in group if it.fault], [it for it in group if not it.fault]
        soon = sum(
            one.named and ((one.seconds or 0) <= LIMITS[0] or (one.metres or 0) <= LIMITS[1])
            for one in faults
        )
        alarms = sum(one.named for one in sound)
        counts = f"{soon} of {len(faults)}", sum(one.wrong for one in faults)
        rows.append((*label, *counts, f"{alarms} of {len(sound)}", sum(it.wrong for it in sound)))
    columns = "Faults named\nin time", "Wrong poses", "False alarms", "Wrong poses\nin sound runs"
    title = "Wrong starts, carried robots and wrong maps"
    print_table(title, rows, ("Node", "Recording", "Data", *columns), left=3)
