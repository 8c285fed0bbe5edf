import cv2
import numpy as np
import pytest
from support.scenes import read_rows, row_boxes, true_box, write_video

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.images import read_image

COUNT = 45


def test_lock_step_equals_replay_and_starts_the_tracker(graph, cli, tmp_path):
    found, targets = graph.boxes("motion/detections"), graph.boxes()
    masks, pictures = (graph.listen(f"motion/{name}", IMAGE, 100) for name in ("mask", "image"))
    graph.start_node("motion_detector")
    graph.start_node("tracker", "-r", "detections:=motion/detections")
    video = write_video(tmp_path / "clip.avi", COUNT)
    assert cli("replay", video, "--nodes", "motion_detector", "--out", "out")[0] == 0
    rows = [row for row in read_rows(tmp_path / "out/motion.csv") if row["id"]]

    graph.status("motion_detector")
    graph.status("tracker")
    rules = f"source:={video}", "lock_step:=true", "rate:=0", "wait_for:=[motion_detector,tracker]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(found) == len(targets) == COUNT)
    live = [(boxes.stamp, one) for boxes in map(read_boxes, found) for one in boxes.detections]
    assert len(live) > COUNT / 2
    assert [(seconds_text(stamp), one.id, f"{one.score:.3f}") for stamp, one in live] == [
        (row["stamp"], row["id"], row["score"]) for row in rows
    ]
    assert np.array([one.box for _, one in live]) == pytest.approx(row_boxes(rows), abs=0.00051)

    last = live[-1][0]
    graph.until(lambda: all(got and read_image(got[-1]).stamp == last for got in (masks, pictures)))
    saved = cv2.imread(str(tmp_path / "out/masks" / rows[-1]["mask"]), cv2.IMREAD_UNCHANGED)
    assert masks[-1].encoding == "mono8"
    assert np.array_equal(read_image(masks[-1]).pixels, saved)
    assert read_image(pictures[-1]).pixels.shape == (240, 320, 3)

    (target,) = read_boxes(targets[-1]).detections
    assert target.label == "motion"
    assert target.box == pytest.approx(true_box(COUNT - 1), abs=10)
