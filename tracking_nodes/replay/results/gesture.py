"""The files of `gesture`, and its part of the report."""

from collections import Counter
from functools import partial
from pathlib import Path

from tracking_nodes.core.gesture import topics
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import NO_BOX, Gestured
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.gesture_plots import HandPaths

_HAND = (
    "stamp",
    "id",
    "state",
    "score",
    "x",
    "y",
    "w",
    "h",
    "position_x",
    "position_y",
    "position_z",
)
_POSE = ("stamp", "hand", "pose", "direction", "finger_x", "finger_y", "finger_z")


class GestureResults(Results):
    capability: Gesture
    FILES = ("hands.csv", "gestures.csv", "poses.csv")

    def __init__(self, folder: Path, capability: Gesture) -> None:
        super().__init__(folder, capability)
        self._hands = self.table("hands.csv", _HAND)
        self._events = self.table("gestures.csv", ("stamp", "hand", "gesture", "score"))
        self._poses = self.table("poses.csv", _POSE)
        self._frames, self._paths = FrameSampler(), HandPaths()
        self.counts: Counter[str] = Counter()

    def add(self, step: Step[Gestured]) -> None:
        self._store(step.result)
        if image := step.inputs.get(topics.IMAGE):
            caption = f"{self._paths.seconds(image.stamp):.2f} s"
            self._frames.offer(caption, partial(step.pixels, topics.OVERLAY))

    def section(self) -> Section:
        counts = dict(self.counts.most_common()) or {"none": 0}
        return Section(
            "gesture", {"Gestures": counts}, self._paths.plots(), self._frames.pictures()
        )

    def _store(self, result: Gestured) -> None:
        stamp = seconds_text(result.stamp)
        for hand in result.present if result.published else ():
            box = [f"{value:.1f}" for value in hand.box] if hand.box != NO_BOX else [""] * 4
            position = [f"{value:.4f}" for value in hand.position] if hand.position else [""] * 3
            self._hands.write(stamp, hand.id, hand.state, f"{hand.score:.3f}", *box, *position)
        for hand, name, score in result.events:
            self._events.write(stamp, hand.id, name, f"{score:.3f}")
            self.counts[name] += 1
        for hand, name, direction, vector in result.poses:
            along = [f"{value:.3f}" for value in vector] if vector else [""] * 3
            self._poses.write(stamp, hand.id, name, direction, *along)
            self.counts[name] += 1
        self._paths.add(result)
