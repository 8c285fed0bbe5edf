import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from support.fusion import INFO

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream.readings import CameraInfo, Image, Scan
from tracking_nodes.messages import cdr
from tracking_nodes.messages.convert import to_message
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.playback import Playback

SCAN = "sensor_msgs/msg/LaserScan"
COUNT = 200
ROS1 = get_typestore(Stores.ROS1_NOETIC)


def ranges(index):
    return np.random.default_rng(index).uniform(1, 5, 700).astype(np.float32)


def messages(indices):
    for index in indices:
        stamp = 10**9 + index * 10**8
        scan = Scan(stamp, "laser", ranges(index), 0.0, 0.01, 0.0, 0.1, 10.0)
        yield stamp, cdr.serialize(to_message(scan))


def ros2_bag(folder, storage="SQLITE3", mode="NONE", indices=range(COUNT)):
    writer = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/scan", SCAN, typestore=cdr.typestore())
        for stamp, data in messages(indices):
            writer.write(connection, stamp, data)
    return next(path for path in folder.iterdir() if path.suffix != ".yaml")


def ros1_bag(folder, compression=None):
    folder.mkdir()
    writer = rosbag1.Writer(folder / "one.bag")
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    writer.chunk_threshold = 100_000
    with writer:
        connection = writer.add_connection("/scan", SCAN, typestore=ROS1)
        for stamp, data in messages(range(COUNT)):
            writer.write(connection, stamp, cdr.typestore().cdr_to_ros1(data, SCAN))
    return folder / "one.bag"


def ros1_mcap(folder, **options):
    folder.mkdir()
    with (folder / "one.mcap").open("wb") as file:
        writer = McapWriter(file, chunk_size=100_000, **options)
        writer.start("ros1")
        definition = ROS1.generate_msgdef(SCAN)[0].encode()
        schema = writer.register_schema("sensor_msgs/LaserScan", "ros1msg", definition)
        channel = writer.register_channel("/scan", "ros1", schema)
        for stamp, data in messages(range(COUNT)):
            writer.add_message(
                channel, stamp, bytes(cdr.typestore().cdr_to_ros1(data, SCAN)), stamp
            )
        writer.finish()
    return folder / "one.mcap"


FORMATS = {
    "sqlite": ros2_bag,
    "sqlite-zstd-file": lambda folder: ros2_bag(folder, mode="FILE"),
    "sqlite-zstd-message": lambda folder: ros2_bag(folder, mode="MESSAGE"),
    "mcap": lambda folder: ros2_bag(folder, "MCAP"),
    "mcap-zstd-file": lambda folder: ros2_bag(folder, "MCAP", "FILE"),
    "mcap-zstd-chunks": lambda folder: ros2_bag(folder, "MCAP", "STORAGE"),
    "ros1": ros1_bag,
    "ros1-lz4": lambda folder: ros1_bag(folder, "LZ4"),
    "ros1-bz2": lambda folder: ros1_bag(folder, "BZ2"),
    "ros1-mcap-lz4": lambda folder: ros1_mcap(folder, compression=CompressionType.LZ4),
    "ros1-mcap-unchunked": lambda folder: ros1_mcap(folder, use_chunking=False),
}


def read(path):
    """Checks that the scans are the first ones, unharmed. Gives their number and the notes."""
    with closing(open_source(path)) as source:
        scans = [entry.decode(Scan) for entry in source.read(["/scan"])]
        assert sum(topic.count for topic in source.topics.values()) == len(scans)
    for index, scan in enumerate(scans):
        assert np.array_equal(scan.ranges, ranges(index))
    return len(scans), " | ".join(source.notes)


@pytest.mark.parametrize("name", FORMATS)
def test_as_a_folder_and_as_a_bare_file(tmp_path, name):
    file = FORMATS[name](tmp_path / "bag")
    assert read(file.parent) == (COUNT, "")
    odd = tmp_path / "a #1? 100%"
    odd.mkdir()
    assert read(shutil.copy(file, odd)) == (COUNT, "")
    with closing(open_source(file)) as source:
        assert (source.start, source.end) == (10**9, 10**9 + (COUNT - 1) * 10**8)
        assert len(list(source.read(["/scan"], start=source.end - 10**8))) == 2


@pytest.mark.parametrize("name", FORMATS)
def test_a_bag_cut_short_yields_what_it_holds_and_says_so(tmp_path, name):
    file = FORMATS[name](tmp_path / "bag")
    whole = file.read_bytes()
    for share in (0.9, 0.77, 0.6):
        file.write_bytes(cut := whole[: int(share * len(whole))])
        count, notes = read(file.parent)
        # Compression loses up to one block.
        assert (share - (0.25 if "-" in name else 0.05)) * COUNT < count < COUNT
        assert "cut short" in notes
        assert file.read_bytes() == cut


@pytest.mark.parametrize("name", ["sqlite", "ros1", "ros1-lz4", "ros1-mcap-lz4"])
def test_reading_carries_on_past_a_hole(tmp_path, name):
    file = FORMATS[name](tmp_path / "bag")
    content = bytearray(file.read_bytes())
    content[163840:172032] = bytes(8192)
    file.write_bytes(content)
    with closing(open_source(file)) as source:
        times = [entry.time for entry in source.read(["/scan"])]
    assert 0.7 * COUNT < len(times) == len(set(times)) < COUNT
    assert times[-1] == 10**9 + (COUNT - 1) * 10**8
    assert "damaged" in source.notes[0]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("size", [0, 5, 60, 1500])
def test_a_stump_is_reported_as_empty(tmp_path, name, size):
    file = FORMATS[name](tmp_path / "bag")
    file.write_bytes(file.read_bytes()[:size])
    with pytest.raises(FileError, match="is empty"), closing(open_source(file.parent)) as source:
        source.require_messages()


@pytest.mark.parametrize("name", ["x.db3", "x.mcap", "x.bag", "x.mcap.zstd", "x.mp4", "x.txt"])
def test_a_file_of_another_kind(tmp_path, name):
    (tmp_path / name).write_text("This is something else.\n" * 50)
    with pytest.raises(FileError, match=name):
        open_source(tmp_path / name).require_messages()


def test_split_files_are_read_in_order_of_time_without_metadata(tmp_path):
    (tmp_path / "bag").mkdir()
    for part in range(12):
        file = ros2_bag(tmp_path / str(part), indices=range(5 * part, 5 * part + 5))
        file.rename(tmp_path / "bag" / f"bag_{part}.db3")
    assert read(tmp_path / "bag") == (60, "")


def test_a_missing_part_is_named(tmp_path):
    file = ros2_bag(tmp_path / "bag")
    metadata = file.with_name("metadata.yaml")
    listed = "relative_file_paths:\n"
    metadata.write_text(metadata.read_text().replace(listed, f"{listed}  - gone.db3\n"))
    assert read(file.parent) == (COUNT, "the bag lacks gone.db3, which metadata.yaml lists")


def test_messages_left_in_a_killed_recorders_journal(tmp_path):
    file = ros2_bag(tmp_path / "bag", indices=range(10))
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        insert = "INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)"
        recorder.executemany(insert, messages(range(10, 20)))
        recorder.commit()
        shutil.copytree(file.parent, tmp_path / "killed")
    assert read(tmp_path / "killed") == (20, "")


@pytest.mark.parametrize("name", ["sqlite", "mcap", "ros1", "ros1-mcap-unchunked", "ros1-lz4"])
@pytest.mark.parametrize("size", [16, 512, 20_000])
@pytest.mark.parametrize("fill", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_damage_anywhere_costs_what_it_covers_and_is_counted(tmp_path, name, size, fill):
    file = FORMATS[name](tmp_path / "bag")
    whole = file.read_bytes()
    for at in np.random.default_rng(size).integers(len(whole) // 10, len(whole) - size, 12):
        file.write_bytes(whole[:at] + fill(size) + whole[at + size :])
        with closing(open_source(file)) as source:
            times = [entry.time for entry in source.read(["/scan"])]
        # A compressed chunk of 35 scans is lost from the damage on.
        assert len(set(times)) == len(times) >= COUNT - size // 2800 - (70 if "lz4" in name else 4)
        assert len(times) == COUNT or f"damaged: {len(times)} " in source.notes[0]


def test_an_unreadable_part_of_a_split_bag_costs_that_part(tmp_path):
    file = ros2_bag(tmp_path / "bag", "MCAP")
    file.with_name("bag_1.mcap").write_bytes(bytes(5000))
    count, notes = read(file.parent)
    assert (count, "bag_1.mcap is not an MCAP file" in notes) == (COUNT, True)


@pytest.mark.parametrize("storage", [rosbag2.StoragePlugin.MCAP, rosbag2.StoragePlugin.SQLITE3])
def test_a_late_start_reads_little_and_has_the_last_calibration(tmp_path, storage):
    with rosbag2.Writer(tmp_path / "bag", version=8, storage_plugin=storage) as writer:
        connections = {}
        for stamp in range(10**9, 31 * 10**9, 10**8):
            image = Image(stamp, "camera", np.zeros((300, 400), np.uint8))
            for topic, reading in (("/camera_info", replace(INFO, stamp=stamp)), ("/image", image)):
                message = to_message(
                    replace(reading, p=np.eye(3, 4)) if reading is not image else image
                )
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, message.type, typestore=cdr.typestore()
                    )
                writer.write(connections[topic], stamp, cdr.serialize(message))
    with closing(open_source(tmp_path / "bag")) as source:
        before = psutil.Process().io_counters().read_chars
        first, *rest = Playback(source, source.topics, 29.0, ())
        assert psutil.Process().io_counters().read_chars - before < 0.25 * 300 * image.pixels.size
        assert (first.decode(CameraInfo).stamp, len(rest)) == (299 * 10**8, 20)
