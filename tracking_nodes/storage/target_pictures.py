"""Pictures of flat targets, the demo's or the user's: BGRA, where alpha is the outline."""

import re
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.target.shape import FlatShape
from tracking_nodes.storage.files import FileFormat, user_path
from tracking_nodes.storage.pictures import read_pixels

SHAPES = {"sign": FlatShape(0.4, 0.4), "pad": FlatShape(0.4, 0.4, round=True)}

_SIDE = 512
_WHITE, _BLACK = (240, 240, 240), (30, 28, 28)


def sign() -> Array:
    """A white arrow and a yellow dot, on blue with a red frame."""
    picture = np.full((_SIDE, _SIDE, 3), (40, 45, 205), np.uint8)
    picture[72:-72, 72:-72] = (120, 50, 20)
    arrow = [(230, 100), (350, 250), (275, 250), (275, 410), (185, 410), (185, 250), (110, 250)]
    cv2.fillPoly(picture, [np.array(arrow, np.int32)], _WHITE, cv2.LINE_AA)
    cv2.circle(picture, (362, 360), 48, (40, 210, 245), cv2.FILLED, cv2.LINE_AA)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)


def pad() -> Array:
    """A landing pad: a white H and a dot, on black with an orange rim."""
    picture = np.full((_SIDE, _SIDE, 3), (20, 140, 250), np.uint8)
    from_centre = np.hypot(*(np.mgrid[:_SIDE, :_SIDE] - (_SIDE - 1) / 2))
    picture[from_centre < 184] = _BLACK
    picture[165:375, 160:212] = picture[165:375, 300:352] = picture[246:294, 160:352] = _WHITE
    cv2.circle(picture, (256, 128), 34, _WHITE, cv2.FILLED, cv2.LINE_AA)
    alpha = 255 * np.clip(_SIDE / 2 + 0.5 - from_centre, 0, 1)
    return np.dstack([picture, alpha.astype(np.uint8)])


def read_picture(name: str) -> Array:
    """A file, `sim:sign`, `sim:pad` or `chessboard:10x7`. A transparent margin is cut off."""
    if drawn := {"sim:sign": sign, "sim:pad": pad}.get(name):
        return drawn()
    if name.startswith("chessboard:"):
        return _chessboard(name)
    path = Path(name).expanduser()
    try:
        stored = read_pixels(path, cv2.IMREAD_UNCHANGED)
        if stored.ndim == 2 or stored.shape[2] != 4:
            # Only this mode turns a photo upright by its EXIF data.
            return cv2.cvtColor(read_pixels(path, cv2.IMREAD_COLOR), cv2.COLOR_BGR2BGRA)
    except DataError as error:
        raise FileError(str(error)) from None
    picture = stored if stored.dtype == np.uint8 else (stored // 257).astype(np.uint8)
    x, y, width, height = cv2.boundingRect((picture[..., 3] > 127).astype(np.uint8))
    if not width:
        raise FileError(f"{path} is transparent all over; make the target itself opaque")
    return picture[y : y + height, x : x + width]


def _chessboard(name: str) -> Array:
    """Without a margin."""
    if not (grid := re.fullmatch(r".*:([1-9]\d?)x([1-9]\d?)", name.lower())):
        raise FileError(f"{name} must count the squares, as chessboard:10x7 does")
    odd = np.indices((int(grid[2]), int(grid[1]))).sum(axis=0) % 2
    squares = np.kron(20 + 215 * odd, np.ones((32, 32))).astype(np.uint8)
    return cv2.cvtColor(squares, cv2.COLOR_GRAY2BGRA)


FORMAT = FileFormat(user_path, read_picture)
