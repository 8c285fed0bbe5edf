"""What is sent comes back, and what is damaged on the way gives a DataError and nothing else."""

import dataclasses
import struct

import cv2
import numpy as np
import pytest
from support.messages import build

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream import readings as kinds
from tracking_nodes.messages import cdr
from tracking_nodes.messages.clouds import point_fields, read_cloud
from tracking_nodes.messages.compressed import compressed_message
from tracking_nodes.messages.convert import COMPRESSED, IMAGE, READERS, to_message
from tracking_nodes.messages.fields import Message
from tracking_nodes.messages.scans import read_scan

ENCODINGS = (
    *("mono8", "mono16", "rgb8", "bgra16", "bayer_rggb8", "bayer_gbrg16", "yuv422", "yuyv"),
    *("nv12", "nv21", "nv24", "8SC2", "16UC1", "32FC1", "64FC4", "8UC0", "8UC600", "", "bgr"),
)


@pytest.fixture
def readings(random, any_pose):
    """One of each kind that has a decoder."""
    head = int(random.integers(2**31 * 10**9)), "caméra/左"
    size = random.integers(1, 20, 2)
    numbers, uncertainty = random.normal(size=6), random.normal(size=(6, 6))
    points = np.rec.fromarrays(random.normal(size=(3, size[0])).astype("f4"), names="x,y,z")
    k, box = random.uniform(1, 9, (3, 4)), Box(*random.integers(99, size=4) / 4)
    found = [
        kinds.Image(*head, random.integers(256, size=(*size, 3), dtype=np.uint8)),
        kinds.Image(*head, random.integers(2**16, size=size, dtype=np.uint16)),
        kinds.Depth(*head, random.choice(np.float32([np.nan, 0.3, 7]), size)),
        kinds.CameraInfo(*head, *size, k[:, :3], "plumb_bob", numbers[:5], k[:, 1:], k),
        kinds.Scan(*head, random.choice(np.float32([np.nan, np.inf, 2]), 9), -1, 0.25, 0, 0, 8),
        kinds.Cloud(*head, np.asarray(points)),
        kinds.Boxes(*head, (kinds.Detection(box, random.random(), "é", "7", (1, 2, 3)),)),
        kinds.Boxes3D(*head, (kinds.Box3D(any_pose(), (1, 2, 3), random.random(), "car", "7"),)),
        kinds.Point(*head, tuple(numbers[:3])),
        kinds.Transforms(head[0], "", (Edge("a", "b", any_pose(), head[0], static=False),)),
        kinds.Odometry(*head, "base", any_pose(), uncertainty, numbers, uncertainty.T),
        kinds.PoseEstimate(*head, any_pose(), uncertainty),
        kinds.Imu(*head, numbers[:3], numbers[3:], any_pose().rotation, *[k[:, :3]] * 3),
        kinds.Grid(*head, random.integers(-1, 101, size, np.int8), 0.25, any_pose()),
        kinds.PoseStamped(*head, any_pose()),
        kinds.Path(*head, np.array([head[0]]), np.eye(4)[None]),
        kinds.Payload(*head, random.bytes(size[0])),
    ]
    assert set(map(type, found)) == set(READERS)
    return found


def decode(kind, name, data):
    return READERS[kind][name](cdr.deserialize(data, name))


def plain(value):
    """Nested lists. Poses are rounded, since reading one scales its quaternion again."""
    if isinstance(value, Pose):
        return value.matrix.round(9).tolist()
    if dataclasses.is_dataclass(value):
        return plain(tuple(vars(value).values()))
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(map(plain, value)) if isinstance(value, tuple) else value


def damaged(data, random):
    """Cut short, or with bytes or a whole field overwritten."""
    for _ in range(12):
        yield data[: random.integers(len(data))]
    extremes = [struct.pack("<I", n) for n in (0, 1, 2**16, 2**31 - 1, 2**31, 2**32 - 1)]
    extremes += [struct.pack(f"<{kind}", n) for kind in "fd" for n in (np.nan, np.inf, 3e38)]
    for _ in range(60):
        at = int(random.integers(min(len(data), random.choice([160, 10**6]))))
        new = random.bytes(random.integers(1, 4))
        if random.random() < 0.6:
            at, new = at // 4 * 4, extremes[random.integers(len(extremes))]
        yield data[:at] + new + data[at + len(new) :]


def refusals(kind, name, spoilt):
    count = 0
    for data in spoilt:
        try:
            assert isinstance(decode(kind, name, data), kind)
        except DataError:
            count += 1
    return count


def rvl(samples):
    """Wilson's code, with a run for each sample."""
    numbers, previous, nibbles = [], 0, ""
    for value in samples.ravel().tolist():
        step = value - previous
        numbers += [0, 1, 2 * abs(step) - (step < 0)] if value else [1, 0]
        previous = value or previous
    for number in numbers:
        *more, last = f"{number:o}"[::-1]
        nibbles += "".join(f"{int(digit) + 8:x}" for digit in more) + last
    words = [int(nibbles[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(nibbles), 8)]
    return np.array([0, 0, 0, *samples.shape[::-1], *words], "<u4").tobytes()


def packed(name, data):
    return Message(COMPRESSED, {"format": name, "data": np.frombuffer(data, np.uint8)})


@pytest.fixture
def lossless(random):
    """Compressed messages, each with the raw one that it stands for."""
    size = random.integers(1, 20, 2)
    colour = random.integers(256, size=(*size, 3), dtype=np.uint8)
    depth = random.integers(2**16, size=size, dtype=np.uint16) * (random.random(size) < 0.7)
    png, tiff = (cv2.imencode(suffix, colour)[1].tobytes() for suffix in (".png", ".tiff"))
    far = bytes(12) + cv2.imencode(".png", depth)[1].tobytes()
    raw = [to_message(kinds.Image(0, "", samples)) for samples in (colour, depth)]
    return [
        (kinds.Image, packed("bgr8; png compressed bgr8", png), raw[0]),
        (kinds.Image, packed("bgr8; tiff compressed bgr8", tiff), raw[0]),
        (kinds.Depth, packed("16UC1; compressedDepth png", far), raw[1]),
        (kinds.Depth, packed("16UC1; compressedDepth rvl", rvl(depth)), raw[1]),
    ]


def test_every_reading_comes_back(readings):
    for reading in readings:
        message = to_message(reading)
        back = decode(type(reading), message.type, cdr.serialize(message))
        np.testing.assert_equal(plain(back), plain(reading))


def test_lossless_compression_gives_what_raw_gives(lossless):
    for kind, *messages in lossless:
        np.testing.assert_equal(*(plain(decode(kind, m.type, cdr.serialize(m))) for m in messages))


def test_a_cloud_of_any_layout_keeps_its_numbers(random):
    for order in "<>" * 10:
        names = random.permutation(["x", "y", "z", "ring", "t", "intensity"]).tolist()
        types = [order + random.choice(["i1", "u1", "i2", "u2", "u4", "f4", "f8"]) for _ in names]
        *offsets, step = np.cumsum([0, *(int(t[2]) + random.integers(4) for t in types)]).tolist()
        layout = np.dtype({"names": names, "formats": types, "offsets": offsets, "itemsize": step})
        points = np.zeros(random.integers(1, 6, 2), layout)
        for name in names:
            points[name] = random.integers(100, size=points.shape)
        rows = np.pad(points.view(np.uint8), ((0, 0), (0, random.integers(9))))
        fields = {"fields": point_fields(layout), "is_bigendian": order == ">", "data": rows}
        fields |= {"height": len(points), "width": points.shape[1]}
        fields |= {"point_step": step, "row_step": rows.shape[1]}
        cloud = read_cloud(build(Message("sensor_msgs/msg/PointCloud2", fields)))
        assert cloud.points.tolist() == points.ravel().tolist()


def test_a_scans_rays_are_counted_whatever_its_angle_max(random):
    for count in random.integers(450, 461, 5):
        scan = kinds.Scan(1, "a", np.float32(random.random(count)), -3, 2**-7, 0, 0, 8)
        for rays_off in (-1, 1, random.normal(0, 100)):
            message = build(to_message(scan))
            message.angle_max += rays_off * scan.angle_increment
            assert plain(read_scan(message)) == plain(scan)


@pytest.mark.filterwarnings("ignore")
def test_damaged_bytes_give_a_reading_or_a_data_error(readings, lossless, random):
    sent = [(type(one), to_message(one)) for one in readings]
    sent += [(kind, message) for kind, message, _ in lossless]
    sent += [(type(one), compressed_message(one)) for one in readings[:3]]
    sent += [(kinds.Depth, packed("32FC1; compressedDepth rvl", rvl(np.arange(6).reshape(2, 3))))]
    for kind, message in sent:
        assert refusals(kind, message.type, damaged(cdr.serialize(message), random)) >= 12


def test_a_cloud_is_never_read_beyond_its_data(readings):
    sent = to_message(next(one for one in readings if isinstance(one, kinds.Cloud)))
    wide = {"name": "tag", "datatype": 2, "offset": 8, "count": 2**31 - 1}
    changes = [{"data": []}, {"fields": [*sent.fields["fields"], wide]}]
    spoilt = [cdr.serialize(Message(sent.type, sent.fields | change)) for change in changes]
    assert refusals(kinds.Cloud, sent.type, spoilt) == 2


def test_an_image_whose_fields_disagree_gives_a_reading_or_a_data_error(random):
    messages = []
    for encoding in ENCODINGS * 12:
        width, height = random.integers(0, 7, 2)
        step = width * random.choice([0, 1, 2, 3, 4, 8, 32, 600]) + random.choice([0, 0, 1])
        data = random.integers(256, size=step * height * random.choice([1, 2, 6]) // 2)
        fields = {"encoding": encoding, "width": width, "height": height, "step": step}
        messages.append(cdr.serialize(Message(IMAGE, {**fields, "data": data})))
    for kind in (kinds.Image, kinds.Depth):
        assert 50 < refusals(kind, IMAGE, messages) < len(messages)
