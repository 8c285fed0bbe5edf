import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import cv2
import pytest
from support import scenes
from support.scenes import (
    FIRST_BOX,
    START,
    boxes,
    camera_bag,
    frame,
    read_rows,
    row_boxes,
    true_box,
)

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Boxes, Detection, Transforms
from tracking_nodes.sources.open_source import open_source

TRACK = ("--nodes", "tracker", "-p", f"tracker.initial_box:={FIRST_BOX}")


def test_writes_every_result_and_the_same_twice(cli, tmp_path):
    bag = camera_bag(tmp_path / "lap", topic="/front/raw")
    assert cli("replay", bag, *TRACK)[0] == 0
    first = tmp_path / "results/lap"
    status, out, _ = cli("replay", bag, "--nodes", "tracker", "--params", first / "parameters.yaml")
    second = tmp_path / "results/lap-2"
    assert status == 0
    assert str(second / "report.html") in out
    for name in ("target.csv", "bag/bag.mcap"):
        assert (first / name).read_bytes() == (second / name).read_bytes()

    rows = read_rows(first / "target.csv")
    assert list(rows[0]) == ["stamp", "id", "x", "y", "w", "h", "score", "state"]
    assert rows[1]["stamp"] == "1700000000.050000000"
    assert row_boxes(rows)[-1] == pytest.approx(true_box(29), abs=2)
    summary = json.loads((first / "summary.json").read_text())["tracker"]
    assert (summary["frames"], summary["dropped"]) == (30, 0)
    assert summary["cpu_ms_mean"] > 0 < summary["cpu_ms_p95"]
    page = (first / "report.html").read_text()
    assert page.count('src="') == page.count('src="data:image/') == 10
    with closing(open_source(first / "bag")) as output:
        assert output.topics["/tracker/image/compressed"].count == 30
        last = list(output.read(["/tracker/target"]))[-1].decode(Boxes)
    assert last.detections[0].box == pytest.approx(row_boxes(rows)[-1], abs=1e-3)


def test_earlier_results_are_replaced_only_when_asked_and_only_by_good_ones(cli, tmp_path):
    bag, out = camera_bag(tmp_path / "lap", 5), tmp_path / "out"
    cli("replay", bag, *TRACK, "--out", out)
    (out / "target.csv").write_text("earlier")
    (out / "mine.txt").write_text("mine")
    assert "--overwrite" in cli("replay", bag, *TRACK, "--out", out)[2]
    outside = ("-p", "tracker.initial_box:=[900,0,9,9]")
    assert cli("replay", bag, *TRACK, *outside, "--out", out, "--overwrite")[0] == 1
    assert (
        "replace the source" in cli("replay", out / "bag", *TRACK, "--out", out, "--overwrite")[2]
    )
    assert (out / "target.csv").read_text() == "earlier"
    assert cli("replay", bag, *TRACK, "--out", out, "--overwrite")[0] == 0
    assert len(read_rows(out / "target.csv")) == 5
    assert (out / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("info", "nowhere.mcap"), "nowhere.mcap does not exist"),
        (("info", "empty"), "empty is empty (0 messages)"),
        (("replay", "empty", *TRACK), "empty is empty (0 messages)"),
        (("replay", "two", *TRACK), "/left/compressed, /right/compressed; choose with -r image:="),
        (("replay", "two", *TRACK, "-r", "image:=/rear"), "that topic is not in the source"),
        (("replay", "two", *TRACK, "-r", "imag:=/left"), "did you mean image?"),
        (
            ("replay", "one", *TRACK, "-p", "tracker.initial_box:=[400,0,9,9]"),
            "outside the 320x240",
        ),
        (("replay", "one", *TRACK, "-p", "tracker.initial_box:=[1,2"), "not valid YAML"),
        (("replay", "one", *TRACK, "-p", "tracker.algorithm:=magic"), "must be one of auto"),
        (("replay", "one", *TRACK, "-p", "initial_box=1"), "NODE.PARAMETER:=VALUE"),
        (("replay", "one", *TRACK, "--params", "none.yaml"), "cannot read none.yaml"),
        (("replay", "one", *TRACK, "-p", "tracker.image.offset:=2e9"), "beyond ROS time"),
        (("replay", "one", "--nodes", "tracker"), "nothing to follow"),
        (("replay", "one", "--nodes", "traker"), "did you mean tracker?"),
        (("bench", "tracking", "one"), "there is no groundtruth_rect.txt"),
    ],
)
def test_an_expected_error_is_one_line(cli, tmp_path, arguments, cause):
    camera_bag(tmp_path / "one", 2)
    scenes.write_bag(tmp_path / "two", [("/left", frame(0)), ("/right", frame(0))])
    scenes.write_bag(tmp_path / "empty", [])
    status, out, errors = cli(*arguments)
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert cause in errors
    assert not (tmp_path / "results").exists()


def test_a_users_own_bag_folder_is_never_replaced(cli, tmp_path):
    own = camera_bag(tmp_path / "bag", 2) / "bag.mcap"
    before = own.read_bytes()
    errors = cli("replay", camera_bag(tmp_path / "lap", 3), *TRACK, "--out", ".", "--overwrite")[2]
    assert "holds bag, but no earlier results" in errors
    assert own.read_bytes() == before


def test_a_remap_settles_an_ambiguous_topic(cli, tmp_path):
    bag = scenes.write_bag(tmp_path / "two", [("/left", frame(0)), ("/right", frame(1))])
    assert cli("replay", bag, *TRACK, "-r", "image:=/right", "--out", "out")[0] == 0
    assert [row["stamp"] for row in read_rows(tmp_path / "out/target.csv")] == [
        "1700000000.050000000"
    ]


def test_a_recorded_start_and_its_text_stay_text(cli, tmp_path):
    start = boxes(frame(3).stamp, Detection(true_box(3), id='=1+1,"x"'))
    images = [("/<b>camera", frame(index)) for index in range(6)]
    bag = scenes.write_bag(tmp_path / "[bold]<i>lap", [("/tracker/start", start), *images])
    assert "[bold]<i>lap" in cli("info", bag)[1]
    assert cli("replay", bag, "--nodes", "tracker", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/target.csv")
    assert [row["state"] for row in rows] == 3 * ["idle"] + 3 * ["tracking"]
    assert rows[3]["id"] == '\'=1+1,"x"'
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;camera" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_an_unreadable_frame_is_skipped_counted_and_named(cli, tmp_path):
    (tmp_path / "frames").mkdir()
    for index in range(4):
        cv2.imwrite(f"frames/{index}.png", frame(index).pixels)
    (tmp_path / "frames/2.png").write_text("broken")
    status, out, _ = cli("replay", "frames", *TRACK, "--out", "out")
    summary = json.loads((tmp_path / "out/summary.json").read_text())["tracker"]
    assert (status, summary["frames"], summary["dropped"]) == (0, 3, 1)
    assert "2.png is damaged, or is not a readable picture" in out


def test_tf_tree_finds_a_broken_chain_that_mounts_then_mend(cli, tmp_path):
    edges = (Edge("odom", "base", Pose()), Edge("camera", "optical", Pose()))
    bag = scenes.write_bag(tmp_path / "tf", [("/tf_static", Transforms(START, "", edges))])
    assert "the chain is broken" in cli("replay", bag, "--nodes", "tf_tree")[1]
    (tmp_path / "m.yaml").write_text("mounts: [{parent: base, child: camera}]")
    cli("replay", bag, "--nodes", "tf_tree", "-p", "tf_tree.mounts_file:=m.yaml", "--out", "out")
    assert json.loads((tmp_path / "out/summary.json").read_text()) == {"tf_tree": {"problems": []}}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_readable_results(tmp_path, number):
    out = tmp_path / "out"
    command = [sys.executable, "-m", "tracking_nodes.cli.main", "replay", "sim:room"]
    command += [*TRACK, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(p.stat().st_size for p in out.glob("*/*.csv")):
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    rows = read_rows(out / "target.csv")
    summary = json.loads((out / "summary.json").read_text())["tracker"]
    assert summary["interrupted"]
    assert 0 < len(rows) == summary["frames"] < 361
    assert "interrupted" in (out / "report.html").read_text()
    with closing(open_source(out / "bag")) as bag:
        assert (bag.topics["/tracker/target"].count, bag.notes) == (len(rows), [])
