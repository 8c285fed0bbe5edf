"""Tells a restart from a fresh start, by a small file that each process leaves for the next.

It is a restart only if a process that the last one heard from is still there. So what an earlier
launch or replay left is never taken up, and the file needs neither an age nor a clock. The one
exception is the robot's place in a map, which its sensors must confirm.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from rclpy.node import Node

from tracking_nodes.core.stream.checkpoint import Checkpoint

VERSION = 1

_PARTICIPANT = 12
"""So many bytes of an endpoint's id name its process."""
_MOST_PEERS = 32


class Restarts:
    def __init__(self, node: Node, checkpoint: Checkpoint) -> None:
        self.count = 0
        self.problem = ""
        self._node, self._checkpoint = node, checkpoint
        self._peers: list[str] = []
        self._written: dict[str, Any] = {}
        self._file: int | None = None
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        name = node.get_fully_qualified_name().replace("/", ".")
        self._path = home / "tracking_nodes" / f"{node.context.get_domain_id()}{name}.json"
        self._earlier = read_record(self._path)
        self._length = 0
        checkpoint.stored, checkpoint.place = True, self._earlier.get("place", [])

    def look(self) -> bool:
        """Notes who is there. True, once, when that shows a restart."""
        topics = [one.topic_name for one in self._node.subscriptions]
        topics.append(self._node.resolve_topic_name("diagnostics"))
        peers = dict.fromkeys(
            bytes(one.endpoint_gid[:_PARTICIPANT]).hex()
            for topic in topics
            for one in self._node.get_publishers_info_by_topic(topic)
        )
        # One of them is this process, and to be alone for a while is no news.
        self._peers = list(peers)[:_MOST_PEERS] if len(peers) > 1 else self._peers
        if not peers.keys() & self._earlier.get("peers", ()):
            return False
        earlier, self._earlier = self._earlier, {}
        self.count, self._checkpoint.restarted = earlier["restarts"] + 1, True
        self._checkpoint.inherited_mounts = earlier.get("mounts", {})
        if not self._checkpoint.left:
            self._checkpoint.inherited = earlier["left"]
        return True

    def store(self) -> None:
        """Writes only news, in one call and in place: it reaches the disk when the system likes."""
        left = self._checkpoint.left or self._checkpoint.inherited
        record = {"version": VERSION, "restarts": self.count, "peers": self._peers, "left": left}
        record |= {"mounts": self._checkpoint.mounts, "place": self._checkpoint.place}
        if record == self._written or not self._peers or self.problem:
            return
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            content = json.dumps(record).encode()
            os.pwrite(self._file, content.ljust(self._length), 0)
            if len(content) < self._length:
                os.ftruncate(self._file, len(content))
        except OSError as error:
            self.problem = (
                f"cannot write {self._path} ({error.strerror}), so a restart would begin afresh; "
                "set ROS_HOME to a writable folder"
            )
        else:
            self._written, self._length = record, len(content)

    def close(self) -> None:
        self.store()
        if self._file is not None:
            os.close(self._file)


def read_record(path: Path) -> dict[str, Any]:
    """Empty if there is none that this release can use."""
    with suppress(OSError, ValueError):
        record = json.loads(path.read_bytes())
        if isinstance(record, dict) and record.get("version") == VERSION:
            return record
    return {}
