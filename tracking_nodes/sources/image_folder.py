"""A folder of pictures, as one camera."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from PIL.JpegImagePlugin import JpegImageFile

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.sources.frame_times import LAST_STAMP, date_time, time_in_name
from tracking_nodes.sources.source import Entry, Source, Topic
from tracking_nodes.sources.video import FRAME, TOPIC
from tracking_nodes.storage.pictures import read_pixels

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_RATE = 30
_EXIF, _TAKEN = 0x8769, (0x9003, 0x9291, 0x9011)
"""The tags DateTimeOriginal, SubSecTimeOriginal and OffsetTimeOriginal, and their folder."""


class ImageFolder(Source):
    def __init__(self, folder: Path, files: list[Path]) -> None:
        super().__init__(str(folder), "image folder")
        stamps = _own_times(files) or [index * SECOND // _RATE for index in range(len(files))]
        self._frames = sorted(zip(stamps, files, strict=True))
        self.topics = {TOPIC: Topic(TOPIC, IMAGE, len(files), Image)}
        self.start, self.end = min(stamps), max(stamps)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for stamp, path in self._frames if TOPIC in topics else ():
            if stamp >= start:
                yield Entry(self.topics[TOPIC], stamp, partial(_load, path, stamp))


def _own_times(files: list[Path]) -> list[int] | None:
    """From their names, or else their EXIF data, if every picture has a time of its own."""
    for time_of in (lambda path: time_in_name(path.stem), _exif_time):
        stamps = list(takewhile(lambda stamp: stamp and stamp < LAST_STAMP, map(time_of, files)))
        if len(set(stamps)) == len(files):
            return [stamp or 0 for stamp in stamps]
    return None


def _exif_time(path: Path) -> int | None:
    with suppress(OSError, SyntaxError, ValueError), JpegImageFile(path) as picture:
        tags = picture.getexif().get_ifd(_EXIF)
        time, fraction, zone = (str(tags.get(tag, "")).strip(" \0") for tag in _TAKEN)
        return date_time(f"{time}.{fraction or 0}{zone}")
    return None


def _load(path: Path, stamp: int, kind: type[Reading]) -> Image:
    return Image(stamp, FRAME, read_pixels(path))
