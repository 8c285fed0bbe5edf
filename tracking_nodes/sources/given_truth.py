"""True poses that the user names: a TUM file, or a pose topic of the source."""

from collections.abc import Collection, Iterator
from pathlib import Path

from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.stream.readings import Odometry, PoseEstimate, PoseStamped, Transforms
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.sources.source import Entry, Source
from tracking_nodes.sources.truth import carried
from tracking_nodes.storage.tum_file import in_order, read_rows, read_tum

_POSES = (Odometry, PoseEstimate, PoseStamped)
_BOX_COLUMNS = 4


def names_boxes(name: str) -> bool:
    """Whether it is a file with a tracker's box on each line."""
    rows = read_rows(Path(name)) if Path(name).is_file() else []
    return bool(rows) and len(rows[0].fields) <= _BOX_COLUMNS


class GivenTruth(Source):
    """The same source, with these poses as its truth."""

    def __init__(self, source: Source, name: str) -> None:
        super().__init__(source.name, source.format)
        self.topics, self.start, self.end = source.topics, source.start, source.end
        self._source, self._body = source, ""
        self._poses = read_tum(Path(name)) if Path(name).is_file() else self._from_topic(name)
        if not len(self._poses.stamps):
            raise FileError(f"--truth {name} holds no poses")

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        return self._source.read(topics, start)

    def truth(self, frame: str) -> Trajectory:
        """Poses whose frame is not known, or not joined to `frame`, are taken to be `frame`'s."""
        static = self.readings([name for name in self.topics if is_static(name)])
        mounts = [edge for _, one in static if isinstance(one, Transforms) for edge in one.edges]
        return carried(self._poses, self._body or frame, mounts, frame) or self._poses

    def _from_topic(self, name: str) -> Trajectory:
        known = [one.name for one in self.topics.values() if one.kind in _POSES]
        if (topic := absolute_topic(name)) not in known:
            raise ParameterError(
                f"--truth {name} is neither a file nor a topic of poses; "
                f"{self.name} has {', '.join(known) or 'no such topic'}"
            )
        poses = [one for _, one in self._source.readings([topic]) if isinstance(one, _POSES)]
        self._body = next((one.child for one in poses if isinstance(one, Odometry)), "")
        return in_order([one.stamp for one in poses], [one.pose for one in poses])
