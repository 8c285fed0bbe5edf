"""MCAP storage, with ROS 2 or ROS 1 messages inside."""

import io
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

from mcap import records as mcap
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from tracking_nodes.core.errors import FileError
from tracking_nodes.messages.ros1 import ros2_name
from tracking_nodes.sources.bags import decompress
from tracking_nodes.sources.bags.bag_file import BagFile, Channel, Record

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")
_CHUNK = struct.Struct("<24xII")
_BROKEN = (McapError, KeyError, MemoryError, ValueError, struct.error, *decompress.ERRORS)


class McapFile(BagFile):
    FORMAT = "MCAP"
    BROKEN = _BROKEN

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._size = path.stat().st_size
        with path.open("rb") as file:
            if not _MAGIC.startswith(file.read(len(_MAGIC))):
                raise FileError(f"{path} is not an MCAP file: it does not begin like one")
            file.seek(max(self._size - len(_MAGIC), 0))
            self.damaged = self._size < 2 * len(_MAGIC) or file.read() != _MAGIC
            if self.damaged or not self._read_summary(file):
                self._do_without_index()

    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        with self.path.open("rb") as file:
            reader = SeekingReader(file, validate_crcs=True)
            for _, channel, message in reader.iter_messages(list(topics)):
                if message.log_time >= start:
                    yield Record(message.log_time, self._channels[channel.id], message.data)

    def _read_summary(self, file: IO[bytes]) -> bool:
        file.seek(0)
        try:
            summary = SeekingReader(file).get_summary()
        except _BROKEN:
            self.damaged = True
            return False
        if not summary or not summary.statistics or not summary.chunk_indexes:
            return False
        statistics = summary.statistics
        counts = [statistics.channel_message_counts.get(number, 0) for number in summary.channels]
        if sum(counts) != statistics.message_count:
            return False
        for channel, count in zip(summary.channels.values(), counts, strict=True):
            self._channels[channel.id] = _channel(channel, summary.schemas.get(channel.schema_id))
            self.counts[self._channels[channel.id]] += count
        self.start, self.end = statistics.message_start_time, statistics.message_end_time
        return True

    def _walk(self) -> Iterator[Record]:
        """The mcap library would give up all of a last chunk that is not whole."""
        schemas: dict[int, mcap.Schema] = {}
        channels = self._channels
        with self.path.open("rb") as file:
            file.seek(len(_MAGIC))
            try:
                for opcode, body in _records(file, self._size):
                    stream = ReadDataStream(io.BytesIO(body))
                    if opcode == Opcode.SCHEMA:
                        schema = mcap.Schema.read(stream)
                        schemas[schema.id] = schema
                    elif opcode == Opcode.CHANNEL:
                        channel = mcap.Channel.read(stream)
                        channels[channel.id] = _channel(channel, schemas.get(channel.schema_id))
                    elif opcode == Opcode.MESSAGE:
                        message = mcap.Message.read(stream, len(body))
                        yield Record(message.log_time, channels[message.channel_id], message.data)
            except _BROKEN:
                self.damaged = True


def _records(stream: IO[bytes], size: int) -> Iterator[tuple[int, bytes]]:
    """The whole records in `stream`, those inside chunks included."""
    while len(head := stream.read(_RECORD.size)) == _RECORD.size:
        opcode, length = _RECORD.unpack(head)
        if opcode in (0, Opcode.DATA_END):
            return
        body = stream.read(min(length, size - stream.tell()))
        if opcode == Opcode.CHUNK:
            checksum, name_length = _CHUNK.unpack_from(body)
            end_of_name = _CHUNK.size + name_length
            method = body[_CHUNK.size : end_of_name].decode()
            inside = decompress.salvage(body[end_of_name + 8 :], method)
            if len(body) < length or checksum in (0, zlib.crc32(inside)):
                yield from _records(io.BytesIO(inside), len(inside))
        elif len(body) == length:
            yield opcode, body


def _channel(channel: mcap.Channel, schema: mcap.Schema | None) -> Channel:
    if schema and channel.message_encoding == "ros1":
        return Channel(channel.topic, ros2_name(schema.name), schema.data.decode())
    if schema and channel.message_encoding == "cdr":
        return Channel(channel.topic, schema.name)
    return Channel(channel.topic, f"{schema.name if schema else '?'} ({channel.message_encoding})")
