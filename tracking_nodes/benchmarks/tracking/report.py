"""The tracker against truth, in a report."""

from matplotlib.figure import Figure

from tracking_nodes.benchmarks.tracking.metrics import (
    OVERLAPS,
    RADII,
    Accuracy,
    accuracy,
    is_right,
    recovery,
    reliability,
)
from tracking_nodes.core.arrays import Array
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.report import Picture, plot
from tracking_nodes.replay.results.tracker import TrackerResults


def add_truth(outcome: Outcome, truth: Array) -> None:
    """Scores the first target. `truth` has a row x, y, w, h for each of the tracker's frames."""
    results = outcome.results["tracker"]
    assert isinstance(results, TrackerResults)
    if len(results.stamps) != len(truth):
        frames = len(results.stamps)
        outcome.notes.append(f"not scored: --truth has {len(truth)} rows for {frames} frames")
        return
    found, losses = accuracy(results.boxes, truth), recovery(results.boxes, results.lost, truth)
    rows = found.rows() | (losses.rows() if losses.absent else {})
    rows |= reliability(results.scores, is_right(results.boxes, truth)).rows()
    outcome.add_table("tracker", AGAINST_TRUTH, rows)
    outcome.sections["tracker"].plots.append(_curves(found))


def _curves(found: Accuracy) -> Picture:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    success, precision = figure.subplots(1, 2, sharey=True)
    success.plot(OVERLAPS, found.successes)
    success.set(title=f"Success: AUC {found.auc:.3f}", xlabel="overlap (IoU) exceeded")
    success.set(ylabel="share of frames", xlim=(0, 1), ylim=(0, 1.03))
    precision.plot(RADII, found.precisions)
    precision.set(title=f"Precision: {found.precision:.3f} at 20 px", xlim=(0, RADII[-1]))
    precision.set(xlabel="centre error allowed (px)")
    for axes in (success, precision):
        axes.grid(alpha=0.3)
    return plot("Success and precision plots, over the frames that hold the target.", figure)
