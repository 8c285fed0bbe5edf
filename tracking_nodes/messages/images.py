"""sensor_msgs/Image in every standard encoding, as colour or as depth."""

from typing import Any

import cv2
import numpy as np
from rosbags.image import ImageFormatError
from rosbags.image.image import Format, convert_color, to_cvtype

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.limits import check_image
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.messages.fields import Message, header_fields, read_header

DEPTH_ENCODINGS = ("16UC1", "32FC1", "64FC1")

_NAMED = {
    ("uint8", 1): "mono8",
    ("uint8", 3): "bgr8",
    ("uint16", 1): "mono16",
    ("uint16", 3): "bgr16",
}
# BT.601 with video levels, as OpenCV uses for the other YUV encodings.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])


def read_image(message: Any) -> Image:
    return Image(*read_header(message), to_grey_or_bgr(_samples(message), message.encoding))


def read_depth(message: Any) -> Depth:
    return Depth(*read_header(message), to_metres(_samples(message), message.encoding))


def image_message(reading: Image | Depth) -> Message:
    samples, encoding = wire_samples(reading)
    fields = {
        "header": header_fields(reading),
        "height": samples.shape[0],
        "width": samples.shape[1],
        "encoding": encoding,
        "step": samples.strides[0],
        "data": samples.reshape(-1).view(np.uint8),
    }
    return Message("sensor_msgs/msg/Image", fields)


def wire_samples(reading: Image | Depth) -> tuple[Array, str]:
    """What an Image message holds for this reading, and the encoding's name."""
    samples = np.ascontiguousarray(reading.pixels if isinstance(reading, Image) else reading.metres)
    channels = samples.shape[2] if samples.ndim == 3 else 1
    letter = {"u": "U", "i": "S", "f": "F"}[samples.dtype.kind]
    generic = f"{8 * samples.itemsize}{letter}C{channels}"
    return samples, _NAMED.get((samples.dtype.name, channels), generic)


def to_grey_or_bgr(samples: Array, encoding: str) -> Array:
    if encoding == "nv24":
        offset = -_BGR_FROM_YUV @ (16, 128, 128)
        return cv2.transform(samples, np.column_stack([_BGR_FROM_YUV, offset]))
    bits, layout, _, channels = to_cvtype(encoding)
    if layout is Format.GENERIC:
        return np.ascontiguousarray(samples[..., :3]) if channels == 4 else samples
    if layout is Format.GRAY:
        return samples
    if layout in (Format.YUV_UYVY, Format.YUV_YUYV) and samples.shape[1] % 2:
        # OpenCV 4.6 does not check this, and writes past the end of its result.
        raise DataError(f"a {encoding} image needs an even width, not {samples.shape[1]}")
    try:
        return convert_color(samples, encoding, f"bgr{bits}")
    except cv2.error:
        raise DataError(f"a {encoding} image cannot be {samples.shape[1]} pixels wide") from None


def to_metres(samples: Array, encoding: str) -> Array:
    """REP 118: 16-bit values are millimetres, floats are metres."""
    if samples.ndim != 2 or not (samples.dtype == np.uint16 or samples.dtype.kind == "f"):
        raise DataError(f"{encoding} is not a depth encoding; expected 16UC1 or 32FC1")
    metres = samples.astype(np.float32)
    if samples.dtype == np.uint16:
        metres /= 1000
    metres[~(np.isfinite(metres) & (metres > 0))] = np.nan
    return metres


def _samples(message: Any) -> Array:
    """The message's numbers in this machine's byte order, without the padding of its rows."""
    encoding, height, width, step = message.encoding, message.height, message.width, message.step
    if not height or not width:
        raise DataError(f"the image is empty ({width}x{height})")
    check_image(width, height)
    if encoding in ("nv12", "nv21"):
        if height % 2 or width % 2:
            raise DataError(f"an {encoding} image needs even sides, not {width}x{height}")
        # Some drivers count the colour plane into `step`.
        step = width if 2 * step >= 3 * width else step
        return _rows(message, 0, height * 3 // 2, width, step)
    if encoding == "nv24":
        step = width if step >= 2 * width else step
        luma = _rows(message, 0, height, width, step)
        chroma = _rows(message, height * step, height, 2 * width, 2 * step)
        return np.dstack([luma, chroma.reshape(height, width, 2)])
    try:
        _, _, name, channels = to_cvtype(encoding)
    except ImageFormatError:
        raise DataError(f"the image encoding {encoding!r} is not a standard one") from None
    kind = np.dtype(name)
    rows = _rows(message, 0, height, width * channels * kind.itemsize, step)
    samples = rows.view(kind.newbyteorder(">" if message.is_bigendian else "<"))
    shape = (height, width) if channels == 1 else (height, width, channels)
    return samples.astype(kind, copy=False).reshape(shape)


def _rows(message: Any, start: int, count: int, used: int, step: int) -> Array:
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < used <= step or len(data) < start + count * step:
        raise DataError(
            f"a {message.width}x{message.height} {message.encoding} image does not fit its "
            f"step of {message.step} and {len(data)} bytes of data"
        )
    return np.ascontiguousarray(data[start : start + count * step].reshape(count, step)[:, :used])
