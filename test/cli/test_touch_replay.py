from contextlib import closing

import numpy as np
import pytest
from support.scenes import read_rows
from support.touch import SCREEN, corners_held, hands_bag, held, lifted, slide, stamped
from support.tuio_client import TuioClient

from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.screen_file import read_screen

SCANS = corners_held() + held(0.25, 0.5, 4, "=a") + lifted() + slide((0.2, 0.2), (0.8, 0.6), 20)


@pytest.fixture(autouse=True)
def default_file(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DISPLAY", raising=False)
    return tmp_path / "home/.ros/tracking_nodes/screen.yaml"


def test_replay_uses_what_the_calibrator_wrote_and_drives_nothing(cli, tmp_path, default_file):
    bag = hands_bag(tmp_path / "bag", stamped(SCANS))
    status, _, errors = cli("replay", bag, "--nodes", "touch", "--out", "out")
    assert (status, errors.count("\n")) == (1, 1)
    assert "not calibrated" in errors

    status, output, _ = cli("calibrate", "screen", bag)
    assert status == 0
    assert "3.000 by 1.700 m" in output
    assert np.array(read_screen(default_file).corners) == pytest.approx(np.array(SCREEN.corners))

    with closing(TuioClient()) as client:
        rules = "tuio:=true", f"tuio_port:={client.port}", "mouse:=true"
        given = [part for rule in rules for part in ("-p", f"touch.{rule}")]
        status, output, _ = cli("replay", bag, "--nodes", "touch", "--out", "out", *given)
        assert (status, client.alive(), client.packets) == (0, set(), 0)
    assert "neither TUIO nor the mouse" in output
    rows = [row for row in read_rows(tmp_path / "out/touches.csv") if row["event"] != "move"]
    assert [tuple(row.values())[2:] for row in rows[-4:] if row["event"] != "drag"] == [
        ("click", "0.25000", "0.50000", "'=a"),
        ("press", "0.20000", "0.20000", "a"),
        ("release", "0.80000", "0.60000", "a"),
    ]
    assert "path and events on the screen" in (tmp_path / "out/report.html").read_text()
    with closing(open_source(str(next((tmp_path / "out").rglob("*.mcap"))))) as written:
        *_, last = (entry.decode(Boxes) for entry in written.read(["/touch/events"]))
    assert [one.label for one in last.detections] == ["release"]


def test_an_earlier_calibration_is_replaced_only_when_asked_and_by_a_good_one(cli, tmp_path):
    good = hands_bag(tmp_path / "good", stamped(SCANS), "/wall/gesture/hands")
    bad = hands_bag(tmp_path / "bad", stamped(corners_held([(0, 0), (1, 0), (0, 1), (1, 1)])))
    (file := tmp_path / "s.yaml").write_text("earlier")
    for arguments, cause in (([good], "add --overwrite"), ([bad, "--overwrite"], "are swapped")):
        status, _, errors = cli("calibrate", "screen", *arguments, "--out", "s.yaml")
        assert (status, errors.count("\n"), file.read_text()) == (1, 1, "earlier")
        assert cause in errors
    status, output, _ = cli("calibrate", "screen", good, "--out", "s.yaml", "--overwrite")
    assert (status, read_screen(file).frame) == (0, "laser")
    assert f"start touch with screen_file:={file}" in output

    other = hands_bag(tmp_path / "other", stamped(SCANS, frame="other"))
    output = cli("replay", other, "--nodes", "touch", "-p", "touch.screen_file:=s.yaml")[1]
    assert "in frame 'other', but the screen was calibrated in 'laser'" in output
