import csv
import re
from contextlib import closing

import numpy as np
import pytest
from support.data import real

from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.sources.open_source import open_source


def test_counts_are_those_of_the_catalogue_and_every_reading_decodes():
    with real("bags/SOURCES.tsv").open() as file:
        catalogue = list(csv.DictReader(file, delimiter="\t"))
    assert catalogue
    for row in catalogue:
        listed = re.findall(r"; ([^;]+?) (?:\S+/msg/\w+ )?x(\d+)", row["content"])
        expected = {f"/{topic.lstrip('/')}": int(count) for topic, count in listed}
        with closing(open_source(real("bags") / row["name"])) as source:
            counts = {name: topic.count for name, topic in source.topics.items() if topic.count}
            assert counts == expected, row["name"]
            seen = dict.fromkeys(counts, 0)
            for entry in source.read(counts):
                seen[entry.topic.name] += 1
                if entry.topic.kind:
                    assert isinstance(entry.decode(entry.topic.kind), entry.topic.kind)
            assert seen == counts
            assert all("unknown type" in note for note in source.notes)


def test_unknown_types_are_skipped_by_name(cli):
    status, out, _ = cli("info", real("bags/ros2_neato_2025_person"))
    assert status == 0
    assert "skipped, of unknown type: /accel (neato2_interfaces/msg/Accel), /bump" in out
    assert re.search(r"/scan +sensor_msgs/msg/LaserScan +Scan +254 ", out)


def first(bag, topic, kind):
    with closing(open_source(real("bags") / bag)) as source:
        assert source.topics[topic].kind is kind
        return next(source.read([topic])).decode(kind)


def test_a_real_robots_compressed_images_match_its_raw_ones():
    topic = "/spot/depth/frontleft/image"
    raw = first("ros1_spot_raw", topic, Depth).metres
    assert 0.2 < np.nanmedian(raw) < 5
    for bag, ending in (("compressed", "compressed"), ("compresseddepth", "compressedDepth")):
        packed = first(f"ros1_spot_{bag}", f"{topic}/{ending}", Depth).metres
        np.testing.assert_array_equal(packed, raw)
    topic = "/spot/camera/hand_color/image"
    colour = first("ros1_spot_raw", topic, Image).pixels
    jpeg = first("ros1_spot_compressed", f"{topic}/compressed", Image).pixels
    assert jpeg.mean(axis=(0, 1)) == pytest.approx(colour.mean(axis=(0, 1)), abs=1)
    assert np.abs(jpeg.astype(int) - colour).mean() < 8


@pytest.mark.parametrize(
    ("file", "total"),
    [
        ("ros2_jazzy_mcap_scan/test2_0.mcap", 29),
        ("ros2_turtlebot4_rplidar/macfirst_floor_take_2_0.db3", 2425),
        ("ros1_zaki_scan_odom/target_before.bag", 6572),
    ],
)
def test_half_of_a_real_bag_holds_about_half(tmp_path, file, total):
    whole = (real("bags") / file).read_bytes()
    half = tmp_path / file.split("/")[1]
    half.write_bytes(whole[: len(whole) // 2])
    with closing(open_source(half)) as source:
        assert len(list(source.read(source.topics))) == pytest.approx(total / 2, rel=0.15)
        assert "cut short" in source.notes[0]
