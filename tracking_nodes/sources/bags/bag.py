"""A bag of one or more storage files, as a source."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import zstandard

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.limits import MOST_BYTES
from tracking_nodes.core.stream.readings import Cloud, Depth, Image, Reading, Transforms
from tracking_nodes.messages import cdr, ros1
from tracking_nodes.messages.compressed import holds_depth
from tracking_nodes.messages.convert import READERS, message_type, to_message
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.messages.livox import LIVOX_TYPES, read_livox
from tracking_nodes.messages.transforms import is_static, read_transforms
from tracking_nodes.sources.bags import decompress
from tracking_nodes.sources.bags.bag_file import BagChannel, BagFile, Record
from tracking_nodes.sources.bags.mcap_file import McapFile
from tracking_nodes.sources.bags.ros1_file import Ros1File
from tracking_nodes.sources.bags.sqlite_file import SqliteFile
from tracking_nodes.sources.source import Entry, Source, Topic
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.yaml_file import read_yaml

_SUFFIXES = (".db3", ".db3.zstd", ".mcap", ".mcap.zstd", ".bag", ".bag.active")


def is_bag_file(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


class Bag(Source):
    def __init__(self, path: Path, paths: list[Path]) -> None:
        super().__init__(str(path), "bag")
        self._cleanup = ExitStack()
        self._scratch = self._cleanup.enter_context(draft_folder())
        # `ros2 bag play` leaves a decompressed copy beside a compressed file.
        paths = [one for one in paths if Path(f"{one}.zstd") not in paths]
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._files = [file for one in paths if (file := self._try(one, len(paths)))]
            if not self._files:
                raise FileError(self.notes[0])
            on_failure.pop_all()
        self.format = f"{self._files[0].FORMAT} bag"
        if len(paths) > 1:
            self.format += f" in {len(paths)} files"
        counts: Counter[BagChannel] = Counter()
        for file in self._files:
            counts.update(file.counts)
        self._note_damage()
        if path.is_dir():
            self._compare_with_metadata(path / "metadata.yaml", counts.total())
        filled = [file for file in self._files if file.counts.total()]
        self.start = min((file.start for file in filled), default=0)
        self.end = max((file.end for file in filled), default=0)
        self._list_topics(counts)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for record in self._records(topics, start):
            topic = self.topics[absolute_topic(record.channel.topic)]
            if _type(record.channel) == topic.type:
                decode, serialized = partial(_decode, record), partial(_serialized, record)
                yield Entry(topic, record.time, decode, serialized)
        self._note_damage()

    def close(self) -> None:
        self._cleanup.close()

    def _try(self, path: Path, parts: int) -> BagFile | None:
        """One unreadable part of a split bag costs that part."""
        try:
            return self._open(path)
        except FileError as error:
            if parts == 1:
                raise
            self.note(str(error))
            return None

    def _open(self, path: Path) -> BagFile:
        if path.suffix.lower() == ".zstd":
            unpacked = self._scratch / path.stem
            with path.open("rb") as packed:
                try:
                    with unpacked.open("wb") as plain:
                        whole = decompress.unpack(packed, plain, "zstd", math.inf)
                except OSError as error:
                    raise FileError(
                        f"cannot unpack {path} in {self._scratch.parent}: {error.strerror}; "
                        "set TMPDIR to a folder with room"
                    ) from None
            file = self._open(unpacked)
            file.damaged |= not whole
            return file
        if path.suffix.lower() == ".db3":
            return SqliteFile(path, self._scratch)
        return McapFile(path) if path.suffix.lower() == ".mcap" else Ros1File(path)

    def _records(self, topics: Collection[str], start: int) -> Iterator[Record]:
        """Opens only the files that overlap in time together: a split bag may have thousands."""
        together: list[Iterator[Record]] = []
        end = 0
        for file in sorted(self._files, key=lambda file: file.start):
            names = {c.topic for c in +file.counts if absolute_topic(c.topic) in topics}
            if not names or file.end < start:
                continue
            if file.start >= end:
                yield from heapq.merge(*together, key=lambda record: record.time)
                together = []
            together.append(file.records(names, start))
            end = max(end, file.end)
        yield from heapq.merge(*together, key=lambda record: record.time)

    def _list_topics(self, counts: Counter[BagChannel]) -> None:
        by_name: dict[str, Counter[str]] = {}
        for channel, count in counts.items():
            by_name.setdefault(absolute_topic(channel.topic), Counter())[_type(channel)] += count
            if channel.type in LIVOX_TYPES:
                self.note(f"{absolute_topic(channel.topic)} is {channel.type}, read as PointCloud2")
        for name, types in sorted(by_name.items()):
            (type_name, count), *others = types.most_common()
            for other, skipped in others:
                self.note(f"skipped {skipped} messages on {name}: they are {other}")
            kind = next((kind for kind in READERS if type_name in READERS[kind]), None)
            if kind is Image and self._holds_depth(name):
                kind = Depth
            self.topics[name] = Topic(name, type_name, count, kind)
        known = cdr.typestore().types
        if unknown := [f"{t.name} ({t.type})" for t in self.topics.values() if t.type not in known]:
            self.note(f"skipped, of unknown type: {', '.join(unknown)}")

    def _holds_depth(self, topic: str) -> bool:
        record = next(self._records([topic], 0), None)
        try:
            return record is not None and holds_depth(_message(record), topic)
        except DataError:
            return False

    def _note_damage(self) -> None:
        for file in self._files:
            if file.damaged:
                count = file.counts.total()
                of = f" of its {file.promised}" if file.promised > count else ""
                self.note(
                    f"{file.path.name} is cut short or damaged: {count}{of} messages can be read"
                )

    def _compare_with_metadata(self, path: Path, total: int) -> None:
        if not path.exists():
            return
        try:
            metadata = read_yaml(path)["rosbag2_bagfile_information"]
            promised = int(metadata["message_count"])
            names = [Path(name).name for name in metadata["relative_file_paths"]]
        except (FileError, KeyError, TypeError, ValueError):
            self.note("metadata.yaml is unreadable; using the storage files alone")
            return
        if missing := [name for name in names if not (path.parent / name).exists()]:
            self.note(f"the bag lacks {', '.join(missing)}, which metadata.yaml lists")
        if total < promised:
            self.note(f"the bag is cut short: {total} of {promised} messages are there")


def _type(channel: BagChannel) -> str:
    return message_type(Cloud) if channel.type in LIVOX_TYPES else channel.type


def _serialized(record: Record) -> bytes:
    channel = record.channel
    if channel.type in LIVOX_TYPES:
        return cdr.serialize(to_message(_decode(record, Cloud)))
    if channel.ros1_definition is not None:
        return cdr.serialize(ros1.upgrade(record.data, channel.type, channel.ros1_definition))
    return _unpacked(record)


def _unpacked(record: Record) -> bytes:
    """rosbag2 can compress each message. No CDR message begins as a zstd frame does."""
    if not record.data.startswith(zstandard.FRAME_HEADER):
        return record.data
    with suppress(zstandard.ZstdError):
        if (size := zstandard.frame_content_size(record.data)) > MOST_BYTES:
            raise DataError(f"the message would unpack to {size:,} bytes, past the limit")
    return decompress.salvage(record.data, "zstd")


def _message(record: Record) -> Any:
    return cdr.deserialize(_serialized(record), record.channel.type)


def _decode(record: Record, kind: type[Reading]) -> Reading:
    if record.channel.type in LIVOX_TYPES:
        return read_livox(_unpacked(record), ros1=record.channel.ros1_definition is not None)
    if kind is Transforms:
        return read_transforms(_message(record), is_static(record.channel.topic))
    return READERS[kind][record.channel.type](_message(record))
