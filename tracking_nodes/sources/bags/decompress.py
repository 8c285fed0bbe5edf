"""Decompression that keeps what it can of a stream that is cut short or damaged."""

import bz2
import io
from collections.abc import Callable
from typing import IO, Any

import lz4.frame
import zstandard

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.limits import MOST_BYTES

ERRORS = (EOFError, OSError, RuntimeError, zstandard.ZstdError)

_READERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
}
METHODS = ("", "none", *_READERS)


def unpack(packed: IO[bytes], plain: IO[bytes], method: str, limit: float = MOST_BYTES) -> bool:
    """False if it stopped early, where the data made no sense or grew past `limit`."""
    if method not in _READERS:
        raise FileError(f"the bag is compressed with {method!r}; zstd, lz4 and bz2 can be read")
    reader = _READERS[method](packed)
    while plain.tell() <= limit:
        try:
            piece = reader.read1(1 << 17)
        except ERRORS:
            return False
        if not piece:
            return True
        plain.write(piece)
    return False


def salvage(data: bytes, method: str, limit: int = MOST_BYTES) -> bytes:
    if method in ("", "none"):
        return data
    unpack(io.BytesIO(data), plain := io.BytesIO(), method, min(limit, MOST_BYTES))
    return plain.getvalue()
