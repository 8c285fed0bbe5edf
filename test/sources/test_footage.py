import cv2
import numpy as np
import pytest
from support.scenes import PERIOD, START, frame, write_bag, write_video

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Image, Transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.playback import Playback


def images(source):
    return [entry.decode(Image) for entry in source.read(source.topics)]


def test_a_video_is_stamped_with_its_own_times(tmp_path):
    source = open_source(write_video(tmp_path / "clip.avi", 10))
    found = images(source)
    assert [image.stamp for image in found] == [index * PERIOD for index in range(10)]
    assert np.abs(found[9].pixels.astype(int) - frame(9).pixels).mean() < 3
    assert source.notes == []


def test_a_video_cut_short_says_so(tmp_path):
    path = write_video(tmp_path / "clip.avi", 40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = open_source(path)
    assert 10 < len(images(source)) < 25
    assert "cut short" in source.notes[0]


def test_pictures_are_read_in_natural_order(tmp_path):
    for index in range(12):
        cv2.imwrite(str(tmp_path / f"bild_ü{index}.PNG"), np.full((4, 4), 300 * index, np.uint16))
    (tmp_path / "._bild_0.png").write_text("macOS")
    (tmp_path / "notes.txt").write_text("hello")
    found = images(open_source(tmp_path))
    assert [image.pixels[0, 0] for image in found] == [300 * index for index in range(12)]


def test_names_that_are_times_become_stamps(tmp_path):
    for name in ("1305031102.2", "1305031102.175304"):
        cv2.imwrite(str(tmp_path / f"{name}.png"), frame(0).pixels)
    stamps = [image.stamp for image in images(open_source(tmp_path))]
    assert stamps == [1305031102_175304000, 1305031102_200000000]


def test_static_tf_survives_an_offset_and_edges_can_be_left_out(tmp_path):
    edges = (Edge("base", "camera", Pose()), Edge("map", "odom", Pose()))
    readings = [("/image", frame(index)) for index in range(30)]
    bag = write_bag(tmp_path / "bag", [("/tf_static", Transforms(START, "", edges)), *readings])
    source = open_source(bag)
    static, *rest = Playback(source, source.topics, 1.0, ["odom"])
    assert static.decode(Transforms).edges == edges[:1]
    assert [entry.time for entry in rest] == [frame(index).stamp for index in range(20, 30)]
    with pytest.raises(ParameterError, match=r"lasts 1\.450 s"):
        Playback(source, source.topics, 2.0, [])
