"""`tracking-nodes bench tracking`."""

from argparse import Namespace
from statistics import fmean

import cv2

from tracking_nodes.cli.terminal import print_table, progress, say
from tracking_nodes.evaluation.tracking_benchmark import (
    PEER,
    Score,
    find_sequences,
    has_peer,
    run_sequence,
)
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather


def run(options: Namespace) -> int:
    values = gather(specs_of(["tracker"]), options.params, options.assignments)["tracker"]
    sequences = find_sequences(options.data)
    cv2.setNumThreads(0)
    scores: dict[str, dict[str, Score]] = {}
    with progress("Benchmarking") as advance:
        for sequence in sequences:
            scores[sequence.resolve().name] = run_sequence(sequence, values, has_peer())
            advance(len(scores) / len(sequences))

    trackers = list(next(iter(scores.values())))
    rows = [
        (name, row[trackers[0]].frames, *(f"{row[t].accuracy.auc:.3f}" for t in trackers))
        for name, row in scores.items()
    ]
    print_table("Success AUC by sequence", rows, ("Sequence", "Frames", *trackers))

    totals, speeds = [], {}
    for tracker in trackers:
        own = [row[tracker] for row in scores.values()]
        speeds[tracker] = sum(s.frames for s in own) / sum(s.cpu_seconds for s in own)
        auc, precision = (
            fmean(s.accuracy.auc for s in own),
            fmean(s.accuracy.precision for s in own),
        )
        totals.append((tracker, f"{auc:.3f}", f"{precision:.3f}", f"{speeds[tracker]:.0f}"))
    columns = ("Tracker", "Success AUC", "Precision at 20 px", "Frames per CPU second")
    print_table(f"All {len(scores)} sequences, OpenCV {cv2.__version__}", totals, columns)
    if PEER in speeds:
        ratio = speeds[trackers[0]] / speeds[PEER]
        say(f"{trackers[0]} handles {ratio:.1f} times as many frames per CPU second as {PEER}.")
    else:
        say(
            f"This OpenCV has no {PEER}. To compare: pip uninstall opencv-python-headless, "
            "then pip install opencv-contrib-python-headless."
        )
    return 0
