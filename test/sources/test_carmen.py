import bz2
import gzip
import math

import numpy as np
import pytest

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.open_source import open_source

LOG = """# CARMEN Logfile
PARAM robot_frontlaser_offset -0.04 nohost 0
ODOM 0 0 0 0 0 0 976053056.1 nohost 0.1
FLASER 4 1.0 2.0 81.83 3.5 9 9 9 1.0 2.0 0.5 976053056.776073 nohost 0.2
FLASER 4 1.5 2.0 2.5 3.0 9 9 9 1.1 2.0 0.5 976053056.205289 nohost 0.3
"""
NEWER = (
    "ROBOTLASER1 0 -1.0 2.0 1.0 20.0 0.1 0 3 1.0 20.0 3.0 2 7 7 "
    "1.0 2.3 1.5707963 1.0 2.0 1.5707963 0 0 0 0 0 12.5 host 0.1\n"
)


def read(path, content):
    path.write_bytes(content)
    source = open_source(path)
    return source, [entry.decode(entry.topic.kind) for entry in source.read(source.topics)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.clf", LOG.encode()),
        ("A.LOG", ("\ufeff" + LOG.replace("\n", " \r\n").replace(" ", "\t")).encode()),
        ("a.clf.bz2", bz2.compress(LOG.encode())),
        ("a.log.gz", gzip.compress(LOG.encode())),
    ],
)
def test_scans_keep_their_stamps_and_come_in_order(tmp_path, name, content):
    source, (mount, first_pose, first, second_pose, second) = read(tmp_path / name, content)
    assert mount.edges[0].parent_from_child.translation == (-0.04, 0, 0)
    assert (first.stamp, second.stamp) == (976053056205289000, 976053056776073000)
    assert second.ranges.tolist() == [1, 2, np.inf, 3.5]
    assert (second.angle_min, second.angle_increment) == (-math.pi / 2, math.pi / 4)
    assert first_pose.edges[0].parent_from_child.translation == (1.1, 2, 0)
    assert second_pose.edges[0].stamp == second.stamp
    assert not source.notes


def test_the_newer_kind_of_line(tmp_path):
    _, (mount, _, scan) = read(tmp_path / "a.log", NEWER.encode())
    assert mount.edges[0].parent_from_child.translation == pytest.approx((0.3, 0, 0), abs=1e-6)
    assert (scan.stamp, scan.angle_min, scan.angle_increment) == (12_500_000_000, -1, 1)
    assert scan.ranges.tolist() == [1, np.inf, 3]


def test_what_is_whole_of_a_damaged_log_is_read(tmp_path):
    source, _ = read(tmp_path / "a.clf", LOG[:-25].encode())
    assert source.topics["/scan"].count == 1
    assert "a.clf, line 5" in source.notes[0]
    source, _ = read(tmp_path / "a.clf.gz", gzip.compress(LOG.encode() * 500)[:-12])
    assert "cut short" in source.notes[0]


def test_another_kind_of_log_is_refused(tmp_path):
    with pytest.raises(FileError, match="no FLASER or ROBOTLASER1 line"):
        read(tmp_path / "node.log", b"[INFO] started\n")


def test_another_encoding_is_refused_with_the_one_that_is_wanted(tmp_path):
    with pytest.raises(FileError, match="in UTF-8"):
        read(tmp_path / "a.log", LOG.encode("utf-16"))
