"""Turns a result bag into a Rerun recording, piece by piece, so that viewing can start at once."""

import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.core.stamps import SECOND, nanoseconds, seconds_text
from tracking_nodes.core.text import printable
from tracking_nodes.replay.run_file import RunFile
from tracking_nodes.replay.view.canvas import Canvas
from tracking_nodes.replay.view.displays import DISPLAYS
from tracking_nodes.replay.view.layout import LOG, layout
from tracking_nodes.replay.view.outputs import (
    DIAGNOSTICS,
    declared_topics,
    open_result_bag,
    recorded_outputs,
)
from tracking_nodes.replay.view.painter import Painter
from tracking_nodes.replay.view.sdk import rr
from tracking_nodes.replay.view.survey import edges_of, survey, tf_topics
from tracking_nodes.sources.source import Entry, Source

_BROWSER_BUDGET = 600_000_000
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

    def pieces(self) -> Iterator[bytes]:
        """For a browser: .rrd data to be sent in turn. Large topics are thinned to fit there."""
        encoded = (stream := _new_stream()).binary_stream()
        try:
            with open_result_bag(self.folder) as bag:
                for _ in self._drawn(bag, stream, _BROWSER_BUDGET):
                    yield encoded.read() or b""
        finally:
            # Rerun warns of bytes that are never read.
            encoded.read()
            stream.disconnect()

    def save(self, path: Path, budget: int | None = None) -> None:
        """`budget` is in bytes, for the large topics together."""
        (stream := _new_stream()).save(path)
        try:
            with open_result_bag(self.folder) as bag:
                for _ in self._drawn(bag, stream, budget):
                    stream.flush()
        finally:
            stream.disconnect()

    def _drawn(self, bag: Source, stream: Any, budget: int | None) -> Iterator[None]:
        """Yields whenever a piece is ready."""
        stream.send_recording_name(printable(self.folder.name).encode(errors="replace").decode())
        stream.send_blueprint(layout(self._outputs, self._scenes, self._nodes))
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


def _new_stream() -> Any:
    name = str(uuid.uuid4())
    # Rerun keeps a layout for each application, so another run needs another name.
    stream = rr.RecordingStream(f"tracking_nodes-{name[:8]}", recording_id=name)
    stream.set_log_time_enabled(False)
    return stream


def _until(entries: Iterator[Entry], end: int) -> Iterator[Entry]:
    for entry in entries:
        if entry.time > end:
            return
        yield entry
