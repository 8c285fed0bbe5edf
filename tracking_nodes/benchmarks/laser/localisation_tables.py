"""The tables of `tracking-nodes bench laser --parts find,elsewhere,carried`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.laser.localisation import (
    CARRY,
    LONG_WAY,
    WAY,
    LocalisationTrial,
    LocalisationTrials,
)
from tracking_nodes.benchmarks.laser.recording import record
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.terminal import print_table, progress

FIND, ELSEWHERE, CARRIED = PARTS = "find", "elsewhere", "carried"

_SEED = 1
_FEWER = 4
"""Times fewer starts are made where the robot is mostly not found, since it then searches on."""
_IN_TIME = 3.0
"""Seconds in which a carried robot should notice."""
_FIND = (
    *("Data", "Starts", "Trials", "Right at\nthe end", "Ever\nwrong", "Ever\nambiguous"),
    *("Metres until found,\nmedian and most", "CPU a\nsearch (s)"),
)
_ELSEWHERE = ("Data", "Map", "Trials", "Ever located")
_CARRIED = (
    *("Data", "Trials", f"Noticed\nin {_IN_TIME:g} s", "Seconds until noticed,\nmedian and most"),
    *("Right at\nthe end", "Metres until found,\nmedian and most", "Wrong\nagain"),
)


def print_localisation(
    logs: Mapping[str, Path], values: Mapping[str, Any], parts: Sequence[str], starts: int
) -> None:
    LaserSlam.warm_up()
    with progress("Mapping"):
        recordings = {name: record(log) for name, log in logs.items()}
    fewer = -(-starts // _FEWER)

    def trials_in(name: str) -> LocalisationTrials:
        return LocalisationTrials(recordings[name], values, _SEED)

    rows: list[Sequence[object]]
    if FIND in parts:
        rows = []
        for name in logs:
            seconds = f"{trials_in(name).search_seconds():.2f}"
            for where, count, mapped in (("on", starts, True), ("off", fewer, False)):
                trials = _all(name, trials_in(name).unguided(count, mapped), count)
                counts = _counts(trials, "right", "wrong", "ambiguous")
                metres = _spread([one.metres for one in trials if one.right])
                rows.append((name, f"{where} the route", len(trials), *counts, metres, seconds))
        print_table(f"No guess, and {WAY:g} m of driving", rows, _FIND, left=2)
    if ELSEWHERE in parts:
        rows = []
        for name, other in permutations(logs, 2):
            trials = _all(name, trials_in(name).elsewhere(fewer, recordings[other].grid), fewer)
            rows.append((name, other, len(trials), *_counts(trials, "located")))
        print_table(f"{LONG_WAY:g} m in another recording's map", rows, _ELSEWHERE, left=2)
    if CARRIED in parts:
        rows = []
        for name in logs:
            trials = _all(name, trials_in(name).kidnapped(starts), starts)
            delays = [one.noticed for one in trials]
            right, wrong = _counts(trials, "right", "wrong")
            noticed = sum(delay <= _IN_TIME for delay in delays), _spread(delays)
            metres = _spread([one.metres for one in trials if one.right])
            rows.append((name, len(trials), *noticed, right, metres, wrong))
        print_table(f"Carried {CARRY:g} m, and {LONG_WAY:g} m of driving", rows, _CARRIED)


def _all(name: str, trials: Iterable[LocalisationTrial], count: int) -> list[LocalisationTrial]:
    done = []
    with progress(name) as advance:
        for trial in trials:
            done.append(trial)
            advance(len(done) / count)
    return done


def _counts(trials: Sequence[LocalisationTrial], *fields: str) -> list[int]:
    return [sum(getattr(one, field) for one in trials) for field in fields]


def _spread(values: Sequence[float]) -> str:
    return f"{np.median(values):.1f}, {max(values):.1f}" if values else "-"
