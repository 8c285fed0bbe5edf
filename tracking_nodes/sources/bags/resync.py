"""Walks length-prefixed records, and finds the next one after a damaged stretch."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

Buffer = bytes | mmap.mmap


class Span(NamedTuple):
    header: Any
    start: int
    end: int
    """Of the record's body. The end may lie past that of a buffer that is cut short."""
    is_chunk: bool = False


class Framing(NamedTuple):
    parse: Callable[[Buffer, int], Span | None]
    """The record at an offset, if its header makes sense."""
    candidates: Callable[[Buffer, int], Iterator[int]]
    """Where records may begin, from an offset on."""
    longest_header: int


def intact_records(buffer: Buffer, at: int, framing: Framing) -> Iterator[Span | None]:
    """None stands for a damaged stretch.

    Damage that hides a header may have begun in the record before it, so that one is left out too,
    unless it is a chunk, whose records answer for themselves.
    """
    span = framing.parse(buffer, at)
    while at < len(buffer):
        following = framing.parse(buffer, span.end) if span else None
        if span and (following or 0 <= len(buffer) - span.end < framing.longest_header):
            yield span
            at, span = span.end, following
            continue
        if span and span.is_chunk:
            yield span
            at = span.end - 1
        yield None
        starts = framing.candidates(buffer, at + 1)
        at = next((one for one in starts if framing.parse(buffer, one)), len(buffer))
        span = framing.parse(buffer, at)


@contextmanager
def mapped(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file:
        if not path.stat().st_size:
            yield b""
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield content
