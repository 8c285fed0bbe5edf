"""A folder of pictures, as one camera."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.sources.source import Entry, Source, Topic
from tracking_nodes.sources.video import FRAME, TOPIC

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_RATE = 30


class ImageFolder(Source):
    def __init__(self, folder: Path, files: list[Path]) -> None:
        super().__init__(str(folder), "image folder")
        stamps = [_stamp_in_name(path.stem) for path in files]
        if not all(stamps):
            stamps = [index * SECOND // _RATE for index in range(len(files))]
        self._frames = sorted(zip(stamps, files, strict=True))
        self.topics = {TOPIC: Topic(TOPIC, IMAGE, len(files), Image)}
        self.start, self.end = min(stamps), max(stamps)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for stamp, path in self._frames if TOPIC in topics else ():
            if stamp >= start:
                yield Entry(self.topics[TOPIC], stamp, partial(_load, path, stamp))


def read_pixels(path: Path) -> Array:
    """Not with `cv2.imread`, which crashes on a name that is not UTF-8."""
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    pixels = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if data.size else None
    if pixels is None:
        raise DataError(f"{path} is not a readable picture")
    return pixels


def _stamp_in_name(name: str) -> int:
    """Unix time in seconds with a fraction, or in nanoseconds; otherwise 0."""
    if re.fullmatch(r"\d{9,10}\.\d+", name):
        return int(Decimal(name) * SECOND)
    return int(name) if re.fullmatch(r"1\d{18}", name) else 0


def _load(path: Path, stamp: int, kind: type[Reading]) -> Image:
    return Image(stamp, FRAME, read_pixels(path))
