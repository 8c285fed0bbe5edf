"""Writes ROS 2 bags (MCAP) without ROS."""

from collections.abc import Collection
from pathlib import Path

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin

from tracking_nodes.core.stream.readings import Depth, Image, Reading
from tracking_nodes.messages import cdr
from tracking_nodes.messages.compressed import compressed_message
from tracking_nodes.messages.convert import to_message, topic_variants
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.storage.lean_mcap import LeanWriter

_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    100,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """Use with `contextlib.closing`: the bag is then whole even after an exception."""

    def __init__(self, folder: Path, compress: bool = True, latched: Collection[str] = ()) -> None:
        self._compress, self._latched = compress, latched
        self._writer = LeanWriter(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, reading: Reading, time: int) -> None:
        """Compressed images go on the topic that image_transport would use."""
        if self._compress and isinstance(reading, Image | Depth):
            message = compressed_message(reading)
            topic = topic_variants(topic, type(reading))[1]
        else:
            message = to_message(reading)
        self.write_serialized(topic, message.type, cdr.serialize_view(message), time)

    def write_serialized(
        self, topic: str, type_name: str, data: bytes | memoryview, time: int
    ) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                type_name,
                typestore=cdr.typestore(),
                offered_qos_profiles=self._offered(topic),
            )
        self._writer.write(self._connections[topic], max(time, 0), data)

    def close(self) -> None:
        self._writer.close()

    def _offered(self, topic: str) -> list[Qos]:
        """Every message on /tf_static counts, but of a map only the last."""
        if is_static(topic):
            return [_LATCHED]
        return [_LATCHED._replace(depth=1)] if topic in self._latched else []
