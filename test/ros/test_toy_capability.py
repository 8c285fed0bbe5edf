"""A capability's class and its line in the registry are all that it takes."""

import sys

import numpy as np
import pytest
from support import toy
from support.scenes import PERIOD, START, write_bag

import tracking_nodes as tn
from tracking_nodes import registry
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type

PICTURES = [255 * np.eye(1, 64, 9 * index, np.uint8).reshape(8, 8) for index in range(5)]
EXPECTED = [(index, index, 3, 3) for index in range(5)]


@pytest.fixture
def bag(monkeypatch, tmp_path):
    monkeypatch.setitem(registry.CAPABILITIES, "bright_spot", toy.ENTRY)
    images = [Image(START + n * PERIOD, "camera", pixels) for n, pixels in enumerate(PICTURES)]
    return write_bag(tmp_path / "bag", [("/image", image) for image in images])


def test_it_runs_from_python(bag):
    spot = tn.BrightSpot(side=3)
    assert [spot.update(pixels).detections[0].box for pixels in PICTURES] == EXPECTED


def test_it_runs_in_replay(bag, tmp_path):
    run = tn.replay(bag, ["bright_spot"], {"bright_spot.side": 3}, tmp_path / "out")
    with tn.open_source(run.folder / "bag") as result:
        assert [boxes.detections[0].box for _, boxes in result] == EXPECTED


def test_it_runs_as_a_node(bag, graph):
    heard = graph.listen("spot", message_type(Boxes))
    graph.start("bright_spot", [sys.executable, toy.__file__, "--ros-args", "-p", "side:=3"])
    graph.status("bright_spot")
    graph.start_node("player", "-p", f"source:={bag}", "-p", "lock_step:=true")
    graph.until(lambda: len(heard) == len(PICTURES))
    assert [read_boxes(one).detections[0].box for one in heard] == EXPECTED
