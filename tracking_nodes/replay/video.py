"""Writes each node's annotated images as an MP4 file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2

from tracking_nodes import registry
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.core.stream.readings import Image

_RATE = 30
"""Frames a second. A slower camera's images are repeated, so that the video keeps real time."""
_LONGEST_PAUSE = 2 * _RATE
"""Frames for which an image is held. A longer gap in the recording is cut."""


def overlay_of(node: str) -> Output[Any] | None:
    outputs = registry.capability(node).OUTPUTS if node in registry.CAPABILITIES else ()
    return next(
        (one for one in outputs if one.kind is Image and one.topic.endswith("/image")), None
    )


def video_files(nodes: Iterable[str]) -> list[str]:
    return [f"{node}.mp4" for node in nodes if overlay_of(node)]


class Videos:
    """A watcher of a replay's steps. A node that draws nothing gets no file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.films: dict[str, _Film] = {}

    def __call__(self, step: Step[Any]) -> None:
        node = step.capability.NAME
        for image in step.output(overlay) if (overlay := overlay_of(node)) else ():
            assert isinstance(image, Image)
            if node not in self.films:
                self.films[node] = _Film(self._folder / f"{node}.mp4", image)
            else:
                self.films[node].add(image)

    def close(self) -> None:
        for film in self.films.values():
            film.close()


class _Film:
    def __init__(self, path: Path, first: Image) -> None:
        height, width = first.pixels.shape[:2]
        # The codec needs even sides.
        self._size = width + width % 2, height + height % 2
        self._writer = cv2.VideoWriter(
            str(path), cv2.VideoWriter.fourcc(*"mp4v"), _RATE, self._size
        )
        if not self._writer.isOpened():
            raise FileError(f"OpenCV cannot write {path.name}; it needs to be built with FFmpeg")
        self._shown = first
        self._write(first, 1)

    def add(self, image: Image) -> None:
        last, now = (round(one.stamp * _RATE / SECOND) for one in (self._shown, image))
        # Images without stamps, and the first after a jump back in time, last one frame.
        if now > last or image.stamp <= self._shown.stamp:
            self._write(self._shown, min(now - last - 1, _LONGEST_PAUSE))
            self._write(image, 1)
            self._shown = image

    def close(self) -> None:
        self._writer.release()

    def _write(self, image: Image, frames: int) -> None:
        pixels = cv2.resize(image.pixels, self._size, interpolation=cv2.INTER_AREA)
        pixels = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
        for _ in range(frames):
            self._writer.write(pixels)
