"""Shows the tracker one picture at a time."""

import cv2
import numpy as np

from support.scenes import PERIOD, START, frame, true_box
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.tracker import Tracker


def started(box=None, **values):
    return Pipeline(Tracker, {"initial_box": box or true_box(0), **values})


def show_all(pipeline, index, pixels=None):
    """The targets after frame `index`."""
    image = frame(index) if pixels is None else Image(START + index * PERIOD, "camera", pixels)
    pipeline.add("image", image)
    # As the last of its recording, so that a frame after a gap needs no confirming.
    (step,) = pipeline.steps(final=True)
    return step.result.targets


def show(pipeline, index, pixels=None):
    """The first of them, or None."""
    return next(iter(show_all(pipeline, index, pixels)), None)


def watch(pipeline, indices):
    return [show(pipeline, index) for index in indices][-1]


def said(pipeline):
    return " | ".join(diagnostic.text for diagnostic in pipeline.capability.diagnostics())


def with_other(pixels, box, seed=2):
    """Paints a thing into `pixels`. With seed 1 it is a twin of the scenes' target."""
    x, y, w, h = map(round, box)
    coarse = np.random.default_rng(seed).integers(0, 255, (6, 6, 3), np.uint8)
    pixels[y : y + h, x : x + w] = cv2.resize(coarse, (w, h), interpolation=cv2.INTER_CUBIC)
    return pixels
