"""`tracking-nodes bench motion`."""

from argparse import Namespace
from statistics import fmean

import cv2

from tracking_nodes.benchmarks.motion.benchmark import MotionScore, contestants, run_sequence
from tracking_nodes.benchmarks.motion.metrics import find_sequences
from tracking_nodes.benchmarks.suite_options import values_for
from tracking_nodes.core.errors import FileError
from tracking_nodes.terminal import print_table, progress, say


def run(options: Namespace) -> int:
    values = values_for("motion_detector", options)
    sequences = find_sequences(options.data)
    scores: dict[str, dict[str, MotionScore]] = {}
    skipped = []
    with progress("Benchmarking") as advance:
        for index, sequence in enumerate(sequences, 1):
            name = "/".join(sequence.relative_to(options.data).parts) or sequence.resolve().name
            try:
                scores[name] = run_sequence(sequence, contestants(values))
            except FileError as error:
                skipped.append(error)
            advance(index / len(sequences))
    if not scores:
        raise skipped[0]

    for name, row in scores.items():
        _print(f"{name}, second half, OpenCV {cv2.__version__}", [row])
    if len(scores) > 1:
        _print(f"Mean of {len(scores)} sequences", list(scores.values()))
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
