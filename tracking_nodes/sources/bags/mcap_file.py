"""MCAP storage, with ROS 2 or ROS 1 messages inside.

The mcap library reads the summary. Its reader of messages is not used: it gives up all of a chunk
that is not whole, and passes in silence over a damaged one that has no checksum.
"""

import heapq
import io
import re
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from mcap import records as mcap
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.limits import MOST_BYTES
from tracking_nodes.messages.ros1 import ros2_name
from tracking_nodes.sources.bags import decompress
from tracking_nodes.sources.bags.bag_file import BROKEN, BagChannel, BagFile, DamageError, Record
from tracking_nodes.sources.bags.resync import Buffer, Framing, Span, intact_records, mapped

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<H4xQ8x")
_CHUNK = struct.Struct("<16xQII")
_DATA_RECORD = re.compile(rb"[\x03-\x06](?=.{4}\0{4})", re.DOTALL)
_KNOWN, _FIRST_PRIVATE = frozenset(Opcode), 0x80
_LAST_TIME = 2**31 * 10**9
"""ROS counts seconds in 32 bits."""


class McapFile(BagFile):
    FORMAT = "MCAP"
    BROKEN = (McapError, *BROKEN)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._chunks: list[mcap.ChunkIndex] = []
        self._schemas: dict[int, mcap.Schema] = {}
        self._framing = Framing(self._parse, _candidates, _RECORD.size + _CHUNK.size + 12)
        size = path.stat().st_size
        with path.open("rb") as file:
            if not _MAGIC.startswith(file.read(len(_MAGIC))):
                raise FileError(f"{path} is not an MCAP file: it does not begin like one")
            file.seek(max(size - len(_MAGIC), 0))
            self.damaged = size < 2 * len(_MAGIC) or file.read() != _MAGIC
            if self.damaged or not self._read_summary(file):
                self._do_without_index()

    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        wanted = {number for number, one in self._channels.items() if one.topic in topics}
        waiting: list[tuple[int, int, int, Record]] = []
        with self.path.open("rb") as file:
            for index in self._chunks:
                inside = index.message_index_offsets.keys() or wanted
                if index.message_end_time < start or not wanted & inside:
                    continue
                # Chunks may overlap in time.
                while waiting and waiting[0][0] < index.message_start_time:
                    yield heapq.heappop(waiting)[-1]
                for number, record in enumerate(self._indexed_chunk(file, index)):
                    if record.channel.topic in topics and record.time >= start:
                        place = record.time, index.chunk_start_offset, number
                        heapq.heappush(waiting, (*place, record))
        yield from (entry[-1] for entry in sorted(waiting))

    def _indexed_chunk(self, file: IO[bytes], index: mcap.ChunkIndex) -> Iterator[Record]:
        file.seek(index.chunk_start_offset)
        chunk = file.read(min(index.chunk_length, MOST_BYTES))
        if not (span := self._parse(chunk, 0)) or not span.is_chunk:
            raise DamageError
        for record in self._chunk(chunk, span):
            if not record or not index.message_start_time <= record.time <= index.message_end_time:
                raise DamageError
            yield record

    def _read_summary(self, file: IO[bytes]) -> bool:
        file.seek(0)
        try:
            summary = SeekingReader(file, record_size_limit=MOST_BYTES).get_summary()
            if not summary or not (statistics := summary.statistics):
                return False
            for number, channel in summary.channels.items():
                self._channels[number] = _channel(channel, summary.schemas.get(channel.schema_id))
        except self.BROKEN:
            self.damaged = True
            return False
        self._schemas, self.promised = summary.schemas, statistics.message_count
        for number, known in self._channels.items():
            self.counts[known] += statistics.channel_message_counts.get(number, 0)
        self.start, self.end = statistics.message_start_time, statistics.message_end_time
        self._chunks = sorted(summary.chunk_indexes, key=lambda one: one.message_start_time)
        complete = len(self._chunks) == statistics.chunk_count > 0
        return complete and self.counts.total() == self.promised

    def _walk(self) -> Iterator[Record]:
        with mapped(self.path) as content:
            for record in self._records(content, len(_MAGIC)):
                if record:
                    yield record
                else:
                    self.damaged = True

    def _records(self, buffer: Buffer, at: int) -> Iterator[Record | None]:
        """None stands for damage."""
        for span in intact_records(buffer, at, self._framing):
            if span is None:
                yield None
            elif span.header == Opcode.MESSAGE:
                number, time = _MESSAGE.unpack_from(buffer, span.start)
                data, channel = (
                    buffer[span.start + _MESSAGE.size : span.end],
                    self._channels.get(number),
                )
                yield Record(time, channel, data) if channel else None
            elif span.is_chunk:
                yield from self._chunk(buffer, span)
            elif span.header in (Opcode.SCHEMA, Opcode.CHANNEL):
                with suppress(*self.BROKEN):
                    self._define(span.header, buffer[span.start : span.end])
            elif span.header == Opcode.FOOTER:
                return

    def _chunk(self, buffer: Buffer, span: Span) -> Iterator[Record | None]:
        size, checksum, name_length = _CHUNK.unpack_from(buffer, span.start)
        name = span.start + _CHUNK.size
        method = buffer[name : name + name_length].decode(errors="replace")
        if size > MOST_BYTES:
            yield None
            return
        inside = decompress.salvage(buffer[name + name_length + 8 : span.end], method, size)
        if len(inside) != size or checksum not in (0, zlib.crc32(inside)):
            yield None
            # Wrong bytes stay where they are, unless decompression has copied them about.
            if method and len(inside) >= size:
                return
        for record in self._records(inside, 0):
            yield record
            if method and not record:
                return

    def _define(self, opcode: int, body: bytes) -> None:
        stream = ReadDataStream(io.BytesIO(body))
        if opcode == Opcode.SCHEMA:
            schema = mcap.Schema.read(stream)
            self._schemas.setdefault(schema.id, schema)
        elif (channel := mcap.Channel.read(stream)).id not in self._channels:
            self._channels[channel.id] = _channel(channel, self._schemas.get(channel.schema_id))

    def _parse(self, buffer: Buffer, at: int) -> Span | None:
        try:
            opcode, length = _RECORD.unpack_from(buffer, at)
            start = at + _RECORD.size
            if opcode == Opcode.MESSAGE:
                time = _MESSAGE.unpack_from(buffer, start)[1]
                sound = length > _MESSAGE.size and time < _LAST_TIME and (time or not self.start)
            elif opcode == Opcode.CHUNK:
                header = _CHUNK.size + _CHUNK.unpack_from(buffer, start)[2]
                sound = length == header + 8 + struct.unpack_from("<Q", buffer, start + header)[0]
            else:
                sound = length and (opcode in _KNOWN or opcode >= _FIRST_PRIVATE)
        except struct.error:
            return None
        fits = sound and length <= MOST_BYTES
        return Span(opcode, start, start + length, opcode == Opcode.CHUNK) if fits else None


def _candidates(buffer: Buffer, at: int) -> Iterator[int]:
    while found := _DATA_RECORD.search(buffer, at):
        at = found.end()
        del found  # It would keep the file mapped.
        yield at - 1


def _channel(channel: mcap.Channel, schema: mcap.Schema | None) -> BagChannel:
    if schema and channel.message_encoding == "ros1":
        return BagChannel(channel.topic, ros2_name(schema.name), schema.data.decode())
    if schema and channel.message_encoding == "cdr":
        return BagChannel(channel.topic, schema.name)
    return BagChannel(
        channel.topic, f"{schema.name if schema else '?'} ({channel.message_encoding})"
    )
