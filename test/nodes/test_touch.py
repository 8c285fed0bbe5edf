import signal
import sys
from contextlib import closing

import numpy as np
import pytest
from support.scenes import read_rows
from support.touch import (
    UNIT_CORNERS,
    corners_held,
    hand,
    hands_bag,
    held,
    lifted,
    screen_file,
    slide,
    stamped,
)
from support.tuio_client import TuioClient

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.core.touch.screen import CORNERS
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.ros.distro import to_ros

CLICK = held(0.2505, 0.501, 3) + held(0.2535, 0.501, 1) + lifted()
DRAG = slide((0.1005, 0.201), (0.9005, 0.801), 9) + lifted()
PATIENT = "timeout:=60"
"""A busy machine must not look like a silent sensor."""


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DISPLAY", raising=False)


class Session:
    def __init__(self, graph):
        self.graph, self.index = graph, 0
        self._out = graph.boxes("touch/events")
        self._hands = graph.publisher("gesture/hands", Boxes, 100)

    def start(self, *rules):
        self.graph.until(lambda: not self.graph.node.count_publishers("touch/events"))
        self.process = self.graph.start_node("touch", *(x for one in rules for x in ("-p", one)))
        self.graph.until(lambda: self.graph.node.count_publishers("touch/events"))
        self.graph.until(self._hands.get_subscription_count)
        self.graph.status("touch", lambda status: status.values["hands.received"] == "0")

    def play(self, scans):
        for hands in stamped(scans, self.index):
            self._hands.publish(to_ros(hands))
            self.graph.idle(0.002)
        self.index += len(scans)

    def events(self):
        return [
            (one.stamp, event) for one in map(read_boxes, self._out) for event in one.detections
        ]

    def expect(self, story):
        """Waits for the next events but moves, and gives them."""
        wanted = story.split()
        self.graph.until(lambda: sum(e.label != "move" for _, e in self.events()) >= len(wanted))
        events = [event for _, event in self.events() if event.label != "move"]
        assert [event.label for event in events] == wanted
        self._out.clear()
        return events


def test_lock_step_gives_the_same_events_as_replay(graph, cli, tmp_path):
    two = [[hand(0.3, 0.3), hand(0.5 + 0.1 * step, 0.6, "b")] for step in range(8)]
    bag = hands_bag(tmp_path / "bag", stamped(CLICK + DRAG + two) + stamped(two, 100))
    rule = f"screen_file:={screen_file(tmp_path)}"
    assert cli("replay", bag, "--nodes", "touch", "-p", f"touch.{rule}", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/touches.csv")
    assert [row["id"] for row in rows if row["event"] == "release"] == list("123456")

    session = Session(graph)
    session.start(rule)
    graph.start_node("player", "-p", f"source:={bag}", "-p", "lock_step:=true", "-p", "rate:=0")
    graph.until(lambda: len(session.events()) >= len(rows))
    live = [(seconds_text(stamp), one.id, one.label) for stamp, one in session.events()]
    assert live == [(row["stamp"], row["id"], row["event"]) for row in rows]
    places = np.array([[row["x"], row["y"]] for row in rows], float)
    assert [one.box.centre for _, one in session.events()] == pytest.approx(places, abs=6e-6)


def test_tuio_and_x_see_a_click_and_a_drag_and_no_touch_sticks(graph, desktop, tmp_path):
    session = Session(graph)
    with closing(TuioClient()) as client:
        rules = f"screen_file:={screen_file(tmp_path)}", "mouse:=true", PATIENT
        rules += "tuio:=true", f"tuio_port:={client.port}"

        def press():
            session.play([[], [hand(0.4, 0.4), hand(0.6, 0.6, "b")]])
            session.expect("press press")
            graph.until(lambda: len(client.alive()) == 2 and desktop.pressed())

        def released():
            session.expect("release release")
            graph.until(lambda: not client.alive() and not desktop.pressed(), 10)

        session.start(*rules)
        session.play(CLICK)
        session.expect("press release click")
        session.play(DRAG)
        session.expect("press drag release")
        graph.until(lambda: len(desktop.events()) == 12 and not client.alive())
        assert desktop.events()[:3] == [("down", 250, 250), ("up", 250, 250), ("down", 100, 100)]
        assert [one[:2] for one in desktop.events()[3:-1]] == [
            ("drag", x) for x in range(200, 1000, 100)
        ]
        assert desktop.events()[-2:] == [("drag", 900, 400), ("up", 900, 400)]
        assert client.paths[1][0] == pytest.approx((0.2505, 0.501, 0, 0, 0), abs=1e-5)
        assert client.paths[2][-1] == pytest.approx((0.9005, 0.801, 4, 3, 0), abs=1e-3)

        press()
        assert desktop.events()[12:] == [
            ("down", pytest.approx(400, abs=1), pytest.approx(200, abs=1))
        ]
        graph.until(lambda: client.alive() and len(client.paths[3]) > 3)
        assert graph.set("touch", "timeout", 0.3).successful
        released()
        assert graph.set("touch", "timeout", 60).successful

        press()
        assert graph.call("touch/pause").success
        released()
        assert graph.call("touch/resume").success

        press()
        assert graph.call("touch/reset").success
        released()

        press()
        session.index = -100
        session.play(lifted(30))
        released()

        press()
        path = tmp_path / "screen.yaml"
        path.write_text(path.read_text().replace("- 0.1", "- 0.11"))
        released()

        press()
        session.process.send_signal(signal.SIGINT)
        released()
        assert session.process.wait(30) == 0

        session.start(*rules, "mouse_area:=[500,0,500,250]")
        press()
        assert desktop.events()[-1][1:] == pytest.approx((700, 99), abs=1)
        session.process.send_signal(signal.SIGTERM)
        released()
        assert session.process.wait(30) == 0
        assert client.late == 0


def test_a_late_node_joins_no_taps_and_outlives_its_display_and_its_file(graph, desktop, tmp_path):
    session, path = Session(graph), screen_file(tmp_path)
    session.start(f"screen_file:={path}", "mouse:=true", PATIENT)
    desktop.close()
    path.write_text("")
    graph.status("touch", "the last calibration stays in use")
    session.process.send_signal(signal.SIGSTOP)
    session.play((held(0.5, 0.5, 1) + lifted()) * 3)
    session.process.send_signal(signal.SIGCONT)
    session.expect("press release click " * 3)
    graph.status("touch", "the X display has closed")


def test_the_mouse_without_a_display_is_one_line(graph):
    process = graph.start_node("touch", "-p", "mouse:=true")
    assert process.wait(90) == 1
    assert "mouse cannot open the X display ''" in graph.log(process).splitlines()[-1]


def test_a_live_calibration_takes_effect_at_once_and_survives_a_restart(graph, tmp_path):
    """The node's file is not the default, and the calibrator is not told so."""
    session, rule = Session(graph), f"screen_file:={tmp_path}/mine.yaml"
    session.start(rule, PATIENT)
    graph.status("touch", "not calibrated")
    command = [sys.executable, "-m", "tracking_nodes.cli.main", "calibrate", "screen"]
    calibrator = graph.start("calibrate", command)

    def asked(text):
        graph.until(
            lambda: session.play(lifted()) or graph.idle(0.02) or text in graph.log(calibrator)
        )

    asked("top left")
    session.play(corners_held([(0, 0)], 3))
    asked("Not taken: the touch was too short")
    for place, then in zip(UNIT_CORNERS, (*CORNERS[1:], "touch loaded"), strict=True):
        session.play(corners_held([place], 18))
        asked(then)
    for restart in (False, True):
        if restart:
            session.process.send_signal(signal.SIGINT)
            session.start(rule, PATIENT)
        session.play(CLICK)
        click = session.expect("press release click")[-1]
        assert click.box.centre == pytest.approx((0.2505, 0.501), abs=1e-4)
    assert calibrator.wait(30) == 0
