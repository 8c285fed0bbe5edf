"""One target: an algorithm, with prediction, re-detection and a memory of look-alikes round it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.algorithm import Algorithm, BoxMeasurement
from tracking_nodes.core.tracking.prediction import Prediction
from tracking_nodes.core.tracking.redetection import Redetector
from tracking_nodes.core.tracking.template import Template

_FOLLOW = 0.5
"""A lost target is still followed down to this share of the score at which it is lost."""
_IN_VIEW = 0.75
"""The score falls once less than this share of the box is in the image."""
_DROP = 0.7
"""A score that falls to this share of the last one is uncertain, as after a loss or a jump."""
_SECOND_GUESS = 0.8
"""Under this match at the prediction, the last box is tried too: a shaking camera reverses."""
_SWERVE = 0.2
"""Sides between the prediction and the last box from which the two searches can differ."""
_BASE_TRUST = 0.72
"""The factor on a score after a loss or a jump, at an SVM margin of 0. More accepts look-alikes."""
_TRUST_PER_MARGIN = 0.28
"""Added for each unit of SVM margin, so that the factor reaches 1 at a margin of 1."""
_LEAST_TRUST = 0.55
"""A floor on that factor, so that the SVM alone cannot veto a perfect match."""
_LEAST_MARGIN = -0.7
"""The SVM margin from which a candidate is checked. Background scores -1 or less."""
_TRAIN_EVERY = (4, 16)
"""Confident frames between updates of the SVM, each of which scans a tile: at first, and later."""
_EARLY = 32
"""Confident frames after which the SVM knows the scene, and needs only to keep up with it."""
_PROBATION = 40
"""Frames after a jump in which the search goes on, in case the wrong one was taken."""
_MARGIN_LEAD = 0.3
"""SVM margin by which a candidate must beat a confident box, so that the box does not hop."""
_MAX_DISTRACTORS = 4
"""Look-alikes that are remembered. Each can veto a re-detection near it."""
_DISTRACTOR_LIFETIME = 240
"""Confident frames after which a look-alike is forgotten, since it may have moved."""
_DISTRACTOR_LEAD = 0.15
"""By how much a measurement must beat a look-alike that it might be."""


class _Rival(NamedTuple):
    box: Box
    score: float
    frame: int


class Follower:
    def __init__(
        self,
        algorithm: Algorithm,
        redetector: Redetector | None,
        box: Box,
        stamp: int,
        thresholds: tuple[float, float],
    ) -> None:
        """`thresholds` are the matches under which the target is lost, and uncertain."""
        self.box = box
        """The best guess, even when lost."""
        self.longest_jump = 0.0
        """Between successive boxes in which the target was not lost, in its sides."""
        self._algorithm, self._redetector = algorithm, redetector
        self._lost_below, self._uncertain_below = thresholds
        self._prediction = Prediction(box, stamp)
        self._score = self._uncertain_below
        self._seen = box
        self._sure_frames = self._probation = 0
        self._rivals: list[_Rival] = []
        self._template: Template | None = None

    def shift(self, pixels: Array, stamp: int) -> bool:
        """Instead of `update`, if the picture in `box` has at most moved since the last one."""
        box = self._template and self._template.find(pixels, self._expected(pixels, stamp))
        if not box or _shown(box, pixels) < min(_IN_VIEW, _shown(self.box, pixels)):
            return False
        self.box = box
        self._prediction.correct(box, sure=self._score >= self._lost_below)
        if self._score >= self._lost_below:
            self._seen = box
        return True

    def update(self, pixels: Array, stamp: int, taken: Sequence[Box], shifts: bool) -> float:
        """Moves `box` and returns the match. `taken` are the boxes of other targets.

        `shifts` says that `shift` may be called next.
        """
        expected = self._expected(pixels, stamp)
        near = expected if self._algorithm.PREDICTS else self.box
        was_lost = self._score < self._lost_below
        best = self._locate(pixels, near)
        if best.score < _SECOND_GUESS and _apart(near, self.box) > _SWERVE:
            best = max(best, self._locate(pixels, self.box), key=lambda one: one.score)
        broken = was_lost or best.score < _DROP * self._score or _apart(best.box, near) > 1
        if broken:
            best = self._uncertain(best, pixels, taken)
        found = self._search(best, pixels, taken)
        best = found or best
        self._score = best.score

        if best.score >= self._lost_below:
            self.box = _on_image(best.box, pixels)
            best.learn()
            if found or was_lost:
                self._prediction = Prediction(self.box, stamp)
            else:
                self._prediction.correct(self.box)
            self._probation = max(self._probation - 1, 0)
            jump = _apart(self.box, self._seen)
            self.longest_jump = max(self.longest_jump, jump)
            if (found or broken) and jump > 1:
                self._probation = _PROBATION
            self._seen = self.box
            if best.score >= self._uncertain_below and not self._probation:
                self._study(pixels)
        elif best.score >= _FOLLOW * self._lost_below:
            self.box = _on_image(Box.around(*best.box.centre, *near[2:]), pixels)
            self._prediction.correct(self.box, sure=False)
        else:
            self.box = near
        self._template = Template(pixels, self.box) if shifts else None
        return best.score

    def _expected(self, pixels: Array, stamp: int) -> Box:
        return _on_image(Box.around(*self._prediction.advance(stamp), *self.box[2:]), pixels)

    def _locate(self, pixels: Array, near: Box) -> BoxMeasurement:
        """Beyond the image there are only its repeated edges, which are no evidence."""
        measurement = self._algorithm.locate(pixels, near)
        share = _shown(measurement.box, pixels)
        return measurement._replace(score=min(share / _IN_VIEW, 1) ** 2 * measurement.score)

    def _search(
        self, best: BoxMeasurement, pixels: Array, taken: Sequence[Box]
    ) -> BoxMeasurement | None:
        """A better measurement than `best`, if that is in question and the next tile holds one."""
        sure = best.score >= self._uncertain_below
        seen = best.score >= self._lost_below
        # A look-alike often outscores a target that is turning or blurred, but still in sight.
        if not self._redetector or (seen and not self._probation):
            return None
        box, margin = self._redetector.search(pixels)
        if margin < _LEAST_MARGIN or (seen and _apart(box, best.box) < (0.8 if sure else 0.3)):
            return None
        if sure and margin < self._redetector.margin(pixels, best.box) + _MARGIN_LEAD:
            return None
        other = self._uncertain(self._locate(pixels, box), pixels, taken)
        return other if other.score > max(0 if sure else best.score, self._lost_below) else None

    def _uncertain(
        self, measurement: BoxMeasurement, pixels: Array, taken: Sequence[Box]
    ) -> BoxMeasurement:
        """With its score as evidence that this is the same target, not one that looks like it."""
        faint = _FOLLOW * self._lost_below
        if measurement.score < faint:
            return measurement
        from_seen = _apart(measurement.box, self._seen)
        if any(_apart(measurement.box, box) < min(0.5, from_seen) for box in taken):
            return measurement._replace(score=0.0)
        for index, rival in enumerate(self._rivals):
            from_rival = _apart(measurement.box, rival.box)
            if from_rival < from_seen and measurement.score < rival.score + _DISTRACTOR_LEAD:
                if from_rival < 1 and measurement.score >= self._lost_below:
                    self._rivals[index] = rival._replace(box=measurement.box)
                return measurement._replace(score=0.0)
        if not self._redetector:
            return measurement
        trust = _BASE_TRUST + _TRUST_PER_MARGIN * self._redetector.margin(pixels, measurement.box)
        return measurement._replace(
            score=max(min(max(trust, _LEAST_TRUST), 1) * measurement.score, faint)
        )

    def _study(self, pixels: Array) -> None:
        """While the target is in plain view, whatever else matches well is a look-alike."""
        if not self._redetector:
            return
        self._redetector.restart(self.box)
        frame, self._sure_frames = self._sure_frames, self._sure_frames + 1
        if frame % _TRAIN_EVERY[frame >= _EARLY]:
            return
        self._rivals = [one for one in self._rivals if frame - one.frame < _DISTRACTOR_LIFETIME]
        candidate = self._redetector.learn(pixels, self.box)
        if candidate and candidate.margin > _LEAST_MARGIN:
            other = self._locate(pixels, candidate.box)
            if other.score >= self._lost_below and _apart(other.box, self.box) > 0.8:
                kept = [one for one in self._rivals if _apart(one.box, other.box) > 1]
                self._rivals = [*kept, _Rival(other.box, other.score, frame)][-_MAX_DISTRACTORS:]


def _apart(first: Box, second: Box) -> float:
    """The distance between the centres, in widths and heights of the second."""
    (x, y), (to_x, to_y) = first.centre, second.centre
    return math.hypot((x - to_x) / second.w, (y - to_y) / second.h)


def _shown(box: Box, pixels: Array) -> float:
    """The share of the box that is in the image."""
    inside = box.clipped(pixels.shape[1], pixels.shape[0])
    return inside.w * inside.h / (box.w * box.h)


def _on_image(box: Box, pixels: Array) -> Box:
    x, y = box.centre
    return Box.around(min(max(x, 0), pixels.shape[1]), min(max(y, 0), pixels.shape[0]), *box[2:])
