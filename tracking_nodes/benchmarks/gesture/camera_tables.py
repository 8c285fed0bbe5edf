"""The parts of `tracking-nodes bench gesture` that run a camera alone on real footage."""

import json
import subprocess
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.gesture import clips, mediapipe_peer
from tracking_nodes.benchmarks.gesture.clips import ClipRun
from tracking_nodes.benchmarks.gesture.people import Action, GestureTally, read_clips
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.parameters import BUILT_IN
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.storage.hand_model import read_detector
from tracking_nodes.terminal import counted, print_table, say

_SCORES = ("Gestures right", "Others silent")
_PROMPT = 0.3
"""Seconds within which an event should follow its stroke."""


def accuracy(options: Namespace) -> None:
    rows: list[tuple[str, ...]] = []
    for name, actions in _sets(options).items():
        peer = _mediapipe(options.mediapipe, actions) if options.mediapipe else []
        if peer:
            rows.append(
                (name, "MediaPipe", *_score(actions, peer), f"{_cpu(peer):.2f}", "1.00", "", "")
            )
        for title, model in _detectors(options).items():
            found = [
                clips.watch(clips.pictures_of(one.clip), model) for one in counted(name, actions)
            ]
            delays = np.array([delay for one in found for delay in one.delays])
            timing = (
                [f"{np.median(delays):.2f}", f"{(delays <= _PROMPT).mean():.0%}"]
                if len(delays)
                else ["", ""]
            )
            ratio = f"{_cpu(found) / _cpu(peer):.2f}" if peer else ""
            rows.append(
                (name, title, *_score(actions, found), f"{_cpu(found):.2f}", ratio, *timing)
            )
    columns = ("CPU ms\na frame", "Of\nMediaPipe's", "Median\ndelay (s)", f"Within\n{_PROMPT} s")
    print_table("Real clips, camera alone", rows, ("Data", "Detector", *_SCORES, *columns), left=2)


def degraded(options: Namespace) -> None:
    rows = []
    for name, actions in _sets(options).items():
        for title, model in _detectors(options).items():
            for change, variant in clips.VARIANTS.items():
                shown = (variant(clips.pictures_of(one.clip)) for one in counted(change, actions))
                found = [clips.watch(images, model) for images in shown]
                if change == clips.MIRRORED:
                    found = [
                        one._replace(gestures=[clips.OTHER_WAY.get(g, g) for g in one.gestures])
                        for one in found
                    ]
                rows.append((name, title, change, *_score(actions, found)))
    print_table("The same clips, changed", rows, ("Data", "Detector", "Change", *_SCORES), left=3)


def cross_validation(options: Namespace) -> None:
    """Each set is scored with the thresholds that do best on the other sets."""
    if len(sets := _sets(options)) < 2:
        say("Cross-validation needs two sets of clips; give more with --clips")
        return
    rows = []
    for title, model in _detectors(options).items():
        tallies = {name: _tallies(name, actions, model) for name, actions in sets.items()}
        for name, own in tallies.items():
            others = [one for one in tallies.values() if one is not own]
            balance = {limits: sum(one[limits].balance for one in others) for limits in own}
            best = max(balance, key=balance.__getitem__)
            rows.append((name, title, *own[best].shares(), best.slant, best.view, best.evidence))
    columns = ("Data", "Detector", *_SCORES, "Slant", "View (m)", "Evidence")
    print_table("With thresholds chosen on the other sets", rows, columns, left=2)


def false_gestures(options: Namespace) -> None:
    if not options.footage:
        say("False gestures are not counted; give recordings without gestures with --footage")
        return
    rows = []
    for title, model in _detectors(options).items():
        found = {
            name: clips.watch(clips.pictures_of(name), model, mirrored=False)
            for name in counted(title, options.footage)
        }
        rows += [
            (title, name, *_counts([one]))
            for name, one in found.items()
            if one.gestures or one.poses
        ]
        rows.append((title, f"All {len(found)}", *_counts(found.values())))
    columns = ("Detector", "Recording", "Frames", "Gestures", "Held poses")
    print_table("Real footage without gestures", rows, columns, left=2)


def _sets(options: Namespace) -> dict[str, list[Action]]:
    folders = [options.data.expanduser() / "clips", *(one.expanduser() for one in options.clips)]
    found = {"/".join(one.resolve().parts[-2:]): read_clips(one) for one in folders}
    for index, (name, actions) in enumerate(found.items()):
        if not actions and (index or not options.clips):
            raise FileError(f"{name} holds no GESTURE/*.mp4")
    return {name: actions for name, actions in found.items() if actions}


def _detectors(options: Namespace) -> dict[str, str]:
    """By name, the value of `hand_model`."""
    return {read_detector(one).name: one for one in (BUILT_IN, options.hand_model)}


def _tallies(name: str, actions: Sequence[Action], model: str) -> dict[Limits, GestureTally]:
    found = [(one, clips.with_each_candidate(one.clip, model)) for one in counted(name, actions)]
    return {k: GestureTally.of((one, each[k]) for one, each in found) for k in clips.CANDIDATES}


def _mediapipe(python: Path, actions: Sequence[Action]) -> list[ClipRun]:
    # Without -I, modules beside the script would hide the standard library's.
    line = [python.expanduser(), "-I", mediapipe_peer.__file__, *(one.clip for one in actions)]
    try:
        done = subprocess.run(list(map(str, line)), capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.stderr.splitlines()[-1]
        raise FileError(f"{python} cannot run MediaPipe 0.10.21: {cause}") from None
    found = map(json.loads, done.stdout.splitlines())
    return [ClipRun(gestures, [], [], cpu, pictures) for gestures, cpu, pictures in found]


def _score(actions: Sequence[Action], found: Sequence[ClipRun]) -> tuple[str, str]:
    return GestureTally.of(zip(actions, (one.gestures for one in found), strict=True)).shares()


def _cpu(found: Sequence[ClipRun]) -> float:
    return 1000 * sum(one.cpu for one in found) / max(sum(one.pictures for one in found), 1)


def _counts(found: Iterable[ClipRun]) -> list[int]:
    return np.sum(
        [(one.pictures + 1, len(one.gestures), len(one.poses)) for one in found], 0
    ).tolist()
