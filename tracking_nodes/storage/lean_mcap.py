"""rosbags' MCAP writer, without the three copies that it makes of a large message."""

import struct
from io import BytesIO

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

_LARGE = 1 << 22
"""Bytes from which a message gets a chunk of its own, as the map of a large floor does."""
_MESSAGE, _CHUNK, _MESSAGE_INDEX = 0x05, 0x06, 0x07
"""The opcodes of the format's records."""


class _LeanMcap(McapWriter):
    def write(self, connection: Connection, timestamp: int, data: bytes | memoryview) -> None:
        if len(data) < _LARGE:
            super().write(connection, timestamp, data)
            return
        if self.chunk.bio.tell():
            self.close_chunk()
        self._write_chunk(connection.id, timestamp, data)
        self.channel_stats[connection.id] += 1
        self.message_start_time = min(self.message_start_time, timestamp)
        self.message_end_time = max(self.message_end_time, timestamp)

    def _write_chunk(self, channel: int, time: int, data: bytes | memoryview) -> None:
        """Uncompressed, with its message index, and with its entry in the file's summary."""
        message = _head(_MESSAGE, struct.pack("<HIQQ", channel, 0, time, time), len(data))
        size = len(message) + len(data)
        chunk = _head(_CHUNK, struct.pack("<QQQIIQ", time, time, size, 0, 0, size), size)
        index = _head(_MESSAGE_INDEX, struct.pack("<HIQQ", channel, 16, time, 0), 0)
        start, length = self.bio.tell(), len(chunk) + size
        self.bio.writelines([chunk, message, data, index])

        places = struct.pack("<QQQQIHQ", time, time, start, length, 10, channel, start + length)
        self.chunks.append(entry := BytesIO())
        entry.write(places + struct.pack("<QIQQ", len(index), 0, size, size))


class LeanWriter(Writer):
    STORAGE_PLUGINS = {StoragePlugin.MCAP: _LeanMcap}  # noqa: RUF012


def _head(opcode: int, fields: bytes, following: int) -> bytes:
    return struct.pack("<BQ", opcode, len(fields) + following) + fields
