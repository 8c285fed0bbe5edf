"""The MOTChallenge layout: `seqinfo.ini`, `det/det.txt`, and pictures if there are any."""

import configparser
import math
from pathlib import Path

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.sources.data_sets.data_set import (
    DETECTIONS,
    LEFT,
    LINK,
    LINK_FROM_OPTICAL,
    DataSet,
)
from tracking_nodes.sources.image_folder import IMAGE_SUFFIXES
from tracking_nodes.sources.source import ready, visible_files
from tracking_nodes.storage.tum_file import read_rows, read_text

DESCRIPTION, BOXES, TRUTH = "seqinfo.ini", "det/det.txt", "gt/gt.txt"
PERSON = "person"

_COLUMNS = "frame, id, x, y, w, h, score"
_RATE = 30.0
"""Hz of a sequence without a description, as for a folder of images."""
_MOST_FRAMES = 1_000_000
"""Nine hours at 30 Hz. Each frame gets a message, so a larger number would only use up memory."""


class MotChallenge(DataSet):
    """Frame n is stamped at (n - 1) / `rate`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "MOTChallenge")
        self.folder = folder
        self.rate, length, images = _description(folder / DESCRIPTION)
        if not (folder / DESCRIPTION).is_file():
            self.note(f"there is no {DESCRIPTION} with a frameRate, so {_RATE:g} Hz is assumed")
        pictures = _numbered_pictures(folder / images)
        found = read_frames(folder / BOXES) if (folder / BOXES).is_file() else None
        if not pictures and not found:
            raise FileError(f"{folder} has no pictures in {images} and no boxes in {BOXES}")
        self.length = max(length, *pictures, *(found or ()))
        if pictures:
            self._add_camera(LEFT, [(self.stamp(n), path) for n, path in pictures.items()], None)
        if found is not None:
            boxes = self.detections(found)
            self._add(DETECTIONS, Boxes, [(one.stamp, ready(one)) for one in boxes])
        self._add_mounts([Edge(LINK, LEFT.frame, LINK_FROM_OPTICAL)])

    def stamp(self, number: int) -> int:
        return nanoseconds((number - 1) / self.rate)

    def detections(self, frames: dict[int, list[Array]]) -> list[Boxes]:
        """An array for every frame, from `read_frames`."""
        return [
            Boxes(self.stamp(number), LEFT.frame, tuple(map(_detection, frames.get(number, ()))))
            for number in range(1, self.length + 1)
        ]


def read_frames(path: Path) -> dict[int, list[Array]]:
    """The rows of a file of detections, tracks or truth, by frame number."""
    frames: dict[int, list[Array]] = {}
    for row in read_rows(path):
        if len(row.fields) < 7:
            row.expect(7, _COLUMNS)
        numbers = row.numbers()
        if not (1 <= numbers[0] <= _MOST_FRAMES and numbers[0].is_integer()):
            raise row.error(f"{row.fields[0][:20]} is not a frame from 1 to {_MOST_FRAMES:,}")
        frames.setdefault(int(numbers[0]), []).append(numbers)
    return frames


def _detection(row: Array) -> Detection:
    return Detection(Box(*row[2:6].tolist()), float(row[6]), PERSON)


def _numbered_pictures(folder: Path) -> dict[int, Path]:
    files = visible_files(folder) if folder.is_dir() else []
    pictures = (one for one in files if one.suffix.lower() in IMAGE_SUFFIXES)
    numbered = {int(one.stem): one for one in pictures if one.stem.isdecimal()}
    if odd := [path for number, path in numbered.items() if not 1 <= number <= _MOST_FRAMES]:
        raise FileError(f"{odd[0]} is not named for a frame from 1 to {_MOST_FRAMES:,}")
    return numbered


def _description(path: Path) -> tuple[float, int, str]:
    """The frame rate, the number of frames and the pictures' folder."""
    if not path.is_file():
        return _RATE, 0, "img1"
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(path))
        fields = parser["Sequence"]
        rate, length = float(fields["frameRate"]), int(fields.get("seqLength", "0"))
    except (configparser.Error, KeyError, ValueError):
        rate, length = math.nan, 0
    if not (0.01 <= rate <= 10_000 and 0 <= length <= _MOST_FRAMES):
        raise FileError(
            f"{path} must have a [Sequence] with a frameRate from 0.01 to 10,000, and a "
            f"seqLength of at most {_MOST_FRAMES:,}"
        )
    return rate, length, fields.get("imDir", "img1")
