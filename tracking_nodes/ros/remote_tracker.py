"""A running tracker, from outside: its camera's newest image, and a box to start it with."""

from rclpy.duration import Duration

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.tracking.topics import START
from tracking_nodes.messages import cdr
from tracking_nodes.messages.convert import READERS, message_type, to_message, topic_variants
from tracking_nodes.ros.build import build, message_class
from tracking_nodes.ros.sensor_recorder import SensorRecorder
from tracking_nodes.sources.source import Topic

_PATIENCE = 10.0
"""Seconds to wait for the camera and the tracker to be discovered."""


class RemoteTracker:
    """Use with `contextlib.closing`."""

    def __init__(self, namespace: str, image: str) -> None:
        self._heard: tuple[str, bytes] | None = None
        self._image: Image | None = None
        self._graph = SensorRecorder(self._hear)
        prefix = f"/{namespace.strip('/')}".rstrip("/")
        self._topic = image if image.startswith("/") else f"{prefix}/{image}"
        self._start = self._graph.node.create_publisher(
            message_class(message_type(Boxes)), f"{prefix}/{START.topic}", 1
        )

    def connect(self) -> None:
        if not self._graph.wait(self._start.get_subscription_count, _PATIENCE):
            raise DataError(
                f"no tracker listens to {self._start.topic_name}; start it, or give --namespace"
            )
        if not self._graph.wait(self._listen, _PATIENCE):
            cameras = [name for name, one in self._graph.published().items() if one.kind is Image]
            cure = f"give --image one of {', '.join(cameras)}" if cameras else "start the camera"
            raise DataError(f"no image came on {self._topic}; {cure}")

    def newest(self) -> Image:
        self._graph.wait(lambda: False, 0.01)
        if self._heard:
            (type_name, data), self._heard = self._heard, None
            image = READERS[Image][type_name](cdr.deserialize(data, type_name))
            assert isinstance(image, Image)
            self._image = image
        assert self._image
        return self._image

    def start(self, image: Image, box: Box) -> None:
        """The box has its image's stamp, from which the tracker catches up."""
        self._start.publish(build(to_message(Boxes(image.stamp, image.frame, (Detection(box),)))))
        self._start.wait_for_all_acked(Duration(seconds=_PATIENCE))

    def close(self) -> None:
        self._graph.close()

    def _hear(self, topic: Topic, data: bytes, time: int) -> None:
        self._heard = topic.type, data

    def _listen(self) -> bool:
        published = self._graph.published()
        names = [name for name in topic_variants(self._topic, Image) if name in published]
        self._graph.listen(published[name] for name in names[:1])
        return self._heard is not None
