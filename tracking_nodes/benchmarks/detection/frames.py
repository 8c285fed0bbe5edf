"""The pictures of a source that has one camera, for training and scoring the detector."""

from collections.abc import Iterator

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.source import Source, Topic


def camera_of(source: Source) -> Topic:
    """Of several cameras, the first by name that gives no depth."""
    cameras = [one for one in source.topics.values() if one.kind is Image and one.count]
    if not cameras:
        raise FileError(f"{source.name} holds no images")
    return min(cameras, key=lambda one: ("depth" in one.name, one.name))


def images_of(source: Source, most: int | None = None) -> Iterator[tuple[int, Image]]:
    """With their numbers from 0. With `most`, only so many, spread evenly."""
    camera = camera_of(source)
    stride = -(-camera.count // most) if most else 1
    for number, entry in enumerate(source.read([camera.name])):
        if number % stride == 0:
            image = entry.decode(Image)
            assert isinstance(image, Image)
            yield number, image
