import cv2
import numpy as np
import pytest
from support import onnx_detectors as nets
from support.detector import box_at, frame_with
from support.scenes import read_rows, row_boxes

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.images import read_image
from tracking_nodes.ros.distro import to_ros

SHOWN = [
    {"sign": box_at(3)},
    {},
    {"sign": box_at(1.2), "pad": box_at(2, 100)},
    {"pad": box_at(0.5)},
]


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "clip").mkdir()
    for number, boxes in enumerate(SHOWN):
        cv2.imwrite(str(tmp_path / f"clip/{number}.bmp"), frame_with(**boxes))
    return tmp_path / "clip"


def test_lock_step_equals_replay(graph, cli, clip, tmp_path):
    found, pictures = graph.boxes("detections"), graph.listen("detector/image", IMAGE, 100)
    graph.start_node("detector")
    assert cli("replay", clip, "--nodes", "detector", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/detections.csv")
    assert sorted(row["label"] for row in rows) == ["", "pad", "pad", "sign", "sign"]
    assert {row["heads"] for row in rows} == {"small middle large"}
    rows = [row for row in rows if row["label"]]

    graph.status("detector")
    rules = f"source:={clip}", "lock_step:=true", "rate:=0", "wait_for:=[detector]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(found) == len(SHOWN) and pictures)
    live = [(boxes.stamp, one) for boxes in map(read_boxes, found) for one in boxes.detections]
    assert [(seconds_text(stamp), one.label, f"{one.score:.3f}") for stamp, one in live] == [
        (row["stamp"], row["label"], row["score"]) for row in rows
    ]
    assert np.array([one.box for _, one in live]) == pytest.approx(row_boxes(rows), abs=0.00051)
    assert read_image(pictures[-1]).pixels.shape == (480, 640, 3)


def test_a_missing_model_stops_node_and_replay_with_one_line(graph, cli, clip, tmp_path):
    node = graph.start_node("detector", "-p", "model:=none.onnx")
    replay = "replay", clip, "--nodes", "detector", "--out", "out"
    status, _, errors = cli(*replay, "-p", "detector.model:=none.onnx")
    assert (status, errors.count("\n")) == (1, 1)
    assert "cannot read the model none.onnx" in errors
    assert not (tmp_path / "out").exists()
    graph.until(lambda: node.poll() == 1)
    (log,) = (tmp_path / "logs").glob("*detector*")
    assert log.read_text().count("cannot read the model none.onnx") == 1


def test_a_pretrained_model_answers_a_single_image_and_takes_new_classes(graph, tmp_path):
    found, pictures = graph.boxes("detections"), graph.listen("detector/image", IMAGE, 100)
    model = nets.yolov8().write(tmp_path / "yolo.onnx")
    graph.start_node("detector", "-p", f"model:={model}", "-p", "classes:=[dog, hot dog]")
    camera = graph.connected("image", Image)
    graph.until(lambda: graph.node.count_publishers("detector/image"))
    graph.status("detector")
    camera.publish(to_ros(Image(10**9, "optical", nets.picture())))
    graph.until(lambda: found and pictures)
    boxes = read_boxes(found[0])
    assert (boxes.stamp, [one.label for one in boxes.detections]) == (10**9, ["dog"])
    assert boxes.detections[0].box == pytest.approx(nets.RED_BOX, abs=5)

    assert not graph.set("detector", "classes", ["wolf"]).successful
    assert graph.set("detector", "classes", ["cat"]).successful
    camera.publish(to_ros(Image(11 * 10**8, "optical", nets.picture())))
    graph.until(lambda: len(found) == 2)
    assert read_boxes(found[1]).detections == ()
