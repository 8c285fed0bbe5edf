"""All the hands before a camera that works alone, and their gestures."""

import math
from collections.abc import Iterator, Sequence

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.air_spotter import AirSpotter
from tracking_nodes.core.gesture.aligned_pictures import AlignedPictures, PictureAligner
from tracking_nodes.core.gesture.free_hand import FreeHand
from tracking_nodes.core.gesture.hand import PALM, GestureEvent, Hand, PoseEvent
from tracking_nodes.core.gesture.hand_detector import HandDetection, HandDetector
from tracking_nodes.core.gesture.hand_tracker import HandTracker
from tracking_nodes.core.gesture.held_poses import PoseHold, pose_of
from tracking_nodes.core.gesture.phrases import GestureMatch, Limits
from tracking_nodes.core.gesture.picture_rate import PictureRate
from tracking_nodes.core.gesture.spotter import PathSample
from tracking_nodes.core.gesture.two_hands import TwoHands

_GAP = 1.0
"""Seconds between pictures across which nothing is followed."""
_REAL = 0.35
"""The least confidence of a hand whose arm is left out of the camera's motion."""
_BORDER = 0.25
"""Palm widths from the picture's edge within which a hand is entering or leaving."""


class FreeHands:
    def __init__(
        self, detector: HandDetector, limits: Limits, ids: Iterator[str], facing: bool
    ) -> None:
        """`facing` says that the camera faces the user, whose right is then on its left."""
        self._detector, self._limits, self._sense = detector, limits, -1 if facing else 1
        self._aligner, self._tracker = PictureAligner(), HandTracker(ids)
        self._spotters: dict[FreeHand, AirSpotter] = {}
        self._events: list[GestureEvent] = []
        self._holds: dict[FreeHand, PoseHold] = {}
        self._poses: list[PoseEvent] = []
        self.pictures: AlignedPictures | None = None
        self.detections: Sequence[HandDetection] = ()
        self._pairs, self._rate = TwoHands(), PictureRate()

    def hands(self) -> tuple[Hand, ...]:
        return tuple(self._report(hand) for hand in self._spotters if hand.id)

    def take_events(self) -> tuple[GestureEvent, ...]:
        events, self._events = self._events, []
        return tuple(events)

    def take_poses(self) -> tuple[PoseEvent, ...]:
        poses, self._poses = self._poses, []
        return tuple(poses)

    def look(self, image: Array, time: float) -> None:
        last = self.pictures
        if (seconds := time - last.time if last else math.inf) <= 0:
            return
        if last and (image.shape != last.original.shape or seconds > _GAP):
            self.finish()
        if not self._rate.takes(image, time):
            return
        arms = [hand.arm for hand in self._spotters if hand.id and hand.confidence > _REAL]
        pictures = self._aligner.add(image, time, arms)
        self.follow(pictures, self._detector.detect(pictures))
        self._rate.watch(self._tracker.hands, time)

    def follow(self, pictures: AlignedPictures, detections: Sequence[HandDetection]) -> None:
        self.pictures, self.detections = pictures, detections
        self._tracker.update(detections, pictures)
        self._pairs.add(self._tracker.hands, pictures.time)
        self._end([hand for hand in self._spotters if hand not in self._tracker.hands])
        for hand in self._tracker.hands:
            self._spot(hand, pictures)
            self._watch_pose(hand, pictures)

    def finish(self) -> None:
        self._end(list(self._spotters))
        self._aligner, self._rate, self._tracker.hands = PictureAligner(), PictureRate(), []

    def _spot(self, hand: FreeHand, pictures: AlignedPictures) -> None:
        if hand not in self._spotters:
            self._spotters[hand], self._holds[hand] = AirSpotter(self._limits), PoseHold()
        (height, width), (x, y), found = pictures.present.shape[:2], hand.centre, hand.detection
        at_edge = min(x, width - x, height - y) < _BORDER * hand.width
        score = found.score * hand.detected
        sample = PathSample(
            pictures.time, *self._place(hand), hand.hanging, at_edge, score, found.carried
        )
        self._spotters[hand].set_scale(PALM / hand.width, math.sqrt(width * height * 4 / 3))
        self._note(hand, self._spotters[hand].add(sample))

    def _end(self, hands: list[FreeHand]) -> None:
        for hand in hands:
            self._note(hand, self._spotters[hand].end())
        for hand in hands:
            del self._spotters[hand], self._holds[hand]

    def _watch_pose(self, hand: FreeHand, pictures: AlignedPictures) -> None:
        landmarks, time = hand.detection.landmarks, pictures.time
        if landmarks is None or not hand.detected or not hand.id or hand.hanging:
            return
        # The model guesses the fingers that are outside the picture.
        inside = (landmarks[1:, :2] > 0) & (landmarks[1:, :2] < pictures.present.shape[1::-1])
        pose = pose_of(landmarks) if inside.all() else None
        if not self._holds[hand].add(time, pose, self._place(hand), hand.width) or not pose:
            return
        event = PoseEvent(self._report(hand), pose.name)
        if pose.direction is not None:
            (axis, forwards), (x, y, z) = pose.main_axis, pose.direction.tolist()
            right = forwards == (self._sense > 0)
            words = "right" if right else "left", "down" if forwards else "up", "forward"
            event = event._replace(direction=words[axis], vector=(x, y, z))
        self._poses.append(event)

    def _note(self, hand: FreeHand, verdict: GestureMatch | None) -> None:
        if verdict and hand.id and self.pictures and self._pairs.allows(hand, self.pictures.time):
            self._events.append(GestureEvent(self._report(hand), *verdict))

    def _place(self, hand: FreeHand) -> tuple[float, float]:
        """The user's right and up, without the camera's own motion."""
        x, y = hand.steady_centre.tolist()
        return self._sense * x, -y

    def _report(self, hand: FreeHand) -> Hand:
        assert self.pictures
        across, down = self.pictures.gain.tolist()
        (x, y, w, h), (right, up) = hand.box, self._place(hand)
        box = Box(x * across, y * down, w * across, h * down)
        state = labels.SEEN if hand.visible else labels.HIDDEN
        return Hand(hand.id, state, hand.vote.score, (right * across, up * down), box)
