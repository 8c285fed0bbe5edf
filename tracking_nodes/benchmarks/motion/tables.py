"""`tracking-nodes bench motion`."""

from argparse import Namespace
from statistics import fmean

import cv2

from tracking_nodes.benchmarks.motion.benchmark import (
    MotionScore,
    contestants,
    run_sequence,
    time_enlarged,
)
from tracking_nodes.benchmarks.motion.metrics import find_sequences
from tracking_nodes.benchmarks.suite_options import values_for
from tracking_nodes.core.errors import FileError
from tracking_nodes.terminal import print_table, progress, say

_ENLARGEMENTS = (2, 4)


def run(options: Namespace) -> int:
    values = values_for("motion_detector", options)
    sequences = find_sequences(options.data)
    scores: dict[str, dict[str, MotionScore]] = {}
    skipped, enlarged = [], []
    with progress("Benchmarking") as advance:
        for index, sequence in enumerate(sequences, 1):
            name = "/".join(sequence.relative_to(options.data).parts) or sequence.resolve().name
            try:
                scores[name] = run_sequence(sequence, contestants(values))
                enlarged += [(name, time_enlarged(sequence, values, k)) for k in _ENLARGEMENTS]
            except FileError as error:
                skipped.append(error)
            advance(index / len(sequences))
    if not scores:
        raise skipped[0]

    for name, row in scores.items():
        _print(f"{name}, second half, OpenCV {cv2.__version__}", [row])
    if len(scores) > 1:
        _print(f"Mean of {len(scores)} sequences", list(scores.values()))
    rows = [
        (
            name,
            "{}x{}".format(*size),
            f"{1000 * own:.1f}",
            f"{1000 * peer:.1f}",
            f"{own / peer:.2f}",
        )
        for name, (size, own, peer) in enlarged
    ]
    columns = "Sequence", "Size", f"{values['method']} (ms)", "MOG2 (ms)", "Ratio"
    print_table("CPU a frame, with the frames enlarged", rows, columns, left=2)
    for reason in skipped:
        say(f"Left out: {reason}")
    return 0


def _print(title: str, sequences: list[dict[str, MotionScore]]) -> None:
    rows = []
    for method in sequences[0]:
        own = [row[method] for row in sequences]
        figures = [(s.tally.f_measure, s.tally.precision, s.tally.recall) for s in own]
        cost = fmean(1000 * s.cpu_seconds / s.frames for s in own)
        means = (f"{fmean(column):.3f}" for column in zip(*figures, strict=True))
        rows.append((method, *means, f"{cost:.1f}"))
    print_table(title, rows, ("Method", "F-measure", "Precision", "Recall", "CPU a frame (ms)"))
