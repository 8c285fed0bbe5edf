"""What every source provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stream.readings import Boxes3D, Reading, Twist
from tracking_nodes.sources.target_truth import TargetTruth

Kind = type[Reading]


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int
    kind: Kind | None
    """The reading that its messages hold; None if no node reads this type."""


@dataclass(frozen=True)
class Entry:
    """One message. Decoding it is a separate step, which may raise DataError."""

    topic: Topic
    time: int
    """When it was recorded, which may differ from its stamp."""
    decode: Callable[[Kind], Reading]
    serialized: Callable[[], bytes] | None = None
    """The ROS 2 bytes, if the source holds messages: `player` sends them unchanged."""


class Source(ABC):
    """Iterating gives each message as `(topic, reading)`. Close it, or use it in `with`."""

    def __init__(self, name: str, format: str) -> None:
        self.name = name
        self.format = format
        self.topics: dict[str, Topic] = {}
        self.start = 0
        self.end = 0
        self.notes: list[str] = []
        """What a user should know, such as that the file is cut short. Reading may add some."""
        self.labels: list[Boxes3D] = []
        """The true objects of each sweep, if known. For scoring, never for nodes."""
        self.target: TargetTruth | None = None
        """A flat target's true poses, if known."""
        self.true_edges: tuple[str, ...] = ()
        """Child frames whose edges on `/tf` are what `truth` returns."""
        self.truth_accuracy: tuple[float, float] | None = None
        """Metres and m/s, one sigma, if the truth's own data show them."""
        self.commands = ""
        """For a closed-loop simulation: the topic whose messages go to `obey`."""

    def __iter__(self) -> Iterator[tuple[str, Reading]]:
        return self.readings([name for name, topic in self.topics.items() if topic.kind])

    def readings(self, topics: Collection[str]) -> Iterator[tuple[str, Reading]]:
        """With their topics. What cannot be decoded is left out, and named in `notes`."""
        for entry in self.read(topics):
            assert entry.topic.kind
            try:
                reading = entry.decode(entry.topic.kind)
            except DataError as error:
                self.note(f"skipped a message on {entry.topic.name}: {error}")
            else:
                yield entry.topic.name, reading

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        """The entries of `topics` from time `start` on, in order of time."""

    def truth(self, frame: str) -> Trajectory | None:
        """The true poses of a frame of the static tree, if known. For scoring, never for nodes."""
        return None

    def obey(self, command: Twist) -> None:  # noqa: B027
        """Drives a simulated robot, from the last entry that was decoded on."""

    def require_messages(self) -> None:
        if not any(topic.count for topic in self.topics.values()):
            cause = self.notes[0] if self.notes else "check what was recorded"
            raise FileError(f"{self.name} is empty (0 messages): {cause}")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warm_up(self) -> None:  # noqa: B027
        """Slow preparation that would otherwise delay the first reading."""

    def close(self) -> None:  # noqa: B027
        """Removes temporary files, for a source that makes any."""


def natural_order(path: Path) -> list[tuple[int, str]]:
    """A sort key that puts frame_2 before frame_10."""
    parts = re.findall(r"(\d+)|(\D+)", path.name.lower())
    return [(int(digits), "") if digits else (-1, text) for digits, text in parts]


def visible_files(folder: Path) -> list[Path]:
    """In natural order, without hidden ones such as macOS's `._` companions."""
    files = (path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    return sorted(files, key=natural_order)


def ready(reading: Reading) -> Callable[[Kind], Reading]:
    """The `decode` of an entry whose reading exists already."""
    return lambda kind: reading
