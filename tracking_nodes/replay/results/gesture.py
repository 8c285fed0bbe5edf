"""The files of `gesture`, and its part of the report."""

from collections import Counter
from pathlib import Path
from typing import ClassVar

from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import NO_BOX, Gestured
from tracking_nodes.core.gesture.overlay import Trails
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, Image, Markers, Reading
from tracking_nodes.replay.report import FrameSampler, Section
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results.csv_file import CsvFile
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


class GestureResults(Results):
    CAPABILITY = Gesture
    FILES = ("hands.csv", "gestures.csv")
    OUTPUTS: ClassVar = {
        "gesture/hands": Boxes,
        "gesture/events": Boxes,
        "gesture/image": Image,
        "gesture/markers": Markers,
    }

    def __init__(self, folder: Path, capability: Gesture) -> None:
        self._capability = capability
        self._hands = CsvFile(folder / "hands.csv", _HAND)
        self._events = CsvFile(folder / "gestures.csv", ("stamp", "hand", "gesture", "score"))
        self._trails, self._frames, self._paths = Trails(), FrameSampler(), HandPaths()
        self.counts: Counter[str] = Counter()

    def add(self, step: Step) -> dict[str, Reading]:
        result: Gestured = step.result
        self._store(result)
        self._trails.add(result)
        sent: dict[str, Reading | None] = {
            "gesture/hands": result.hands,
            "gesture/events": result.gestures,
        }
        if isinstance(image := step.inputs.trigger, Image):
            sent["gesture/image"] = picture = self._trails.picture(image)
            self._frames.offer(f"{self._paths.seconds(image.stamp):.2f} s", picture.pixels)
        elif result.published:
            sent["gesture/markers"] = self._trails.markers()
        return {topic: reading for topic, reading in sent.items() if reading}

    def finish(self) -> None:
        if ending := self._capability.ending:
            self._store(ending)

    def last_outputs(self) -> dict[str, Reading]:
        ending = self._capability.ending
        return {"gesture/events": ending.gestures} if ending and ending.gestures else {}

    def section(self) -> Section:
        counts = dict(self.counts.most_common()) or {"none": 0}
        return Section(
            "gesture", {"Gestures": counts}, self._paths.plots(), self._frames.pictures()
        )

    def close(self) -> None:
        self._hands.close()
        self._events.close()

    def _store(self, result: Gestured) -> None:
        stamp = seconds_text(result.stamp)
        for hand in result.present if result.published else ():
            box = [f"{value:.1f}" for value in hand.box] if hand.box != NO_BOX else [""] * 4
            position = [f"{value:.4f}" for value in hand.position] if hand.position else [""] * 3
            self._hands.write(stamp, hand.id, hand.state, f"{hand.score:.3f}", *box, *position)
        for hand, name, score in result.events:
            self._events.write(stamp, hand.id, name, f"{score:.3f}")
            self.counts[name] += 1
        self._paths.add(result)
