import cv2
import numpy as np
import pytest
from support.scenes import camera_bag, read_rows, row_boxes, true_box

MOTION = ("--nodes", "motion_detector", "--out", "out")


def test_its_detections_start_the_tracker(cli, tmp_path):
    bag = camera_bag(tmp_path / "lap", 60)
    nodes = ("--nodes", "tracker,motion_detector", "-r", "detections:=motion/detections")
    assert cli("replay", bag, *nodes, "--out", "out")[0] == 0
    target = read_rows(tmp_path / "out/target.csv")
    assert {(row["id"], row["state"]) for row in target[30:]} == {("1", "tracking")}
    # The mover is in the first frame, so its first box takes in some of where it was.
    assert row_boxes(target)[-1] == pytest.approx(true_box(59), abs=14)

    rows = read_rows(tmp_path / "out/motion.csv")
    assert list(dict.fromkeys(row["stamp"] for row in rows)) == [row["stamp"] for row in target]
    assert (rows[0]["id"], rows[0]["view"], rows[-1]["mask"]) == ("", "new", "000060.png")
    assert row_boxes(rows)[-1] == pytest.approx(true_box(59), abs=6)
    mask = cv2.imread(str(tmp_path / "out/masks/000060.png"), cv2.IMREAD_UNCHANGED)
    assert set(np.unique(mask)) == {0, 255}
    assert cv2.boundingRect(mask) == tuple(row_boxes(rows)[-1])
    assert "Frames with motion" in (tmp_path / "out/report.html").read_text()


def test_only_a_replays_own_masks_are_replaced_and_only_when_asked(cli, tmp_path):
    bag, masks = camera_bag(tmp_path / "lap", 3), tmp_path / "out/masks"
    assert cli("replay", bag, *MOTION)[0] == 0
    assert "--overwrite" in cli("replay", bag, *MOTION)[2]
    assert "replace the source" in cli("replay", masks, *MOTION, "--overwrite")[2]
    assert cli("replay", camera_bag(tmp_path / "short", 2), *MOTION, "--overwrite")[0] == 0
    assert sorted(path.name for path in masks.glob("*.png")) == ["000001.png", "000002.png"]

    (masks / "mine.png").write_text("mine")
    assert "holds mine.png, which no replay wrote" in cli("replay", bag, *MOTION, "--overwrite")[2]
    masks.rename(tmp_path / "kept")
    masks.symlink_to(tmp_path / "kept")
    assert "not a folder that a replay made" in cli("replay", bag, *MOTION, "--overwrite")[2]
    masks.unlink()
    masks.mkdir()
    (masks / "000001.png").write_text("mine")
    assert "holds 000001.png" in cli("replay", bag, *MOTION, "--overwrite")[2]
    assert (masks / "000001.png").read_text() == (tmp_path / "kept/mine.png").read_text() == "mine"
