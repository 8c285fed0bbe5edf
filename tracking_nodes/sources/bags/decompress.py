"""Decompression that keeps what it can of a stream that is cut short."""

import bz2
import io
from collections.abc import Callable, Iterator
from typing import IO, Any

import lz4.frame
import zstandard

from tracking_nodes.core.errors import FileError

ERRORS = (EOFError, OSError, RuntimeError, zstandard.ZstdError)

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(read_across_frames=True),
}


def pieces(stream: IO[bytes], method: str) -> Iterator[bytes]:
    """Ends where the data does, or where it stops making sense: the reader above sees which."""
    if method not in _DECOMPRESSORS:
        raise FileError(f"the bag is compressed with {method!r}; zstd, lz4 and bz2 can be read")
    decompressor = _DECOMPRESSORS[method]()
    while block := stream.read(1 << 16):
        try:
            yield decompressor.decompress(block)
        except ERRORS:
            return


def salvage(data: bytes, method: str) -> bytes:
    return data if method in ("", "none") else b"".join(pieces(io.BytesIO(data), method))
