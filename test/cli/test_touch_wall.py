"""From simulated scans to touches, through `gesture`."""

from itertools import islice

import numpy as np
import pytest
from support.scenes import camera_bag, read_rows, write_bag
from support.touch import SCREEN

from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.sources.simulator.wall.scripts import touch_trial
from tracking_nodes.sources.simulator.wall.stage import Stage
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.storage.screen_file import read_screen


def test_two_overlapping_scanners_calibrate_and_give_one_touch_for_each_tap(cli, tmp_path):
    entries = Wall(touch_trial(3, seed=0)).read(["/tf_static", "/scan", "/scan2"])
    readings = [(entry.topic.name, entry.decode(entry.topic.kind)) for entry in entries]
    bag = write_bag(tmp_path / "bag", readings)
    assert cli("calibrate", "screen", bag, "--out", "s.yaml")[0] == 0
    assert read_screen(tmp_path / "s.yaml").size == pytest.approx((3, 1.7), abs=0.02)

    given = "--nodes", "gesture,touch", "-p", "touch.screen_file:=s.yaml", "--out", "out"
    status, output, _ = cli("replay", bag, *given)
    assert (status, "/scan2" in output, "not used" in output) == (0, True, False)
    rows = read_rows(tmp_path / "out/touches.csv")
    inside = [row for row in rows if 0.01 < float(row["x"]) < 0.99 and row["event"] != "move"]
    assert [row["event"] for row in inside] == ["press", "release", "click"] * 3
    assert (
        np.cumsum([(row["event"] == "press") - (row["event"] == "release") for row in rows]).max()
        == 1
    )


def test_ten_minutes_of_an_empty_wall_give_no_touch():
    """With a scanner of 10 Hz."""
    gesture, touch = Pipeline(Gesture, {}), Pipeline(Touch, {})
    gesture.connect("scan", "/scan")
    touch.capability.calibrate(SCREEN)
    for entry in islice(Wall(Stage(seconds=600)).read(["/scan"]), 0, None, 4):
        gesture.add("scan", entry.decode(Scan))
        for step in gesture.steps():
            assert step.result.hands.frame == SCREEN.frame
            touch.add("hands", step.result.hands)
        assert not any(moment.events for step in touch.steps() for moment in step.result)
    assert touch.summary()["frames"] == 6001


def test_a_camera_alone_cannot_calibrate(cli, tmp_path):
    status, _, errors = cli("calibrate", "screen", camera_bag(tmp_path / "bag", 2), "--out", "s")
    assert (status, errors.count("\n")) == (1, 1)
    assert "touch needs a scanner" in errors
