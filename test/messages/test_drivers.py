"""Messages that only some drivers and plugins send."""

import gzip
import struct
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support.messages import build

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.stream.readings import Cloud, Depth, Image
from tracking_nodes.messages import cdr
from tracking_nodes.messages.clouds import cloud_message, read_cloud
from tracking_nodes.messages.compressed import (
    holds_depth,
    read_compressed_depth,
    read_compressed_image,
)
from tracking_nodes.messages.convert import to_message
from tracking_nodes.sources.open_source import open_source

RANDOM = np.random.default_rng(0)


def zstd(reading, pack, side=None):
    raw = build(to_message(reading))
    sizes = side or raw.height, side or raw.width, 0, raw.step, len(raw.encoding)
    data = struct.pack("<IIBII", *sizes) + raw.encoding.encode() + pack(raw.data.tobytes())
    return SimpleNamespace(header=raw.header, format="zstd", data=np.frombuffer(data, np.uint8))


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_both_forms_of_the_zstd_transport(pack):
    image = Image(5, "camera", RANDOM.integers(0, 256, (9, 7, 3), np.uint8))
    depth = Depth(5, "camera", RANDOM.uniform(1, 5, (9, 7)).astype(np.float32))
    assert np.array_equal(read_compressed_image(zstd(image, pack)).pixels, image.pixels)
    assert np.array_equal(read_compressed_depth(zstd(depth, pack)).metres, depth.metres)
    assert [holds_depth(zstd(one, pack), "/a/zstd") for one in (image, depth)] == [False, True]
    with pytest.raises(DataError, match="past the limit"):
        read_compressed_image(zstd(image, pack, side=100_000))
    with pytest.raises(DataError):
        read_compressed_image(zstd(image, lambda data: pack(data)[:40]))


@pytest.mark.parametrize("kind", ["i8", "u8", "?"])
def test_the_newer_types_of_a_clouds_fields(kind):
    points = np.ones(5, [("x", "f4"), ("tag", kind), ("y", "f4"), ("z", "f4")])
    message = build(cloud_message(Cloud(0, "lidar", points)))
    assert np.array_equal(read_cloud(message).points, points)
    message.fields[1].datatype = 99
    assert read_cloud(message).points.dtype.names == ("x", "y", "z")


@pytest.mark.parametrize("frame", ["livox_frame", "lidar", "a"])
@pytest.mark.parametrize("ros", [1, 2])
def test_livox_custom_messages_in_a_bag_are_clouds(tmp_path, ros, frame):
    package = "livox_ros_driver" + "2" * (ros == 2)
    store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.ROS2_JAZZY)
    point = (
        "uint32 offset_time,float32 x,float32 y,float32 z,uint8 reflectivity,uint8 tag,uint8 line"
    )
    whole = "std_msgs/Header header,uint64 timebase,uint32 point_num,uint8 lidar_id,uint8[3] rsvd"
    for name, fields in (("CustomPoint", point), ("CustomMsg", f"{whole},CustomPoint[] points")):
        store.register(get_types_from_msg(fields.replace(",", "\n"), f"{package}/msg/{name}"))
    types, name = store.types, f"{package}/msg/CustomMsg"
    xyz = RANDOM.uniform(1, 9, (50, 3)).astype(np.float32)
    points = [
        types[f"{package}/msg/CustomPoint"](2_000_000 * i, *one, 7, 0, 1)
        for i, one in enumerate(xyz)
    ]
    stamp = types["builtin_interfaces/msg/Time"](100, 5)
    header = types["std_msgs/msg/Header"](*[3][: ros == 1], stamp, frame)
    message = types[name](header, 100 * 10**9 + 5, 50, 1, np.zeros(3, np.uint8), points)
    path = tmp_path / ("one.bag" if ros == 1 else "bag")
    with rosbag1.Writer(path) if ros == 1 else rosbag2.Writer(path, version=8) as writer:
        data = (store.serialize_ros1 if ros == 1 else store.serialize_cdr)(message, name)
        writer.write(writer.add_connection("/livox/lidar", name, typestore=store), 10**11, data)

    with closing(open_source(path)) as source:
        (entry,) = source.read(["/livox/lidar"])
        played = read_cloud(cdr.deserialize(entry.serialized(), entry.topic.type))
        for cloud in (entry.decode(entry.topic.kind), played):
            assert (cloud.stamp, cloud.frame) == (100 * 10**9 + 5, frame)
            assert np.array_equal(read_sweep(cloud).points, xyz)
            assert read_sweep(cloud).times == pytest.approx(0.002 * np.arange(50))
