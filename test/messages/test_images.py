import struct

import cv2
import numpy as np
import pytest
from support.messages import build

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.messages import cdr
from tracking_nodes.messages.compressed import read_compressed_depth, read_compressed_image
from tracking_nodes.messages.convert import COMPRESSED, IMAGE, to_message
from tracking_nodes.messages.fields import Message
from tracking_nodes.messages.images import read_depth, read_image

BGR = (40, 120, 200)
Y, U, V = 132, 78, 166  # The same colour in BT.601.


def raw(encoding, samples, padding=0, big_endian=False, **fields):
    rows = samples.astype(samples.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)))
    size = {"height": samples.shape[0], "width": samples.shape[1], "step": rows.shape[1]}
    fields = {"encoding": encoding, "data": rows, "is_bigendian": big_endian, **size, **fields}
    return build(Message(IMAGE, fields))


def packed(name, *parts):
    data = np.frombuffer(b"".join(map(bytes, parts)), np.uint8)
    return build(Message(COMPRESSED, {"format": name, "data": data}))


def png(samples):
    return cv2.imencode(".png", samples)[1].tobytes()


def filled(*values, kind=np.uint8):
    return np.tile(np.array(values, kind), (6, 8, 1))


def mosaic(pattern, kind):
    tile = np.array([BGR["bgr".index(letter)] for letter in pattern], kind).reshape(2, 2)
    return np.tile(tile, (3, 4))


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (5, True)])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    "name",
    ["bgr", "rgb", "bgra", "rgba", *(f"bayer_{p}" for p in ("rggb", "bggr", "gbrg", "grbg"))],
)
def test_colour_encodings(name, bits, padding, big_endian):
    kind = f"uint{bits}"
    if name.startswith("bayer"):
        samples = mosaic(name[-4:], kind)
    else:
        samples = filled(*((*BGR, 255)["bgra".index(letter)] for letter in name), kind=kind)
    pixels = read_image(raw(f"{name}{bits}", samples, padding, big_endian)).pixels
    assert pixels.dtype == kind
    assert np.array_equal(pixels, filled(*BGR))


@pytest.mark.parametrize(
    ("encoding", "kind"),
    [
        *(("mono8", "u1"), ("mono16", "u2"), ("8UC1", "u1"), ("8SC1", "i1"), ("16UC1", "u2")),
        *(("16SC3", "i2"), ("32SC1", "i4"), ("32FC2", "f4"), ("64FC1", "f8"), ("8UC3", "u1")),
    ],
)
def test_plain_encodings_keep_their_values(encoding, kind):
    channels = int(encoding[-1]) if "C" in encoding else 1
    samples = np.random.default_rng(0).uniform(0, 120, (6, 8, channels)).astype(kind).squeeze()
    assert np.array_equal(read_image(raw(encoding, samples, 3, True)).pixels, samples)


@pytest.mark.parametrize(
    ("encoding", "step", "data"),
    [
        ("yuv422", 16, [U, Y, V, Y] * 24),
        ("uyvy", 16, [U, Y, V, Y] * 24),
        ("yuv422_yuy2", 16, [Y, U, Y, V] * 24),
        ("yuyv", 16, [Y, U, Y, V] * 24),
        ("nv21", 8, [Y] * 48 + [V, U] * 12),
        ("nv21", 12, [Y] * 48 + [V, U] * 12),
        ("nv12", 8, [Y] * 48 + [U, V] * 12),
        ("nv24", 8, [Y] * 48 + [U, V] * 48),
    ],
)
def test_yuv_encodings(encoding, step, data):
    pixels = read_image(raw(encoding, filled(0), step=step, data=data)).pixels
    assert pixels.astype(int) == pytest.approx(filled(*BGR).astype(int), abs=6)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("bgr8", filled(1)), "does not fit its step of 8"),
        (raw("mono8", filled(1), height=7), "48 bytes"),
        (raw("mono8", filled(1), width=0), "empty"),
        (raw("yuyv", filled(1, 1)[:, :7]), "needs an even width, not 7"),
        (raw("h264", filled(1)), "'h264' is not a standard one"),
    ],
)
def test_a_malformed_image_is_named(message, cause):
    with pytest.raises(DataError, match=cause):
        read_image(message)


def test_millimetres_and_metres_give_the_same_depth():
    expected = [[1.5, np.nan]]
    for encoding, samples in (
        ("16UC1", np.array([[1500, 0]], np.uint16)),
        ("mono16", np.array([[1500, 0]], np.uint16)),
        ("32FC1", np.array([[1.5, np.inf]], np.float32)),
    ):
        np.testing.assert_array_equal(read_depth(raw(encoding, samples)).metres, expected)
    with pytest.raises(DataError, match="mono8 is not a depth encoding"):
        read_depth(raw("mono8", filled(1)))


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("png", filled(*BGR)),
        ("", filled(*BGR)),
        ("rgb8; png compressed bgr8", filled(*BGR)),
        ("rgb8; png compressed rgb8", filled(*BGR[::-1])),
        ("bgra8; png compressed bgra8", filled(*BGR, 255)),
        ("bayer_grbg8; png compressed ", mosaic("grbg", np.uint8)),
    ],
)
def test_compressed_colour(name, stored):
    assert np.array_equal(read_compressed_image(packed(name, png(stored))).pixels, filled(*BGR))


@pytest.mark.parametrize("name", ["16UC1; compressedDepth png", "16UC1; compressedDepth"])
def test_compressed_millimetres(name):
    message = packed(name, b"\xff" * 12, png(np.array([[1500, 0]], np.uint16)))
    np.testing.assert_array_equal(read_compressed_depth(message).metres, [[1.5, np.nan]])


def test_compressed_inverse_depth():
    header, values = struct.pack("<iff", 0, 10100, -1009), np.array([[4041, 0]], np.uint16)
    message = packed("32FC1; compressedDepth png", header, png(values))
    np.testing.assert_array_equal(read_compressed_depth(message).metres, [[2, np.nan]])


def test_rvl():
    # 1 zero, 2 values: +1000 (zigzag 2000, octal 3720) and -1; then 1 zero and no value.
    words = struct.pack("<4I", 2, 2, 0x128AF311, 0)
    metres = read_compressed_depth(packed("16UC1; compressedDepth rvl", bytes(12), words)).metres
    np.testing.assert_allclose(metres, [[np.nan, 1.0], [0.999, np.nan]])
    with pytest.raises(DataError, match="RVL"):
        read_compressed_depth(packed("16UC1; compressedDepth rvl", bytes(12), words[:12]))


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_a_malformed_compressed_image_is_named(data):
    with pytest.raises(DataError, match="not a whole JPEG"):
        read_compressed_image(packed("jpeg", data))


def test_images_survive_the_wire():
    def across(reading):
        return cdr.deserialize(cdr.serialize(to_message(reading)), IMAGE)

    pixels = np.arange(144, dtype=np.uint8).reshape(6, 8, 3)[:, ::2]
    image = read_image(across(Image(1_700_000_000_123_456_789, "/camera", pixels)))
    assert (image.stamp, image.frame) == (1_700_000_000_123_456_789, "camera")
    assert np.array_equal(image.pixels, pixels)
    metres = np.array([[1.25, np.nan]], np.float32)
    np.testing.assert_array_equal(read_depth(across(Depth(0, "", metres))).metres, metres)
