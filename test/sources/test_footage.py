import struct

import cv2
import numpy as np
import PIL.Image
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


@pytest.mark.parametrize(
    "pattern",
    [
        "IMG_20231115_1200{:02}.250",
        "2023-11-15_12-00-{:02}-250",
        "cam1 2023-11-15 at 12.00.{:02},25",
        "PXL_20231115_1200{:02}250",
        "frame_17000496{:02}250",
        "17000496{:02}250000",
    ],
)
def test_so_do_names_as_cameras_write_them(tmp_path, pattern):
    for second in (3, 7):
        cv2.imwrite(str(tmp_path / f"{pattern.format(second)}.png"), frame(0).pixels)
    stamps = [image.stamp for image in images(open_source(tmp_path))]
    assert stamps == [1700049603_250000000, 1700049607_250000000]


def test_photos_have_the_times_of_their_exif_data(tmp_path):
    for name, second in (("IMG_9999", 3), ("IMG_0001", 7)):
        exif = PIL.Image.Exif()
        exif[0x8769] = {0x9003: f"2023:11:15 14:00:0{second}", 0x9291: "25", 0x9011: "+02:00"}
        PIL.Image.new("L", (8, 8)).save(tmp_path / f"{name}.jpg", exif=exif)
    stamps = [image.stamp for image in images(open_source(tmp_path))]
    assert stamps == [1700049603_250000000, 1700049607_250000000]


@pytest.mark.parametrize("quarters", range(4))
def test_a_phones_video_is_turned_upright(tmp_path, quarters):
    path = tmp_path / "clip.mp4"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 20, (320, 240))
    video.write(frame(0).pixels)
    video.release()
    # The track's matrix, which for a phone held upright turns the picture a quarter clockwise.
    cos, sin = ((65536, 0), (0, 65536), (-65536, 0), (0, -65536))[quarters]
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(content)
    (image,) = images(open_source(path))
    assert np.abs(image.pixels.astype(int) - np.rot90(frame(0).pixels, -quarters)).mean() < 4
