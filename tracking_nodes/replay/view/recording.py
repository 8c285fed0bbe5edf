"""Turns a result bag into a Rerun recording, piece by piece, so that viewing can start at once."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.diagnostics import Level
from tracking_nodes.core.errors import DataError, FileError, ParameterError
from tracking_nodes.core.stamps import SECOND, nanoseconds, seconds_text
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.core.text import printable
from tracking_nodes.messages.diagnostics import read_statuses
from tracking_nodes.replay.run_file import RunFile
from tracking_nodes.replay.view.canvas import Canvas
from tracking_nodes.replay.view.displays import DISPLAYS, BoxesDisplay
from tracking_nodes.replay.view.layout import FIGURES, LOG, layout, picture_under
from tracking_nodes.replay.view.outputs import (
    DIAGNOSTICS,
    RecordedOutput,
    declared_topics,
    open_result_bag,
    recorded_outputs,
)
from tracking_nodes.replay.view.sdk import rr
from tracking_nodes.replay.view.survey import edges_of, message_of, survey, tf_topics
from tracking_nodes.sources.source import Entry, Source

BROWSER_BUDGET = 600_000_000
"""Bytes of images, clouds and maps. A browser gives the viewer 2 to 4 GB for everything."""
_PIECE = 0.25
"""Seconds of work between the pieces that are sent."""
_GLIMPSES = 12
"""Moments spread over a long recording, which are sent first so that all of it can be scrubbed."""
_GLIMPSE = SECOND // 10
_LONG = 60 * SECOND


class Recording:
    """Checks the folder on construction. `pieces` may be called again, and from any thread."""

    def __init__(self, folder: Path, start: float = 0.0, duration: float | None = None) -> None:
        self.folder = folder
        with open_result_bag(folder) as bag:
            about = RunFile.read(folder)
            declared = about.outputs or declared_topics(registry.CAPABILITIES)
            self._outputs = [one for one in recorded_outputs(bag, declared) if one.kind in DISPLAYS]
            self._scenes = survey(bag, self._outputs)
            if not (self._outputs or self._scenes):
                raise FileError(f"{folder} has nothing to view: its nodes gave no output")
            self._notes = [*about.notes, *bag.notes]
            self._nodes = list(about.outputs) if DIAGNOSTICS in bag.topics else []
            self._first, self._last = bag.start + nanoseconds(start), bag.end
            if self._first > self._last:
                length = seconds_text(bag.end - bag.start, 1)
                raise ParameterError(f"--start {start:g} is past the end of the {length} s")
        if duration is not None:
            self._last = min(self._last, self._first + nanoseconds(duration))

    def pieces(self, budget: int | None = BROWSER_BUDGET) -> Iterator[bytes]:
        """Together they are an .rrd file. Large topics are thinned to stay within `budget`."""
        name = str(uuid.uuid4())
        # Rerun keeps a layout for each application, so another run needs another name.
        stream = rr.RecordingStream(f"tracking_nodes-{name[:8]}", recording_id=name)
        stream.set_log_time_enabled(False)
        encoded = stream.binary_stream()
        stream.send_recording_name(printable(self.folder.name).encode(errors="replace").decode())
        stream.send_blueprint(layout(self._outputs, self._scenes, self._nodes))
        try:
            with open_result_bag(self.folder) as bag:
                for _ in self._drawn(bag, stream, budget):
                    yield encoded.read() or b""
        finally:
            # Rerun warns of bytes that are never read.
            stream.disconnect()
            footer = encoded.read(flush=False)
        yield footer or b""

    def _drawn(self, bag: Source, stream: Any, budget: int | None) -> Iterator[None]:
        """Yields whenever a piece is ready."""
        canvas, span = Canvas(stream), self._last - self._first
        canvas.move_to(self._first - bag.start)
        for note in self._notes:
            canvas.draw(f"{LOG}/notes", rr.TextLog(printable(str(note)), level="WARN"))
        for entry in bag.read(tf_topics(bag, static=True)):
            for edge in edges_of(entry):
                canvas.connect(edge)
        topics = [*(one.topic for one in self._outputs), *tf_topics(bag, static=False)]

        if budget and span > _LONG:
            for number in range(_GLIMPSES + 1):
                moment = self._first + (span - _GLIMPSE) * number // _GLIMPSES
                painter = Painter(canvas, self._outputs, bag.start, 0.0)
                for entry in _until(bag.read(topics, moment), moment + _GLIMPSE):
                    painter.paint(entry)
            canvas.flush()
            yield

        thinned = sum(bool(DISPLAYS[one.kind].COST) for one in self._outputs)
        ns_per_byte = span * thinned / budget if budget else 0.0
        painter = Painter(canvas, self._outputs, bag.start, ns_per_byte)
        due = time.monotonic() + _PIECE
        for entry in _until(bag.read([*topics, DIAGNOSTICS], self._first), self._last):
            painter.paint(entry)
            if time.monotonic() > due:
                canvas.flush()
                yield
                due = time.monotonic() + _PIECE
        painter.finish()
        canvas.flush()
        yield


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


def _until(entries: Iterator[Entry], end: int) -> Iterator[Entry]:
    for entry in entries:
        if entry.time > end:
            return
        yield entry


def _numbers(values: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    for name, text in values.items():
        with suppress(ValueError):
            yield name, float(text)
