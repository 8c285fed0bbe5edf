"""ROS 1's bag format 2.0."""

import contextlib
import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import Header, Reader, ReaderError, RecordType, normalize

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.limits import MOST_BYTES
from tracking_nodes.messages.ros1 import ros2_name
from tracking_nodes.sources.bags import decompress
from tracking_nodes.sources.bags.bag_file import BROKEN, BagChannel, BagFile, Record
from tracking_nodes.sources.bags.resync import Buffer, Framing, Span, intact_records, mapped

_MAGIC = b"#ROSBAG V2.0\n"
_BROKEN = (ReaderError, *BROKEN)
_OP = b"\4\0\0\0op="
_LONGEST_HEADER = 1000


class Ros1File(BagFile):
    FORMAT = "ROS 1"
    BROKEN = _BROKEN

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            if not _MAGIC.startswith(file.read(len(_MAGIC))):
                raise FileError(f"{path} is not a ROS 1 bag of format 2.0")
        try:
            with Reader(path) as reader:
                for connection in reader.connections:
                    self._channels[connection.id] = _channel(connection)
                    self.counts[self._channels[connection.id]] += connection.msgcount
                self.start, self.end = reader.start_time, reader.end_time - 1
        except _BROKEN as error:
            if "encryption" in str(error):
                raise FileError(f"{path} is encrypted; run `rosbag decrypt` on it") from None
            self.damaged = True
            # The end of the file repeats the connections, and counts each chunk's messages.
            with mapped(path) as content:
                for span in filter(None, intact_records(content, len(_MAGIC), _FRAMING)):
                    self._take_index(
                        span.header, b"" if span.is_chunk else content[span.start : span.end]
                    )
            self._do_without_index()

    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        with Reader(self.path) as reader:
            wanted = [one for one in reader.connections if one.topic in topics]
            for connection, time, data in reader.messages(wanted, start) if wanted else ():
                yield Record(time, self._channels[connection.id], data)

    def _walk(self) -> Iterator[Record]:
        with mapped(self.path) as content:
            yield from self._records(content, len(_MAGIC))

    def _take_index(self, header: Header, body: bytes) -> None:
        with contextlib.suppress(*self.BROKEN):
            kind = header.get_uint8("op")
            if kind == RecordType.CHUNK_INFO:
                self.promised += sum(count for _, count in struct.iter_unpack("<II", body))
            elif kind == RecordType.CONNECTION:
                details = Header.read(io.BytesIO(struct.pack("<I", len(body)) + body))
                channel = BagChannel(
                    normalize(header.get_string("topic")),
                    ros2_name(details.get_string("type")),
                    details.get_string("message_definition"),
                )
                self._channels.setdefault(header.get_uint32("conn"), channel)

    def _records(self, buffer: Buffer, at: int) -> Iterator[Record]:
        for span in filter(None, intact_records(buffer, at, _FRAMING)):
            header, body = span.header, buffer[span.start : span.end]
            with contextlib.suppress(*self.BROKEN):
                kind = header.get_uint8("op")
                if span.is_chunk:
                    method, size = header.get_string("compression"), header.get_uint32("size")
                    inside = decompress.salvage(body, method, size or MOST_BYTES)
                    yield from self._records(inside, 0)
                elif kind == RecordType.CONNECTION:
                    self._take_index(header, body)
                elif kind == RecordType.MSGDATA:
                    channel = self._channels[header.get_uint32("conn")]
                    yield Record(header.get_time("time"), channel, body)


def _parse(buffer: Buffer, at: int) -> Span | None:
    with contextlib.suppress(*_BROKEN):
        (size,) = struct.unpack_from("<I", buffer, at)
        if size > _LONGEST_HEADER:
            return None
        header = Header.read(io.BytesIO(buffer[at : at + 4 + size]))
        start, (length,) = at + size + 8, struct.unpack_from("<I", buffer, at + 4 + size)
        if header.get_uint8("op") != RecordType.CHUNK:
            return Span(header, start, start + length)
        if header.get_string("compression") in decompress.METHODS:
            # The chunk that was open when a recorder died still has a length of zero.
            return Span(header, start, start + length if length else len(buffer), is_chunk=True)
    return None


def _candidates(buffer: Buffer, at: int) -> Iterator[int]:
    """Every header has the field `op`, though not always first."""
    while (field := buffer.find(_OP, at)) >= 0:
        yield from range(max(field - _LONGEST_HEADER, at), field - 3)
        at = field + 1


_FRAMING = Framing(_parse, _candidates, longest_header=50)


def _channel(connection: Connection) -> BagChannel:
    return BagChannel(connection.topic, ros2_name(connection.msgtype), connection.msgdef.data)
