import sys

import numpy as np
import pytest
from support import scenes
from support.data import real
from support.scenes import FIRST_BOX, boxes, frame, read_rows, row_boxes, true_box

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.images import read_image
from tracking_nodes.ros.distro import to_ros


def detected_bag(folder):
    """Compressed images, and detections that lag behind them."""
    readings = [("/image", frame(index)) for index in range(60)]
    found = [("/detections", boxes(frame(index).stamp + 1, true_box(index))) for index in (7, 20)]
    return scenes.write_bag(folder / "bag", readings + found), "", 60


SOURCES = {
    "video": lambda folder: (scenes.write_video(folder / "clip.avi", 60), FIRST_BOX, 60),
    "bag": detected_bag,
    "Couple": lambda _: (real("tracking/Couple/video.mp4"), "[51,47,25,62]", 140),
}


@pytest.mark.parametrize("name", SOURCES)
def test_lock_step_gives_the_same_boxes_as_replay(graph, cli, tmp_path, name):
    source, box, count = SOURCES[name](tmp_path)
    rule = f"initial_box:='{box}'"
    assert (
        cli("replay", source, "--nodes", "tracker", "-p", f"tracker.{rule}", "--out", "out")[0] == 0
    )
    rows = [
        row
        for row in read_rows(tmp_path / "out/target.csv")
        if row["state"] not in ("lost", "idle")
    ]

    out = graph.boxes()
    graph.start_node("tracker", "-p", rule)
    graph.status("tracker")
    player = graph.start_node(
        "player", "-p", f"source:={source}", "-p", "lock_step:=true", "-p", "rate:=0"
    )
    graph.until(lambda: player.poll() == 0 and len(out) == count)
    live = [one for one in map(read_boxes, out) if one.detections]
    assert len(live) > 0.8 * count
    assert [seconds_text(one.stamp) for one in live] == [row["stamp"] for row in rows]
    found = np.array([one.detections[0].box for one in live])
    assert found == pytest.approx(row_boxes(rows), abs=0.00051)


class Session:
    def __init__(self, graph, *arguments):
        self.graph, self.out, self.index = graph, graph.boxes(), 0
        graph.start_node("tracker", *arguments)
        graph.status("tracker")
        self.camera = graph.connected("image", Image)

    def step(self):
        """Sends the next frame, and gives the tracker's detections for it."""
        image, before = frame(self.index), len(self.out)
        self.index += 1
        self.camera.publish(to_ros(image))
        self.graph.until(lambda: len(self.out) > before)
        result = read_boxes(self.out[-1])
        assert (result.stamp, result.frame) == (image.stamp, image.frame)
        return result.detections

    def count(self, name, number):
        self.graph.status("tracker", lambda s: s.values[f"{name}.received"] == str(number))


def test_starts_and_restarts_while_running(graph):
    session = Session(graph)
    pictures = graph.listen("tracker/image", IMAGE)
    assert session.step() == ()
    graph.status("tracker", "no target")

    start = boxes(0, Detection(true_box(1), label="cup", id="mine"))
    graph.connected("tracker/start", Boxes).publish(to_ros(start))
    session.count("start", 1)
    (target,) = session.step()
    assert (target.id, target.label, target.score) == ("mine", "cup", 1.0)
    assert session.step()[0].box == pytest.approx(true_box(2), abs=1.5)
    graph.until(lambda: pictures and read_image(pictures[-1]).stamp == frame(2).stamp)
    assert (read_image(pictures[-1]).pixels != frame(2).pixels).any()

    assert graph.set("tracker", "initial_box", [200, 20, 40, 40]).successful
    assert session.step()[0].box == Box(200, 20, 40, 40)
    assert "outside the 320x240" in graph.set("tracker", "initial_box", [900, 0, 9, 9]).reason
    assert not graph.set("tracker", "algorithm", "kcf").successful
    assert session.step()[0].id == "2"

    assert graph.set("tracker", "initial_box", [200, 20, 40, 40, 20, 150, 40, 40]).successful
    assert [one.id for one in session.step()] == ["3", "4"]

    assert graph.call("tracker/pause").success
    before = len(session.out)
    session.camera.publish(to_ros(frame(session.index)))
    session.count("image", session.index + 1)
    assert len(session.out) == before
    assert graph.call("tracker/resume").success
    assert graph.call("tracker/reset").success
    assert session.step()[0] == Detection(Box(200, 20, 40, 40), id="1")


def test_bad_input_is_named_and_the_node_carries_on(graph):
    session = Session(graph, "-p", "initial_box:=[900,0,9,9]")
    session.camera.publish(to_ros(frame(0)))
    graph.status("tracker", "initial_box [900, 0, 9, 9] lies outside the 320x240 image")
    assert graph.set("tracker", "initial_box", FIRST_BOX).successful
    assert session.step()[0].box == true_box(0)

    torn = to_ros(frame(1))
    torn.data = torn.data[:100]
    session.camera.publish(torn)
    assert graph.status("tracker", "100 bytes of data").values["dropped"] == "2"
    assert session.step()[0].box == pytest.approx(true_box(1), abs=1.5)


def test_a_box_that_is_drawn_with_the_mouse_starts_it(graph, desktop):
    pytest.importorskip("tkinter")
    session = Session(graph)
    select = graph.start("select", [sys.executable, "-m", "tracking_nodes.cli.main", "select"])

    def drawn():
        session.camera.publish(to_ros(frame(0)))
        if window := desktop.window("Drag a box"):
            x, y, width, height = window
            desktop.drag((x + width // 4, y + height // 4), (x + width // 2, y + height // 2))
        graph.idle(0.2)
        return select.poll() is not None

    graph.until(drawn)
    assert select.returncode == 0, graph.log(select)
    session.count("start", 1)
    session.index = 1
    graph.until(session.step)
    assert session.step()[0].box == pytest.approx((80, 60, 80, 60), abs=16)
