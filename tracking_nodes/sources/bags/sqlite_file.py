"""rosbag2's SQLite storage."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.bags.bag_file import BROKEN, BagChannel, BagFile, DamageError, Record

_HEADER = 100
_MOST_BAD_ROWS = 20_000
"""So many unreadable rows in a row are the end of the file, not a hole in it."""


class SqliteFile(BagFile):
    FORMAT = "SQLite"
    BROKEN = (sqlite3.DatabaseError, *BROKEN)

    def __init__(self, path: Path, scratch: Path) -> None:
        super().__init__(path)
        self._prepare(scratch)
        try:
            with closing(self._connect()) as database:
                rows = database.execute("SELECT id, name, type FROM topics")
                self._channels = {number: BagChannel(name, kind) for number, name, kind in rows}
                if not self.damaged:
                    self._count(database)
        except self.BROKEN as error:
            if not self._channels and not self.damaged:
                raise FileError(f"{path} is not a readable ROS 2 bag: {error}") from None
            self.damaged = True
        if self.damaged:
            self._do_without_index()
        self.counts.update(dict.fromkeys(self._channels.values(), 0))

    def _look_up(self, topics: Collection[str], start: int) -> Iterator[Record]:
        wanted = [number for number, channel in self._channels.items() if channel.topic in topics]
        query = (
            "SELECT timestamp, topic_id, data FROM messages WHERE timestamp >= ? "
            f"AND topic_id IN ({', '.join('?' * len(wanted))}) ORDER BY timestamp, id"
        )
        with closing(self._connect()) as database:
            for time, number, data in database.execute(query, (start, *wanted)):
                if not (isinstance(data, bytes) and self.start <= time <= self.end):
                    raise DamageError
                yield Record(time, self._channels[number], data)

    def _prepare(self, scratch: Path) -> None:
        """Repairs a copy where that is needed. The user's file is never written to."""
        journal = Path(f"{self.path}-wal")
        if journal.exists() and journal.stat().st_size:
            # A recorder that was killed leaves its last messages in the write-ahead log.
            self._copy(scratch)
            shutil.copyfile(journal, f"{self.path}-wal")
            try:
                with closing(sqlite3.connect(self.path)) as database:
                    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.DatabaseError:
                self.damaged = True
        with self.path.open("rb") as file:
            header = file.read(_HEADER)
        if not header.startswith(b"SQLite format 3"[: len(header)]):
            return
        page = int.from_bytes(header[16:18], "big")
        page = page if page > 1 else 65536
        size = self.path.stat().st_size
        self.damaged |= size < page * max(int.from_bytes(header[28:32], "big"), 1)
        if size % page:
            # SQLite would fill the rest of a partial page with zeros and hand that out as data.
            self._copy(scratch)
            os.truncate(self.path, size - size % page)

    def _copy(self, scratch: Path) -> None:
        self.path = shutil.copyfile(self.path, Path(tempfile.mkdtemp(dir=scratch), self.path.name))

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self.path.resolve().as_uri()}?immutable=1", uri=True)
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _count(self, database: sqlite3.Connection) -> None:
        query = "SELECT count(*), min(timestamp), max(timestamp) FROM messages WHERE timestamp >= 0"
        indexed = database.execute(query).fetchone()
        self.promised = indexed[0]
        rows = database.execute(
            "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY 1"
        ).fetchall()
        for number, count, _, _ in rows:
            self.counts[self._channels[number]] += count
        self.start = min((row[2] for row in rows), default=0)
        self.end = max((row[3] for row in rows), default=0)
        # Reading goes by the index of times, which has to agree with the table.
        if rows and indexed != (self.counts.total(), self.start, self.end):
            raise DamageError

    def _walk(self) -> Iterator[Record]:
        """Row by row in the order written, since the index by time may be in the lost part."""
        query = (
            "SELECT id, timestamp, topic_id, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last, failures = -1, 0
        if not self._channels:
            return
        with closing(self._connect()) as database:
            while failures < _MOST_BAD_ROWS:
                try:
                    row = database.execute(query, (last,)).fetchone()
                    if row and not last < row[0] <= last + _MOST_BAD_ROWS and last >= 0:
                        raise DamageError
                except self.BROKEN:
                    last, failures = last + 1, failures + 1
                    continue
                if row is None:
                    return
                (last, time, number, data), failures = row, 0
                self.promised = max(self.promised, last)
                if number in self._channels and isinstance(time, int) and isinstance(data, bytes):
                    yield Record(time, self._channels[number], data)
