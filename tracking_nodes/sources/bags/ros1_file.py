"""ROS 1's bag format 2.0."""

import contextlib
import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import Header, Reader, ReaderError, RecordType, normalize, read_uint32

from tracking_nodes.core.errors import FileError
from tracking_nodes.messages.ros1 import ros2_name
from tracking_nodes.sources.bags import decompress
from tracking_nodes.sources.bags.bag_file import BagFile, Channel, Record

_MAGIC = b"#ROSBAG V2.0\n"
_BROKEN = (ReaderError, AssertionError, KeyError, ValueError, struct.error, *decompress.ERRORS)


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
            self._do_without_index()

    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        with Reader(self.path) as reader:
            wanted = [one for one in reader.connections if one.topic in topics]
            for connection, time, data in reader.messages(wanted, start) if wanted else ():
                yield Record(time, self._channels[connection.id], data)

    def _walk(self) -> Iterator[Record]:
        with self.path.open("rb") as file, contextlib.suppress(*_BROKEN):
            file.seek(len(_MAGIC))
            yield from _records(file, self._channels)


def _records(stream: BinaryIO, channels: dict[int, Channel]) -> Iterator[Record]:
    while stream.read(1):
        stream.seek(-1, io.SEEK_CUR)
        header = Header.read(stream)
        kind, length = header.get_uint8("op"), read_uint32(stream)
        if kind == RecordType.CHUNK:
            # The chunk that was open when a recorder died still has a length of zero.
            inside = decompress.salvage(stream.read(length or -1), header.get_string("compression"))
            with contextlib.suppress(*_BROKEN):
                yield from _records(io.BytesIO(inside), channels)
        elif len(body := stream.read(length)) < length:
            return
        elif kind == RecordType.CONNECTION:
            details = Header.read(io.BytesIO(struct.pack("<I", length) + body))
            channels[header.get_uint32("conn")] = Channel(
                normalize(header.get_string("topic")),
                ros2_name(details.get_string("type")),
                details.get_string("message_definition"),
            )
        elif kind == RecordType.MSGDATA:
            yield Record(header.get_time("time"), channels[header.get_uint32("conn")], body)


def _channel(connection: Connection) -> Channel:
    return Channel(connection.topic, ros2_name(connection.msgtype), connection.msgdef.data)
