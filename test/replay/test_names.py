"""Topics, frames, labels and files may be called anything, and stay text."""

import json
import os
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from support.fusion import INFO, Yard, at, block
from support.scenes import frame, read_rows, write_bag, write_video
from support.touch import SCREEN, hand

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Boxes, Image, Imu, Transforms
from tracking_nodes.registry import CAPABILITIES
from tracking_nodes.replay.results.csv_file import as_text
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.screen_file import write_screen

ODD = "=<marquee>$\\frac$,\"&lt;'{{0}}[b]左"
LABEL = f"{ODD}\r@\n\0" + "x" * 500
CELL = f"'{ODD}\\r@\\n\\x00" + "x" * 500
APART = ["detector", "gesture", "tracker"]
"""In one replay with the others, some node's output would take the place of recorded labels."""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        assert {name for name, _ in attributes} <= {"src", "alt"} or tag != "img"

    def handle_data(self, data):
        self.text += data


def odd_bag(folder):
    yard, camera = Yard(lambda time: [block(4, 0)], planar=True), f"{ODD}_optical"
    mounts = Edge(ODD, f"{ODD}laser", yard.lidar_mount), Edge(ODD, camera, yard.camera_mount)
    readings = [("/tf_static", Transforms(at(0), "", mounts))]
    info = replace(INFO, stamp=at(0), frame=camera, p=INFO.k @ Pose().matrix[:3])
    readings.append((f"/{ODD}/camera_info", info))
    readings.append(("/tracker/start", replace(yard.boxes(0, {0: LABEL}, LABEL), frame=camera)))
    pixels = cv2.resize(frame(0).pixels, (640, 480))
    for time in (0, 0.1, 0.2, 0.3):
        wheels = Edge("odom", ODD, Pose(), at(time), static=False)
        found = replace(yard.boxes(time, {0: LABEL}, LABEL), frame=camera)
        readings += [
            ("/tf", Transforms(at(time), "", (wheels,))),
            (f"/{ODD}/image", Image(at(time), camera, pixels)),
            (f"/{ODD}/scan", replace(yard.sweep(time), frame=f"{ODD}laser")),
            (f"/{ODD}/imu", Imu(at(time), ODD, np.zeros(3), np.array([0, 0, 9.8]))),
            ("/detections", found),
            ("/gesture/hands", Boxes(at(time), ODD, (hand(0.5, 0.5, LABEL),))),
        ]
    return write_bag(folder / "bag", readings).rename(folder / ODD)


@pytest.mark.filterwarnings("error::UserWarning")
def test_names_stay_text_in_the_report_and_the_tables(cli, tmp_path):
    write_screen(screen := tmp_path / f"{ODD}.yaml", replace(SCREEN, frame=ODD))
    rules = "-p", f"touch.screen_file:={screen}", "-p", "target_locator.shape:=standing"
    bag, others = (
        odd_bag(tmp_path),
        [*(n for n in CAPABILITIES if n not in (*APART, "dense_map", "lidar_odometry")), "tf_tree"],
    )
    for out, nodes, given in (("f", APART, ()), ("o", others, rules)):
        status, said, errors = cli("replay", bag, "--nodes", ",".join(nodes), *given, "--out", out)
        assert (status, errors, f"/{ODD}/scan" in said) == (0, "", True)
        page = Page(tmp_path / out / "report.html")
        assert "marquee" not in page.tags
        for name in (str(bag), f"/{ODD}/image", f"/{ODD}/scan"):
            assert name in page.text
    assert f"{ODD}laser" in page.text
    for file, column in (("o/objects", "label"), ("o/touches", "hand"), ("f/target", "id")):
        rows = read_rows(tmp_path / f"{file}.csv")
        assert rows[-1][column] == CELL
        assert all(None not in (*row, *row.values()) for row in rows)
    assert json.loads((tmp_path / "o/summary.json").read_bytes())["fusion"]["frames"] == 4
    assert cli("replay", bag, "--nodes=touch", "--params=o/parameters.yaml")[0] == 0


@pytest.mark.parametrize("text", ["=1", "+1", "-A1", "@SUM(1)", " =1"])
def test_a_formula_gets_an_apostrophe(text):
    assert (as_text(text), as_text(f"a{text}")) == (f"'{text}", f"a{text}")


def test_a_path_that_is_not_utf_8_is_read_or_named(tmp_path):
    """As of an archive from Windows. OpenCV crashes when it is given one."""
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    cv2.imencode(".png", frame(0).pixels)[1].tofile(folder / "1.png")
    (entry,) = open_source(folder).read(["/image"])
    assert (entry.decode(Image).pixels == frame(0).pixels).all()
    with pytest.raises(FileError, match="is not UTF-8; rename it"):
        open_source(write_video(tmp_path / "a.avi", 2).rename(folder / "a.avi"))
