"""The published score: the probability that a box overlaps its target by an IoU over 0.5.

An algorithm's match compares a frame with what it has learned, so it stays high after a drift.
A logistic model adds cues that compare the box with the first one, which is never relearned.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.confidence import Look, pattern_of
from tracking_nodes.core.tracking.features import describe
from tracking_nodes.core.vision.patch import read_patch


class Cues(NamedTuple):
    log_match: float
    mean_match: float
    """Over recent frames. Each poor frame is a chance to drift, whose effect outlasts it."""
    likeness: float
    """The correlation of the box's HOG and colour features with the first box's."""
    separation: float
    """The fall since the first box in the colour distance between box and surround; 0 or less."""
    growth: float
    """The log of the area over the first box's, or 0 if it is smaller."""
    jump: float
    """log(1 + the longest jump so far, in target sides). A jump may have taken a look-alike."""


WEIGHTS = Cues(1.08, 1.62, 4.13, 7.25, -1.05, -0.98)
"""Log odds for a unit of each cue, as fitted by `bench tracking --parts score`."""
BIASES = {"auto": -0.22, "kcf": -0.61, "stc": -0.9, "ddlpt": -0.59, "mil": -1.01, "camshift": -2.18}
"""Log odds for each algorithm, from the same fit."""

_LEAST_MATCH = 0.05
"""A floor on the match, which keeps its log finite."""
_MATCH_RATE = 0.01
"""Per frame, of the mean match."""
_COMPARE_EVERY = 6
"""Frames between comparisons with the first box. Drift is slow."""
_MATCH_STEP = 0.25
"""A change in the match that brings the comparison forward, as at an occlusion or a return."""
_SIDE = 48
"""Pixels across the patch, whose middle half is the box: six HOG cells."""
_BOX, _PADDED, _CORE = 12, 8, 14
"""Pixels from the patch's edge: the box, with a cell of margin, and without its outline."""
_COLOURS = 16**3
"""Histogram bins. Finer ones would be too sparse for a few hundred pixels."""


class CueMeter:
    def __init__(self, pixels: Array, box: Box) -> None:
        features, self._first_separation = _appearance(pixels, box)
        self._first_look, self._first_area = Look(pattern_of(features)), box.w * box.h
        self.cues = Cues(0.0, 1.0, 1.0, 0.0, 0.0, 0.0)
        self._compared_match, self._frames_since = 1.0, _COMPARE_EVERY

    def measure(self, pixels: Array, box: Box, match: float, longest_jump: float) -> Cues:
        _, mean_match, likeness, separation, *_ = self.cues
        self._frames_since += 1
        if self._frames_since >= _COMPARE_EVERY or abs(match - self._compared_match) > _MATCH_STEP:
            self._compared_match, self._frames_since = match, 0
            features, separation = _appearance(pixels, box)
            likeness = self._first_look.likeness(pattern_of(features))
            separation = min(separation - self._first_separation, 0.0)
        self.cues = Cues(
            math.log(max(match, _LEAST_MATCH)),
            mean_match + _MATCH_RATE * (match - mean_match),
            likeness,
            separation,
            max(math.log(box.w * box.h / self._first_area), 0.0),
            math.log1p(longest_jump),
        )
        return self.cues


def probability(cues: Cues, algorithm: str) -> float:
    log_odds = sum(weight * cue for weight, cue in zip(WEIGHTS, cues, strict=True))
    return 1 / (1 + math.exp(-BIASES[algorithm] - log_odds))


def _appearance(pixels: Array, box: Box) -> tuple[Array, float]:
    """The box's features, and 1 less the Bhattacharyya coefficient of it and its surround."""
    patch = read_patch(pixels, box.centre, (2 * box.w, 2 * box.h), (_SIDE, _SIDE))
    features = describe(patch[_PADDED:-_PADDED, _PADDED:-_PADDED])[0][:, 1:-1, 1:-1]
    return features, _separation(patch.reshape(_SIDE, _SIDE, -1))


@kernel
def _separation(patch: Array) -> float:
    core, around = np.zeros(_COLOURS, np.float32), np.zeros(_COLOURS, np.float32)
    for y in range(_SIDE):
        for x in range(_SIDE):
            colour = 0
            for channel in range(patch.shape[2]):
                colour = 16 * colour + (patch[y, x, channel] >> 4)
            inset = min(x, y, _SIDE - 1 - x, _SIDE - 1 - y)
            core[colour] += inset >= _CORE
            around[colour] += inset < _BOX
    shared = np.float32(0)
    for colour in range(_COLOURS):
        shared += np.sqrt(core[colour] * around[colour])
    return 1 - float(shared) / math.sqrt(
        (_SIDE - 2 * _CORE) ** 2 * (_SIDE**2 - (_SIDE - 2 * _BOX) ** 2)
    )
