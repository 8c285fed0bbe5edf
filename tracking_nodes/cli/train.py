"""`tracking-nodes train`."""

import math
import os
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import cv2

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.errors import ExpectedError, FileError
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.detector_model import metadata_of, model_path, write_model
from tracking_nodes.storage.whole_file import refuse_to_overwrite
from tracking_nodes.terminal import print_table, progress, say
from tracking_nodes.training.recordings import background_frames
from tracking_nodes.training.samples import Studio, Subject
from tracking_nodes.training.subjects import gather_subjects
from tracking_nodes.training.validation import Validation, examine

_VALIDATION = (50, 1500)
"""The fewest and the most held-out images. Between them, there is one for every few steps."""
_LINES = 10
_POOR = 0.8


def run(options: Namespace) -> int:
    cv2.setNumThreads(0)
    subjects = gather_subjects(options.targets, options.size, options.truth)
    targets = [subject.target for subject in subjects]
    name = "_and_".join(target.label for target in targets).replace(os.sep, "_")
    path = model_path(options.out or f"{name}.onnx")
    _make_way(path, options.overwrite)
    backgrounds = []
    for source_name in options.backgrounds:
        with closing(open_source(source_name)) as source:
            backgrounds += background_frames(source)
    if missing := [name for name in ("torch", "timm", "onnx") if not find_spec(name)]:
        raise ExpectedError(
            f"training needs {', '.join(missing)}; in the checkout, run: pip install '.[train]'"
        )
    for label, width, height in targets:
        say(f"Target {label}: {width:g} x {height:g} m")
    graph, validation = _train(subjects, backgrounds, options)
    write_model(path, graph)
    _report(validation)
    say(f"Wrote {path} ({len(graph) / 1e6:.1f} MB) in {time.process_time() / 60:.1f} CPU minutes")
    return 0


def _make_way(path: Path, overwrite: bool) -> None:
    """Before training, which would otherwise be lost."""
    refuse_to_overwrite(path, overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    if not os.access(path.parent, os.W_OK):
        raise FileError(f"cannot write in {path.parent}; choose another --out")


def _train(
    subjects: Sequence[Subject], backgrounds: Sequence[Array], options: Namespace
) -> tuple[bytes, Validation]:
    from tracking_nodes.training.export import to_onnx
    from tracking_nodes.training.trainer import calibrate, fit_network, fit_selector

    studio, steps = Studio(subjects, backgrounds, seed=0), options.steps
    with progress("Training") as advance:
        ssd = fit_network(studio, len(subjects), steps, options.backbone, _teller(steps, advance))
    images = min(max(steps // 4, _VALIDATION[0]), _VALIDATION[1])
    calibrate(ssd, studio, images)
    validation = examine(Network(to_onnx(ssd, {})), Studio(subjects, (), seed=1), subjects, images)
    selector = fit_selector(validation.depths, validation.best_heads)
    return to_onnx(ssd, metadata_of([subject.target for subject in subjects], selector)), validation


def _teller(steps: int, advance: Callable[[float], None]) -> Callable[[int, float], None]:
    """A bar for a terminal, and lines that a log keeps too."""
    losses, start = [], time.monotonic()

    def tell(done: int, loss: float) -> None:
        losses.append(loss)
        advance(done / steps)
        if done % math.ceil(steps / _LINES) == 0:
            left = (time.monotonic() - start) * (steps / done - 1) / 60
            say(f"Step {done} of {steps}: loss {fmean(losses):.3f}, {left:.0f} min left")
            losses.clear()

    return tell


def _report(validation: Validation) -> None:
    scores = {
        "new drawn scenes": validation.drawn.mean,
        "the end of each recording": validation.recorded.mean,
    }
    scores = {name: score for name, score in scores.items() if not math.isnan(score)}
    rows = [(f"mAP at IoU 0.5 in {name}", f"{score:.3f}") for name, score in scores.items()]
    rows.append(
        (
            "False alarms among decoys",
            f"{sum(validation.alarms)} of {len(validation.alarms)} images",
        )
    )
    print_table("Held out from training", rows)
    if min(scores.values(), default=0) < _POOR:
        say("That is poor: give more --steps, more views, or a target with a bolder pattern.")
