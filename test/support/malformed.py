"""Messages as broken drivers send them. Each comes with words that its refusal holds."""

import struct
import zlib

import numpy as np

from tracking_nodes.core.stream.readings import Cloud, Image, Scan
from tracking_nodes.messages.compressed import compressed_message
from tracking_nodes.messages.convert import to_message

XYZ = [(axis, "f4") for axis in "xyz"]


def changed(message, **fields):
    return message._replace(fields=message.fields | fields)


def images(stamp=0):
    good = to_message(Image(stamp, "camera", np.zeros((4, 4, 3), np.uint8)))
    return [
        (changed(good, height=240), "does not fit its step"),
        (changed(good, encoding="rgb9"), "is not a standard one"),
        (changed(good, width=0), "the image is empty"),
        (changed(good, width=60_000, height=60_000), "past the limit of 128,000,000 pixels"),
    ]


def clouds(stamp=0):
    good = to_message(Cloud(stamp, "lidar", np.ones(5, XYZ)))
    x, *others = good.fields["fields"]
    return [
        (changed(good, width=500), "does not fit its fields"),
        (changed(good, fields=others), "lacks x, y or z"),
        (changed(good, fields=[x | {"count": 2}, *others]), "must each be one number"),
        (changed(good, fields=[x | {"offset": 2**31 - 1}, *others]), "does not fit its fields"),
        (changed(good, data=np.zeros(0, np.uint8)), "and 0 bytes of data"),
        (changed(good, width=2**31, height=2**31), "past the limit of 10,000,000"),
    ]


def scans(stamp=0):
    good = to_message(Scan(stamp, "laser", np.ones(9, np.float32), 0.0, 0.1, 0.0, 0.1, 9.0))
    return [
        (changed(good, angle_min=np.nan), "is not finite"),
        (changed(good, angle_increment=0.0), "angle_increment is 0 rad"),
        (changed(good, ranges=np.ones(100_001, np.float32)), "past the limit of 100,000"),
    ]


def declaring(kind, width, height):
    """A small CompressedImage whose header claims this size."""
    message = compressed_message(Image(0, "camera", np.zeros((8, 8), np.uint8)))
    data = message.fields["data"].tobytes()
    if kind == "jpeg":
        at = data.index(b"\xff\xc0") + 5
        data = data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]
    elif kind == "png":
        chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT"
        framed = (
            struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one))
            for one in chunks
        )
        data = b"\x89PNG\r\n\x1a\n" + b"".join(framed)
    elif kind == "tiff":
        tags = {256: width, 257: height, 258: 8, 262: 1, 273: 8}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        data = b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)
    else:
        data = bytes(12) + struct.pack("<IIII", width, height, 0, 0)
        kind = "16UC1; compressedDepth rvl"
    return changed(message, format=kind, data=np.frombuffer(data, np.uint8))
