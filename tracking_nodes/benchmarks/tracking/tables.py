"""`tracking-nodes bench tracking`."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import cv2

from tracking_nodes.benchmarks.suite_options import chosen, values_for
from tracking_nodes.benchmarks.tracking.benchmark import (
    TrackingScore,
    find_sequences,
    images_of,
    run_sequence,
    truth_of,
)
from tracking_nodes.benchmarks.tracking.calibration import cross_validate, fit_score, record_cues
from tracking_nodes.benchmarks.tracking.cost import SIZES, memory_over_time, time_by_size
from tracking_nodes.benchmarks.tracking.many_targets import FRAMES, GROUPS, tile_of, time_by_targets
from tracking_nodes.benchmarks.tracking.metrics import (
    Recovery,
    Reliability,
    is_present,
    reliability,
)
from tracking_nodes.benchmarks.tracking.peers import PEERS, ours, peer, peers
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.terminal import print_table, progress, say

_PARTS = ("peers", "papers", "recovery", "score", "cost", "targets")
_PAPERS: dict[str, dict[str, Any]] = {
    "kcf alone": {"algorithm": "kcf"},
    "kcf + re-detection": {"algorithm": "kcf", "redetect": True},
    "stc alone": {"algorithm": "stc"},
    "ddlpt alone": {"algorithm": "ddlpt"},
    "ddlpt uncompressed": {"algorithm": "ddlpt", "compress": False},
    "mil alone": {"algorithm": "mil"},
}
_CLAIMS = (
    ("ddlpt alone", "stc alone", "precision +8.66%, overlap +17.04%"),
    ("ddlpt alone", "kcf alone", "precision +8.66%, overlap +17.04%"),
    ("ddlpt alone", "ddlpt uncompressed", "speed +9.17%"),
    ("mil alone", "MIL", "about +50%"),
    ("kcf + re-detection", "kcf alone", "about +15%"),
)
_COST_FRAMES = 120

Scores = Mapping[Path, Mapping[str, TrackingScore]]


class _Total(NamedTuple):
    auc: float
    precision: float
    speed: float


def run(options: Namespace) -> int:
    values = values_for("tracker", options)
    parts, name = chosen(options.parts, _PARTS), values["algorithm"]
    sequences = find_sequences(options.data)

    trackers = {name: partial(ours, values)}
    if "papers" in parts:
        plain = {**values, "redetect": False, "compress": True}
        trackers |= {title: partial(ours, plain | own) for title, own in _PAPERS.items()}
    if "peers" in parts:
        trackers |= {one: partial(peer, one) for one in peers()}
    scores: dict[Path, dict[str, TrackingScore]] = {}
    if set(parts) - {"score", "cost", "targets"}:
        with progress("Benchmarking") as advance:
            for sequence in sequences:
                scores[sequence] = run_sequence(sequence, trackers)
                advance(len(scores) / len(sequences))
        _print_accuracy(scores, name)
        _print_reliability(scores, [one for one in trackers if one not in PEERS])
    if "peers" in parts and (missing := [one for one in PEERS if one not in peers()]):
        say(
            f"This OpenCV has no {' or '.join(missing)}. To compare: pip uninstall "
            "opencv-python-headless, then pip install opencv-contrib-python-headless."
        )
    if "recovery" in parts:
        _print_recovery(scores, values, options.seed)
    if "score" in parts:
        _print_score_fit(sequences, options.seed)
    if "cost" in parts:
        _print_cost(sequences[0], values, options.frames)
    if "targets" in parts:
        _print_targets(sequences, values)
    return 0


def _print_accuracy(scores: Scores, name: str) -> None:
    totals = {
        tracker: _total([row[tracker] for row in scores.values()])
        for tracker in next(iter(scores.values()))
    }
    shown = [one for one in (name, *PEERS) if one in totals]
    rows = [
        (path.resolve().name, row[name].frames, *(f"{row[t].accuracy.auc:.3f}" for t in shown))
        for path, row in scores.items()
    ]
    print_table("Success AUC by sequence", rows, ("Sequence", "Frames", *shown))
    print_table(
        f"All {len(scores)} sequences, OpenCV {cv2.__version__}",
        [(n, f"{t.auc:.3f}", f"{t.precision:.3f}", f"{t.speed:.0f}") for n, t in totals.items()],
        ("Tracker", "Success AUC", "Precision at 20 px", "Frames per CPU second"),
    )
    if "CSRT" in totals:
        ratio = totals[name].speed / totals["CSRT"].speed
        say(f"{name} handles {ratio:.1f} times as many frames per CPU second as CSRT.")
    claims = [
        (one, other, claim, *map(_gain, totals[one], totals[other]))
        for one, other, claim in _CLAIMS
        if one in totals and other in totals
    ]
    if claims:
        columns = ("Tracker", "Against", "Claimed", "AUC", "Precision", "Speed")
        print_table("The papers' claims", claims, columns)


def _print_reliability(scores: Scores, names: Sequence[str]) -> None:
    totals = (sum((row[n].reliability for row in scores.values()), Reliability()) for n in names)
    rows = [(name, *total.rows().values()) for name, total in zip(names, totals, strict=True)]
    print_table("The score (right: IoU over 0.5)", rows, ("Tracker", *Reliability().rows()))


def _print_score_fit(sequences: Sequence[Path], seed: int) -> None:
    runs = []
    with progress("Recording cues") as advance:
        for done, path in enumerate(sequences, start=1):
            runs += record_cues(path, seed)
            advance(done / len(sequences))
    if len({one.sequence for one in runs}) < 2:
        say("Fitting the score needs two sequences or more, so that one can be left out.")
        return
    totals: defaultdict[tuple[str, str], Reliability] = defaultdict(Reliability)
    for one, scores in zip(runs, cross_validate(runs), strict=True):
        totals[one.algorithm, "Later" if one.start else "First"] += reliability(scores, one.right)
    rows = [(*group, *total.rows().values()) for group, total in totals.items()]
    columns = ("Algorithm", "Start frame", *Reliability().rows())
    print_table("The score, with each sequence left out of the fit", rows, columns)
    model = fit_score(runs)
    terms = {**model.weights._asdict(), **model.biases}
    fitted = [(term, f"{value:.2f}") for term, value in terms.items()]
    print_table("The score's fit to all sequences", fitted, ("Cue or algorithm", "Log odds"))


def _total(scores: Sequence[TrackingScore]) -> _Total:
    return _Total(
        fmean(score.accuracy.auc for score in scores),
        fmean(score.accuracy.precision for score in scores),
        sum(score.frames for score in scores) / sum(score.cpu_seconds for score in scores),
    )


def _gain(value: float, other: float) -> str:
    return f"{value / other - 1:+.1%}" if other else ""


def _print_recovery(scores: Scores, values: Mapping[str, Any], seed: int) -> None:
    """Occlusions are painted into the sequences that the target never leaves."""
    name, own, painted = values["algorithm"], Recovery(), Recovery()
    with progress("Occluding") as advance:
        for done, (path, row) in enumerate(scores.items(), start=1):
            if is_present(truth_of(path)).all():
                painted += run_sequence(path, {name: partial(ours, values)}, seed)[name].recovery
            else:
                own += row[name].recovery
            advance(done / len(scores))
    groups = {"Real": own, "Painted": painted, "Both": own + painted}
    rows = [(title, *group.rows().values()) for title, group in groups.items() if group.absent]
    print_table(f"Loss and recovery of {name}", rows, ("Absences", *own.rows()))


def _print_targets(sequences: Sequence[Path], values: Mapping[str, Any]) -> None:
    tiles, rows = [tile_of(path) for path in sequences[: max(GROUPS)]], []
    for footage in ("Moving", "Still"):
        costs = time_by_targets(values, tiles, footage == "Moving")
        rows += [
            (footage, size, f"{ms:.2f}", f"{ms / costs[0].ms:.1f}", f"{auc:.3f}")
            for size, (ms, auc) in zip(GROUPS, costs, strict=True)
        ]
    columns = ("Footage", "Targets", "CPU a frame (ms)", "Times one target's", "Success AUC")
    print_table(f"Many targets, in a mosaic of the first {FRAMES} frames", rows, columns)


def _print_cost(sequence: Path, values: Mapping[str, Any], frames: int) -> None:
    images, first = list(islice(images_of(sequence), _COST_FRAMES)), Box(*truth_of(sequence)[0])
    rows = [
        (f"{w}x{h}", f"{total:.2f}", f"{reading:.2f}", f"{total - reading:.2f}")
        for (w, h), (total, reading) in zip(SIZES, time_by_size(values, images, first), strict=True)
    ]
    title = f"CPU a frame (ms), {sequence.resolve().name} resized"
    print_table(title, rows, ("Image", "In all", "Reading patches", "The rest"))
    done = count(1)
    with progress("Soaking") as advance:
        marks = memory_over_time(
            values, images, first, frames, lambda: advance(next(done) / frames)
        )
        memory = [(so_far, f"{megabytes:.1f}") for so_far, megabytes in marks]
    print_table("Memory", memory, ("Frames", "Resident (MB)"))
