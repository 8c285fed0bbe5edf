"""CompressedImage, as image_transport's compressed, compressedDepth and zstd write it."""

import io
import re
import struct
import zlib
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import zstandard
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.limits import MOST_BYTES, check_image
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.messages.fields import Message, header_fields, read_header
from tracking_nodes.messages.images import (
    DEPTH_ENCODINGS,
    read_depth,
    read_image,
    to_grey_or_bgr,
    to_metres,
)

_DEPTH_HEADER = struct.Struct("<iff")
_ZSTD, _ZSTD_HEADER = "zstd", struct.Struct("<IIBII")
_PICTURES = (JpegImageFile, PngImageFile, TiffImageFile, PpmImageFile, BmpImageFile, WebPImageFile)
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")


def read_compressed_image(message: Any) -> Image:
    if message.format == _ZSTD:
        return read_image(_unpack_zstd(message))
    if "compressedDepth" in message.format:
        return Image(*read_header(message), _depth_samples(message))
    samples = _decompress(np.frombuffer(message.data, np.uint8), message.format)
    if samples.ndim == 3:
        # The last word gives the order of the stored channels; the first is only history.
        order = [2, 1, 0] if "compressed rgb" in message.format else [0, 1, 2]
        if samples.shape[2] > 3 or order[0]:
            samples = np.ascontiguousarray(samples[..., order])
    elif mosaic := _BAYER.match(message.format):
        samples = to_grey_or_bgr(samples, f"{mosaic[0]}{8 * samples.itemsize}")
    return Image(*read_header(message), samples)


def read_compressed_depth(message: Any) -> Depth:
    if message.format == _ZSTD:
        return read_depth(_unpack_zstd(message))
    if "compressedDepth" in message.format:
        samples = _depth_samples(message)
    else:
        samples = _decompress(np.frombuffer(message.data, np.uint8), message.format)
    return Depth(*read_header(message), to_metres(samples, repr(message.format)))


def compressed_message(reading: Image | Depth) -> Message:
    """JPEG for a picture; PNG of whole millimetres, up to 65 m, for depth."""
    if isinstance(reading, Image):
        pixels = to_8bit(reading.pixels)
        encoding = "bgr8" if pixels.ndim == 3 else "mono8"
        name = f"{encoding}; jpeg compressed {encoding}"
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].reshape(-1)
    else:
        millimetres = np.where(reading.metres < 65.535, reading.metres * 1000 + 0.5, 0)
        png = cv2.imencode(".png", millimetres.astype(np.uint16))[1].reshape(-1)
        name = "16UC1; compressedDepth png"
        data = np.concatenate([np.zeros(_DEPTH_HEADER.size, np.uint8), png])
    fields = {"header": header_fields(reading), "format": name, "data": data}
    return Message("sensor_msgs/msg/CompressedImage", fields)


def depth_png(message: Any) -> Array:
    """The PNG file in a message that `compressed_message` made of depth."""
    return message.data[_DEPTH_HEADER.size :]


def decode_picture(data: Array, flags: int, what: str) -> Array | None:
    """None if it is no whole picture. Raises DataError, before decoding, if it is too large."""
    if size := _declared_size(data):
        check_image(*size, what)
        with suppress(cv2.error):
            return cv2.imdecode(data, flags)
    return None


def holds_depth(message: Any, topic: str) -> bool:
    """For an Image or a CompressedImage."""
    encoding = getattr(message, "encoding", "") or message.format
    if encoding == _ZSTD:
        encoding = _zstd_header(message).encoding
    return encoding.startswith(DEPTH_ENCODINGS) or (
        encoding.startswith("mono16") and "depth" in topic.lower()
    )


def _decompress(data: Array, name: str) -> Array:
    if (samples := decode_picture(data, cv2.IMREAD_UNCHANGED, "compressed image")) is None:
        raise DataError(f"the compressed image ({name!r}) is not a whole JPEG, PNG or TIFF")
    return samples


def warm_up() -> None:
    """One pixel without depth, as RVL."""
    _read_rvl(np.array([1, 1, 1 << 28], "<u4").view(np.uint8))


def _declared_size(data: Array) -> tuple[int, int] | None:
    """From the header alone, which OpenCV cannot read without the rest."""
    content = data.tobytes()
    # Not with PIL's `open`, whose own limit on the size would come before ours.
    for kind in _PICTURES:
        with suppress(OSError, SyntaxError, ValueError):
            return kind(io.BytesIO(content)).size
    return None


def _zstd_header(message: Any) -> SimpleNamespace:
    """The fields of the raw Image, with its data still packed."""
    data = bytes(message.data)
    if len(data) < _ZSTD_HEADER.size:
        raise DataError("the zstd image is cut short")
    *numbers, length = _ZSTD_HEADER.unpack_from(data)
    end = _ZSTD_HEADER.size + length
    return SimpleNamespace(
        **dict(zip(("height", "width", "is_bigendian", "step"), numbers, strict=True)),
        header=message.header,
        encoding=data[_ZSTD_HEADER.size : end][:40].decode(errors="replace"),
        data=data[end:],
    )


def _unpack_zstd(message: Any) -> SimpleNamespace:
    """Despite its name, the plugin's older releases deflate."""
    image = _zstd_header(message)
    check_image(image.width, image.height, "compressed image")
    # The planar YUV encodings hold up to three times the rows that `step` counts.
    most = min(image.height * min(3 * image.step, 32 * image.width + 4096), MOST_BYTES) + 1
    try:
        if image.data.startswith(zstandard.FRAME_HEADER):
            image.data = zstandard.ZstdDecompressor().stream_reader(image.data).read(most)
        else:
            image.data = zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(image.data, most)
    except (zlib.error, zstandard.ZstdError):
        raise DataError("the zstd image is damaged") from None
    return image


def _depth_samples(message: Any) -> Array:
    payload = np.frombuffer(message.data, np.uint8)[_DEPTH_HEADER.size :]
    samples = (
        _read_rvl(payload) if "rvl" in message.format else _decompress(payload, message.format)
    )
    if not message.format.startswith("32FC1"):
        return samples
    _, scale, shift = _DEPTH_HEADER.unpack_from(message.data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(samples > 0, scale / (samples - shift), np.nan).astype(np.float32)


def _read_rvl(payload: Array) -> Array:
    words = np.frombuffer(payload[: len(payload) // 4 * 4].tobytes(), "<u4").astype(np.int64)
    if len(words) > 2 and words[0] and words[1]:
        check_image(int(words[0]), int(words[1]), "compressed image")
        samples = np.zeros((words[1], words[0]), np.uint16)
        if _unpack_rvl(words[2:], samples.reshape(-1)):
            return samples
    raise DataError("the RVL depth image is damaged or cut short")


@kernel
def _unpack_rvl(words: Array, samples: Array) -> bool:
    """Wilson's RVL: a count of zeros, a count of values, then the values' zigzag differences."""
    at = filled = previous = 0
    while filled < len(samples):
        zeros, at = _next_number(words, at)
        values, at = _next_number(words, at)
        filled += zeros
        if zeros < 0 or values < 0 or filled + values > len(samples):
            return False
        for _ in range(values):
            zigzag, at = _next_number(words, at)
            if zigzag < 0:
                return False
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            samples[filled] = previous & 0xFFFF
            filled += 1
    return True


@kernel
def _next_number(words: Array, at: int) -> tuple[int, int]:
    """Three bits a nibble, lowest first, the fourth bit saying that more follow. -1 at the end."""
    number = shift = 0
    while at < 8 * len(words) and shift < 33:
        nibble = (words[at // 8] >> (28 - 4 * (at % 8))) & 15
        number |= (nibble & 7) << shift
        at, shift = at + 1, shift + 3
        if nibble < 8:
            return number, at
    return -1, at
