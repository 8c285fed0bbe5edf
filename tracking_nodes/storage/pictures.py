"""The one place where picture files are read."""

from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.messages.compressed import decode_picture


def read_pixels(path: Path, flags: int = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) -> Array:
    """Not with `cv2.imread`, which checks no size, and crashes on a name that is not UTF-8."""
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    if (pixels := decode_picture(data, flags, f"picture {path}")) is None:
        raise DataError(f"{path} is damaged, or is not a readable picture such as a PNG or a JPEG")
    return pixels
