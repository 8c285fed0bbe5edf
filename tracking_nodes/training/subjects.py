"""Turns what a user names, pictures and labelled recordings, into the subjects of training."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.benchmarks.tracking.metrics import is_present, read_truth
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.model import TargetClass
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.sources.image_folder import IMAGE_SUFFIXES
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.target_pictures import SHAPES, read_picture
from tracking_nodes.training.recordings import marks_of_boxes, marks_of_truth, recorded_subject
from tracking_nodes.training.samples import Subject
from tracking_nodes.training.views import TargetView

Size = tuple[float, ...]
"""A width, a width and a height, or nothing."""

_BOARD = "chessboard"
_THINNEST = 20
_STRETCH = 1.25
_DRAWN = {f"sim:{label}": (label, shape) for label, shape in SHAPES.items()}


def gather_subjects(
    names: Sequence[str], sizes: Sequence[Size], truths: Sequence[Path]
) -> list[Subject]:
    """One for each label. One size serves all names; truths go to the recordings that have none."""
    if len(sizes) not in (0, 1, len(names)):
        raise ParameterError(f"give --size once, or once for each of the {len(names)} targets")
    subjects: dict[str, Subject] = {}
    left = iter(truths)
    for index, name in enumerate(names):
        subject = _subject(name, sizes[index % len(sizes)] if sizes else (), left)
        label = subject.target.label
        subjects[label] = _joined(subjects[label], subject) if label in subjects else subject
    if unused := next(left, None):
        raise ParameterError(f"--truth {unused} belongs to no recording that needs one")
    return list(subjects.values())


def chessboard(columns: int, rows: int) -> Array:
    """BGRA, without a margin."""
    squares = np.array(20 + 215 * (np.indices((rows, columns)).sum(axis=0) % 2), np.uint8)
    return cv2.cvtColor(np.kron(squares, np.ones((32, 32), np.uint8)), cv2.COLOR_GRAY2BGRA)


def _subject(name: str, size: Size, truths: Iterator[Path]) -> Subject:
    path = Path(name).expanduser()
    if name in _DRAWN:
        label, shape = _DRAWN[name]
        picture, size = read_picture(name), size or (shape.width, shape.height)
    elif name.startswith(f"{_BOARD}:"):
        if not (grid := re.fullmatch(r".*:([1-9]\d?)x([1-9]\d?)", name.lower())):
            raise ParameterError(f"{name} must count the squares, as {_BOARD}:10x7 does")
        label, picture = _BOARD, chessboard(*map(int, grid.groups()))
    elif path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir():
        label, picture = path.stem, read_picture(name)
    else:
        return _recorded(name, size, truths)
    proportion = picture.shape[0] / picture.shape[1]
    target = _target(name, label, size, proportion)
    if not 1 / _STRETCH <= target.height / target.width / proportion <= _STRETCH:
        raise ParameterError(
            f"{name} is {picture.shape[1]} x {picture.shape[0]} pixels, which does not fit --size "
            f"{target.width:g}x{target.height:g}; cut it to the target, or give the width first"
        )
    return Subject(target, [TargetView.of_picture(picture, target.width, target.height)])


def _recorded(name: str, size: Size, truths: Iterator[Path]) -> Subject:
    with closing(open_source(name)) as source:
        if known := source.target:
            target = TargetClass(known.label or _stem(name), known.shape.width, known.shape.height)
            return recorded_subject(source, target, marks_of_truth(known))
        if not (file := next(truths, None)):
            raise ParameterError(
                f"{name} does not say where the target is; add --truth with a row x,y,w,h per frame"
            )
        boxes = read_truth(file)
        _, _, w, h = boxes[is_present(boxes)].T
        target = _target(name, _stem(name), size, float(np.median(h / w)))
        return recorded_subject(source, target, marks_of_boxes(boxes))


def _stem(name: str) -> str:
    return Path(name).absolute().stem


def _target(name: str, label: str, size: Size, proportion: float) -> TargetClass:
    if not size:
        raise ParameterError(f"the size of {name} is unknown; give its width in metres with --size")
    if not 1 / _THINNEST <= proportion <= _THINNEST:
        raise ParameterError(
            f"{name} is too thin to detect: over {_THINNEST} times as long as wide"
        )
    return TargetClass(label, size[0], size[1] if size[1:] else round(size[0] * proportion, 6))


def _joined(one: Subject, other: Subject) -> Subject:
    if not np.isclose(one.target.width, other.target.width, rtol=0.05):
        raise ParameterError(
            f"two targets of different sizes are called {one.target.label}; rename one"
        )
    return Subject(
        one.target,
        [*one.views, *other.views],
        [*one.backgrounds, *other.backgrounds],
        [*one.decoys, *other.decoys],
        [*one.held_out, *other.held_out],
    )
