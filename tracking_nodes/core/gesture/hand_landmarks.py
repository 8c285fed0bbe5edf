"""The hand detector that adds MediaPipe's landmarks to the built-in one.

MediaPipe loses hands that are blurred or far away, and its palm detector is slow. So the built-in
detector finds hands in every picture, and the models confirm them a few times a second.
"""

import math
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.core.gesture.hand_detector import HandDetection, HandDetector
from tracking_nodes.core.gesture.mediapipe_models import LandmarkModel, PalmModel, Region

_LANDMARK_PERIOD, _SEARCH_PERIOD = 0.11, 0.32
"""The least seconds between two runs of the landmark model on a hand, and of the palm detector."""
_MOST = 2
"""Hands that have landmarks at once."""
_PRESENT = 0.7
"""The landmark model's least chance of a hand."""
_CONFIRMED = 0.85
"""The score of a hand that it has found."""
_WORTH_A_LOOK = (0.2, 0.45)
"""The built-in detector's least score for a search, without and with another hand known."""
_SEARCHED = 7.0
"""Palm widths across the region that is searched round such a detection."""
_SMALLEST = 17.0
"""Pixels of the original picture across a palm, below which landmarks are guesses."""
_PALM_BONES = ((0, 9, 0.092), (5, 17, 0.061))
"""Two landmarks, and the metres between them."""


class HandModels(NamedTuple):
    palm: PalmModel
    landmarks: LandmarkModel


class _Known(NamedTuple):
    region: Region
    """In the original picture, when the landmarks were last found."""
    time: float
    anchor: Array
    """Where the hand was then, in the working picture."""
    hand: HandDetection
    """The newest."""


class LandmarkDetector:
    name = "MediaPipe landmarks"

    def __init__(self, built_in: HandDetector, models: HandModels) -> None:
        self._built_in, self._models = built_in, models
        self._known: list[_Known] = []
        self._searched = -math.inf
        self._searches = 0

    def detect(self, pictures: AlignedPictures) -> list[HandDetection]:
        others = list(self._built_in.detect(pictures))
        if not pictures.interval:
            self._known, self._searched = [], -math.inf
        known, self._known = self._known, []
        for one in known:
            self._follow(one, pictures, others)
        if len(self._known) < _MOST and pictures.time - self._searched >= _SEARCH_PERIOD:
            self._search(pictures, others)
        return [one.hand for one in self._known] + others

    def _follow(
        self, known: _Known, pictures: AlignedPictures, others: list[HandDetection]
    ) -> None:
        same = _same_hand(known.hand, others)
        if same and pictures.time - known.time < _LANDMARK_PERIOD:
            _remove(same, others)
            self._known.append(
                known._replace(hand=same._replace(score=max(same.score, _CONFIRMED)))
            )
            return
        shift = complex(*((same or known.hand).centre - known.anchor) * pictures.gain)
        region = known.region._replace(centre=known.region.centre + shift)
        self._confirm(region, pictures, others)

    def _search(self, pictures: AlignedPictures, others: list[HandDetection]) -> None:
        """Round each likely hand in turn, and without any known hand also in the whole picture."""
        least, (height, width) = _WORTH_A_LOOK[bool(self._known)], pictures.original.shape[:2]
        gain, longest = pictures.gain, max(width, height)
        places = [
            Region(complex(*one.centre * gain), min(_SEARCHED * one.width * gain[0], longest))
            for one in others[:2]
            if one.score > least and one.lowered < 0.5 and one.width * gain[0] > _SMALLEST
        ]
        if not self._known and not (places and others[0].score > _WORTH_A_LOOK[1]):
            places.append(Region(complex(width, height) / 2, longest))
        if places:
            self._searched, self._searches = pictures.time, self._searches + 1
            within = places[self._searches % len(places)]
            if region := self._models.palm.best_hand(pictures.original, within):
                self._confirm(region, pictures, others)

    def _confirm(
        self, region: Region, pictures: AlignedPictures, others: list[HandDetection]
    ) -> None:
        """A hand in the region becomes known, and takes the place of its detection in `others`."""
        landmarks, chance = self._models.landmarks.landmarks(pictures.original, region)
        if chance < _PRESENT:
            return
        scale = pictures.gain.mean()
        centre = landmarks[1:, :2].mean(axis=0) / pictures.gain
        spans = (math.dist(landmarks[a], landmarks[b]) / metres for a, b, metres in _PALM_BONES)
        hand = HandDetection(centre, max(PALM * max(spans) / scale, 1), _CONFIRMED)
        known = any(math.dist(centre, one.hand.centre) < hand.width for one in self._known)
        if known or hand.width * scale < _SMALLEST:
            return
        if same := _same_hand(hand, others):
            # Its centre is kept, so that the path does not change between two definitions.
            _remove(same, others)
            hand = same._replace(score=max(same.score, _CONFIRMED))
        hand = hand._replace(landmarks=landmarks / scale)
        self._known.append(
            _Known(Region.round_landmarks(landmarks), pictures.time, hand.centre, hand)
        )


def _same_hand(hand: HandDetection, found: list[HandDetection]) -> HandDetection | None:
    """The best that is about where `hand` is."""
    near = (
        one
        for one in found
        if math.dist(hand.centre, one.centre) < hand.width and 0.5 < one.width / hand.width < 2
    )
    return max(near, key=lambda one: one.score, default=None)


def _remove(hand: HandDetection, found: list[HandDetection]) -> None:
    found[:] = [one for one in found if one is not hand]
