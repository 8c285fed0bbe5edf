"""Cuts a target out of a labelled recording, and keeps the rest as its background."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.benchmarks.detection.frames import camera_of, images_of
from tracking_nodes.benchmarks.tracking.metrics import is_present
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.model import DetectorImage, TargetClass
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.target.shape import UNIT_CORNERS
from tracking_nodes.sources.source import Source
from tracking_nodes.sources.target_truth import TargetTruth
from tracking_nodes.training.samples import Subject
from tracking_nodes.training.views import TargetView

FRAMES = 300
_TRAINED = 0.8
"""Of the frames. The others come last, since neighbouring frames are nearly the same."""
_LEAST_SIDE = 12
_TILT = 35


class Mark(NamedTuple):
    """Where the target is in one frame."""

    outline: Array
    span: float
    exact: bool
    """Whether `outline` is the target's own, and not only its box."""

    @property
    def box(self) -> Box:
        return Box(*self.outline.min(axis=0).tolist(), *np.ptp(self.outline, axis=0).tolist())


def marks_of_boxes(boxes: Array) -> list[Mark | None]:
    return [
        Mark(box[:2] + (UNIT_CORNERS + 1) / 2 * box[2:], box[2:].max(), False) if present else None
        for box, present in zip(boxes, is_present(boxes), strict=True)
    ]


def marks_of_truth(truth: TargetTruth) -> list[Mark | None]:
    lens, marks = Lens(truth.info, rectified=False), list[Mark | None]()
    size = max(truth.shape.width, truth.shape.height)
    for pose in truth.seen:
        outline = truth.shape.pixels(pose, lens) + 0.5
        outline = outline[np.isfinite(outline[:, 0])]
        seen = len(outline) > 2 and pose[2, 3] > 0
        marks.append(Mark(outline, lens.pinhole.fx * size / pose[2, 3], True) if seen else None)
    return marks


def recorded_subject(source: Source, target: TargetClass, marks: Sequence[Mark | None]) -> Subject:
    if (count := camera_of(source).count) != len(marks):
        raise FileError(f"{source.name} has {count} frames, but its truth has {len(marks)} rows")
    random = np.random.default_rng(0)
    views, decoys, backgrounds, held_out = [], [], [], []
    for number, image in images_of(source, FRAMES):
        if number >= count:
            break  # A video's header may count too few.
        pixels, mark = canvas_of(image.pixels), marks[number]
        height, width = pixels.shape[:2]
        box = mark.box.clipped(width, height) if mark else Box(0, 0, 0, 0)
        if number >= _TRAINED * count:
            frame = DetectorImage(pixels)
            small = Box(*(frame.scale * value for value in box))
            held_out.append(
                (frame.pixels, [Detection(small, 1, target.label)] * bool(box.w * box.h))
            )
            continue
        if mark and box.w * box.h:
            whole = box.w * box.h > 0.95 * mark.box.w * mark.box.h and min(box[2:]) >= _LEAST_SIDE
            views += [_cut(pixels, mark, random)] if whole else []
            _hide(pixels, box)
            if whole:
                shift = random.random(2) * (width - box.w, height - box.h) - box[:2]
                decoys.append(_cut(pixels, mark._replace(outline=mark.outline + shift), random))
        backgrounds.append(DetectorImage(pixels).pixels)
    if not views:
        raise FileError(
            f"the first {_TRAINED:.0%} of {source.name} never shows the whole target at "
            f"{_LEAST_SIDE} pixels or more; check its truth"
        )
    return Subject(target, views, backgrounds, decoys, held_out)


def background_frames(source: Source) -> list[Array]:
    return [DetectorImage(image.pixels).pixels for _, image in images_of(source, FRAMES)]


def _cut(pixels: Array, mark: Mark, random: np.random.Generator) -> TargetView:
    """A box holds some background too. It fades out beyond the box, and is hardly turned."""
    margin = 2 if mark.exact else random.uniform(0.05, 0.3) * min(mark.box[2:]) + 2
    size = np.ceil(np.add(mark.box[2:], 2 * margin)).astype(int)
    patch = cv2.getRectSubPix(pixels, size.tolist(), np.subtract(mark.box.centre, 0.5).tolist())
    outline = mark.outline - mark.box.centre + size / 2
    outside = np.full(patch.shape[:2], 255, np.uint8)
    cv2.fillPoly(outside, [np.array((outline - 0.5) * 16, np.int32)], 0, cv2.LINE_8, 4)
    fade = 1 - cv2.distanceTransform(outside, cv2.DIST_L2, 3) / (1 if mark.exact else margin)
    patch = np.dstack([patch, np.array(255 * fade.clip(0, 1), np.uint8)])
    return TargetView(patch, outline, mark.span, 180 if mark.exact else 8, _TILT)


def _hide(pixels: Array, box: Box) -> None:
    x, y, w, h = Box.around(*box.centre, 1.2 * box.w + 2, 1.2 * box.h + 2)
    pixels[max(int(y), 0) : int(y + h), max(int(x), 0) : int(x + w)] = cv2.mean(pixels)[:3]
