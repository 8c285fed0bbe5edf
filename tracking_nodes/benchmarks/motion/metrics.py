"""CDnet's sequences, and its scoring of masks pixel by pixel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.image_folder import IMAGE_SUFFIXES
from tracking_nodes.sources.source import visible_files
from tracking_nodes.storage.pictures import read_pixels

_SHADOW, _OUTSIDE, _MOVING = 50, 85, 255


@dataclass
class PixelTally:
    """Shadows count as still. The labels between theirs and that of motion are not scored."""

    right: int = 0
    false: int = 0
    missed: int = 0

    def add(self, mask: Array, truth: Array) -> None:
        found, moving = mask == 255, truth == _MOVING
        self.right += int(np.count_nonzero(found & moving))
        self.false += int(np.count_nonzero(found & (truth <= _SHADOW)))
        self.missed += int(np.count_nonzero(~found & moving))

    @property
    def precision(self) -> float:
        return self.right / max(self.right + self.false, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.right + self.missed, 1)

    @property
    def f_measure(self) -> float:
        return 2 * self.right / max(2 * self.right + self.false + self.missed, 1)


def find_sequences(folder: Path) -> list[Path]:
    """Also inside CDnet's folders of categories."""
    found = (
        path.parent for depth in range(3) for path in folder.glob("*/" * depth + "groundtruth")
    )
    if sequences := sorted(path for path in found if (path / "input").is_dir()):
        return sequences
    raise FileError(f"there is no sequence with input/ and groundtruth/ in or below {folder}")


def read_sequence(folder: Path) -> Iterator[tuple[Array, Array | None]]:
    """Each frame, with its labels if it lies in the second half and in the temporal ROI."""
    frames, labels = _numbered(folder / "input"), _numbered(folder / "groundtruth")
    first, last = _temporal_roi(folder / "temporalROI.txt")
    roi = (
        read_pixels(folder / "ROI.bmp", cv2.IMREAD_GRAYSCALE)
        if (folder / "ROI.bmp").exists()
        else None
    )
    for index, (number, path) in enumerate(sorted(frames.items())):
        pixels, truth = read_pixels(path, cv2.IMREAD_COLOR), None
        if index >= len(frames) // 2 and first <= number <= last and number in labels:
            truth = read_pixels(labels[number], cv2.IMREAD_GRAYSCALE)
            if truth.shape != pixels.shape[:2]:
                raise FileError(f"{labels[number]} is not of the size of {path.name}")
            if roi is not None:
                # That of `traffic` is wider than its frames.
                inside = cv2.resize(roi, truth.shape[::-1], interpolation=cv2.INTER_NEAREST)
                truth[inside < 128] = _OUTSIDE
        yield pixels, truth


def _numbered(folder: Path) -> dict[int, Path]:
    pictures = (path for path in visible_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES)
    return {int(n[0]): path for path in pictures if (n := re.search(r"\d+$", path.stem))}


def _temporal_roi(path: Path) -> tuple[float, float]:
    if not path.exists():
        return 0, np.inf
    try:
        first, last = map(float, path.read_text(encoding="utf-8-sig").replace(",", " ").split())
    except ValueError:
        raise FileError(f"{path} must hold two numbers, the first and last scored frame") from None
    return first, last
