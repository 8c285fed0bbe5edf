"""Decides which messages of a result bag are shown, and hands them to their displays."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.core.text import printable
from tracking_nodes.messages.diagnostics import read_statuses
from tracking_nodes.replay.view.canvas import Canvas
from tracking_nodes.replay.view.displays import DISPLAYS, BoxesDisplay
from tracking_nodes.replay.view.layout import FIGURES, LOG, picture_under
from tracking_nodes.replay.view.outputs import (
    DIAGNOSTICS,
    RecordedOutput,
)
from tracking_nodes.replay.view.sdk import rr
from tracking_nodes.replay.view.survey import edges_of, message_of
from tracking_nodes.sources.source import Entry


class Painter:
    """Hands each message to its topic's display, unless that topic is over its budget."""

    def __init__(
        self, canvas: Canvas, outputs: Sequence[RecordedOutput], start: int, ns_per_byte: float
    ) -> None:
        self._canvas, self._start, self._ns_per_byte = canvas, start, ns_per_byte
        self._displays = {one.topic: DISPLAYS[one.kind](canvas, one.name) for one in outputs}
        under = {one.topic: picture_under(one, outputs) for one in outputs}
        self._under = {topic: picture.topic for topic, picture in under.items() if picture}
        self._shown: dict[str, tuple[int, float]] = {}
        """By topic, the time of its last message that was shown, and when the next one is due."""
        self._left_out: dict[str, Entry] = {}
        self._statuses: dict[str, tuple[Level, str]] = {}

    def paint(self, entry: Entry) -> None:
        topic = entry.topic.name
        with suppress(DataError):
            if entry.topic.kind is Transforms:
                self._canvas.move_to(entry.time - self._start)
                for edge in edges_of(entry):
                    self._canvas.connect(edge)
            elif topic == DIAGNOSTICS:
                self._log(entry)
            elif self._is_due(self._under.get(topic, topic), entry.time):
                self._show(entry)
            else:
                self._left_out[topic] = entry
                if isinstance(display := self._displays[topic], BoxesDisplay):
                    self._canvas.move_to(entry.time - self._start)
                    display.show_score(message_of(entry))

    def finish(self) -> None:
        """Every topic ends with its last message, such as the final map."""
        for entry in sorted(self._left_out.values(), key=lambda entry: entry.time):
            with suppress(DataError):
                self._show(entry)
        for display in self._displays.values():
            display.finish()

    def _is_due(self, topic: str, time: int) -> bool:
        last, due = self._shown.get(topic, (time, 0))
        return time == last or time >= due

    def _show(self, entry: Entry) -> None:
        assert entry.serialized
        display = self._displays[topic := entry.topic.name]
        pause = display.COST * len(entry.serialized()) * self._ns_per_byte
        self._shown[topic] = entry.time, entry.time + max(pause, display.PERIOD)
        self._left_out.pop(topic, None)
        self._canvas.move_to(entry.time - self._start)
        display.show(message_of(entry))

    def _log(self, entry: Entry) -> None:
        """A line when a node's status changes, and a plot of each of its figures."""
        self._canvas.move_to(entry.time - self._start)
        for node, level, text, values in read_statuses(message_of(entry)):
            if self._statuses.get(node) != (level, text):
                self._statuses[node] = level, text
                line = rr.TextLog(printable(text), level=level.name if level else "INFO")
                self._canvas.draw(rr.new_entity_path([LOG, node]), line)
            for name, value in _numbers(values):
                self._canvas.plot(f"{FIGURES}/{node}", name, value)


def _numbers(values: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    """Without the count of frames, whose steady rise would flatten all the others."""
    for name, text in values.items():
        with suppress(ValueError):
            if name != "frames":
                yield name, float(text)
