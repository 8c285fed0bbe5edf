"""Joins a detector's hands from picture to picture."""

from collections.abc import Iterator, Sequence

import numpy as np

from tracking_nodes.core.estimation.assignment import assign
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures
from tracking_nodes.core.gesture.free_hand import FreeHand
from tracking_nodes.core.gesture.hand_detector import DOUBTFUL, HandDetection

_MOST = 10
"""Hands and candidates that are kept, the most confident first."""
_FIRST_SCORE = 0.24
"""The least that starts a candidate."""
_LEAST_AFFINITY = (0.15, 0.45), (0.6, 0.02)
"""Scores, and the affinities that they need."""
_POWER = 3
"""Of the scores in the assignment: a detection twice as strong may fit eight times worse."""
_LEAST_CONFIDENCE = 0.17
"""Below it, a hand has gone and its track has settled on clutter."""
_LOST_AFTER = 0.35
"""Seconds without a detection."""


class HandTracker:
    def __init__(self, ids: Iterator[str]) -> None:
        self.hands: list[FreeHand] = []
        self._ids = ids

    def update(self, found: Sequence[HandDetection], pictures: AlignedPictures) -> None:
        if pictures.now_from_before is not None:
            for hand in self.hands:
                hand.compensate(pictures.now_from_before)
        pairs = self._associate(found, pictures.time)
        for index, hand in enumerate(self.hands):
            hand.update(found[pairs[index]] if index in pairs else None, pictures)
            if hand.vote.won and not hand.id:
                hand.id = next(self._ids)
        self.hands = [
            hand
            for hand in self.hands
            if pictures.time - hand.seen < _LOST_AFTER
            and not hand.vote.exits
            and (
                hand.confidence > _LEAST_CONFIDENCE
                or not hand.detected
                or hand.detection.score > DOUBTFUL
            )
        ]
        new = (one for index, one in enumerate(found) if index not in pairs.values())
        self.hands += [FreeHand(one, pictures) for one in new if one.score > _FIRST_SCORE]
        self.hands.sort(key=lambda hand: -hand.confidence)
        del self.hands[_MOST:]

    def _associate(self, found: Sequence[HandDetection], time: float) -> dict[int, int]:
        """The product of scores pairs sure hands with sure detections, so clutter takes none."""
        if not (self.hands and found):
            return {}
        near = np.array([hand.affinities(found, time) for hand in self.hands])
        scores = np.array([one.score for one in found])
        # The weaker a detection is, the better it must fit.
        near[near < np.interp(scores, *_LEAST_AFFINITY)] = 0
        worth = np.outer([hand.confidence for hand in self.hands], scores)
        return assign(near * worth**_POWER)
