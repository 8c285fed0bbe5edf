import threading
import time

import cv2
import numpy as np
import pytest
from support import onnx_detectors as nets
from support.detector import box_at, frame_with
from support.onnx_detectors import RED_BOX, SCORE, picture, write_json
from support.scenes import read_rows

import tracking_nodes as tn
from tracking_nodes.core.detection import pretrained
from tracking_nodes.core.detection.class_names import COCO, COCO_BY_ID, chosen_labels
from tracking_nodes.core.detection.decoding import Candidates, suppress
from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.storage.detector_model import read_any_model
from tracking_nodes.storage.files import load_files

PETS = {"names": {0: "cat", 1: "dog"}}
LAYOUTS = {
    "v5": ("YOLOv5", nets.yolov5, {}),
    "v5, one class": ("YOLOv5", lambda: nets.yolov5(1, 0), {"names": ["dog"]}),
    "v5, dynamic": ("YOLOv5", lambda: nets.yolov5(rows=3 * 6300, size=None), {}),
    "v5, fp16": ("YOLOv5", lambda: nets.yolov5(dtype=np.float16), {}),
    "v6": ("YOLOv5", nets.yolov6, {}),
    "v7 with NMS": ("YOLOv7, end to end", nets.yolov7_with_nms, {}),
    "v6 with NMS": ("YOLO, end to end", lambda: nets.lists(False), {}),
    "v8": ("YOLOv8", nets.yolov8, {}),
    "v8, two classes": ("YOLOv8", lambda: nets.yolov8(2, 1), PETS),
    "v8, dynamic": ("YOLOv8", lambda: nets.yolov8(size=None, batch="N"), {"imgsz": [416, 416]}),
    "v8, fp16": ("YOLOv8", lambda: nets.yolov8(dtype=np.float16), {}),
    "v8, batch": ("YOLOv8", lambda: nets.yolov8(batch=2), {}),
    "v8, bytes": (
        "YOLOv8",
        lambda: nets.yolov8(red=(255, 0, 0), dtype=np.uint8, channels_last=True),
        {},
    ),
    "v8, masks": ("YOLOv8", lambda: nets.yolov8(2, 1, extra=32), {**PETS, "task": "segment"}),
    "v10": ("YOLO, end to end", nets.yolov10, {}),
    "v10, dynamic": ("YOLO, end to end", lambda: nets.yolov10(size=None), {}),
    "YOLOX": ("YOLOX", nets.yolox, {}),
    "YOLOX, decoded": ("YOLOX", lambda: nets.yolox(decoded=True), {}),
    "DETR": ("DETR", nets.detr, {}),
    "DETR, dynamic": ("DETR", lambda: nets.detr(size=None, mask=True), {}),
    "DETR, two classes": ("DETR", lambda: nets.detr(2, 1), PETS),
    "RF-DETR": (
        "DETR with sigmoid scores",
        lambda: nets.sigmoid_detr(nets.IMAGENET, 3, 1, ("labels", "dets")),
        PETS,
    ),
    "RT-DETR, Transformers": ("RT-DETR", lambda: nets.sigmoid_detr(size=None), {}),
    "RT-DETR, PyTorch": ("RT-DETR, end to end", lambda: nets.lists(True), {}),
    "RT-DETR, Paddle": ("RT-DETR for Paddle", nets.paddle_rt_detr, {}),
    "RT-DETR, scores": ("RT-DETR", lambda: nets.ultralytics_rt_detr(False), {}),
    "RT-DETR, selected": ("RT-DETR, end to end", lambda: nets.ultralytics_rt_detr(True), {}),
}


@pytest.fixture
def yolo(tmp_path):
    return nets.yolov8().write(tmp_path / "yolo.onnx")


def assert_dog(found, box=RED_BOX, label="dog"):
    (one,) = found
    assert (one.label, one.score) == (label, pytest.approx(SCORE, abs=0.002))
    assert one.box == pytest.approx(box, abs=5)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_recognised_and_gives_the_box(name, tmp_path):
    layout, make, metadata = LAYOUTS[name]
    model = read_any_model(str(make().write(tmp_path / "net.onnx", **metadata)))
    assert model.layout.name == layout
    assert_dog(model.detect(picture()))
    assert_dog(model.detect(picture((30, 400, 90, 60), (300, 500))), (30, 400, 90, 60))
    assert model.detect(picture((0, 0, 0, 0))) == ()
    assert model.detect(np.zeros((1, 3000), np.uint16)) == ()


def test_names_and_preprocessing_come_from_the_files_of_transformers(tmp_path):
    path = nets.detr(2, 1, red=(1, -1, -1), size=None).write(tmp_path / "onnx/model.onnx")
    write_json(tmp_path / "config.json", model_type="detr", id2label={"1": "Rex", "0": "N/A"})
    images = {"do_normalize": True, "image_mean": [0.5] * 3, "image_std": 0.5}
    write_json(tmp_path / "preprocessor_config.json", size={"width": 352, "height": 288}, **images)
    for name in (path, tmp_path):
        model = read_any_model(str(name))
        assert (model.labels, model.size) == (("Rex",), (352, 288))
        assert_dog(model.detect(picture()), label="Rex")


def test_a_mean_that_is_listed_but_switched_off_is_not_applied(tmp_path):
    nets.sigmoid_detr(size=None).write(tmp_path / "model.onnx")
    write_json(tmp_path / "config.json", model_type="d_fine", id2label=dict(enumerate(COCO)))
    write_json(tmp_path / "preprocessor_config.json", do_normalize=False, image_mean=[0.485] * 3)
    assert_dog(read_any_model(str(tmp_path)).detect(picture()))


@pytest.mark.parametrize("make", [nets.yolov8, nets.yolov5, nets.detr])
def test_unnamed_classes_of_another_count_are_numbered(make, tmp_path):
    model = read_any_model(str(make(3, 2).write(tmp_path / "net.onnx")))
    assert model.labels == ("0", "1", "2")
    assert_dog(model.detect(picture()), label="2")


def test_cocos_two_numberings():
    assert (len(COCO), COCO[0], COCO[56], COCO[79]) == (80, "person", "chair", "toothbrush")
    by_id = [COCO_BY_ID[index] for index in (1, 13, 27, 31, 44, 46, 67, 70, 72, 84, 90)]
    assert ",".join(by_id) == (
        "person,stop sign,backpack,handbag,bottle,wine glass,dining table,toilet,tv,book,toothbrush"
    )


def test_suppression_is_within_a_class():
    corners = np.array([[-5, 0, 10, 10], [-4, 0, 10, 10], [-4, 0, 10, 10], [7, 0, 20, 10]])
    found = suppress(Candidates(corners, np.array([0.9, 0.8, 0.7, 0.6]), np.array([0, 0, 1, 0])))
    assert found.scores.tolist() == [0.9, 0.7, 0.6]


def test_classes_and_min_score_choose_what_is_reported(yolo):
    assert_dog(tn.Detector(model=yolo, classes="hot dog, Dog").update(picture()))
    assert tn.Detector(model=yolo, classes=["hot dog"]).update(picture()) == ()
    assert tn.Detector(model=yolo, min_score=0.95).update(picture()) == ()
    assert chosen_labels(["traffic_light", "teddy", "bear"], COCO) == {
        "traffic light",
        "teddy bear",
    }
    with pytest.raises(ParameterError, match=r"no 'persn'; did you mean person\?"):
        tn.Detector(model=yolo, classes=["persn"])


def test_classes_apply_to_a_trained_model_too():
    frame = frame_with(sign=box_at(1.2), pad=box_at(2, 100))
    assert [one.label for one in tn.Detector(classes=["pad"]).update(frame)] == ["pad"]


def test_a_wrong_live_change_is_refused_and_a_useless_one_is_reported(yolo):
    pipeline = Pipeline(Detector, {"model": yolo, "classes": ["dog"]})
    load_files(pipeline.capability)
    for wrong in ({"classes": ["wolf"]}, {"resolution": 20}):
        with pytest.raises(ParameterError):
            pipeline.reconfigure(wrong)
    pipeline.reconfigure({"classes": ["cat"], "resolution": 640})
    assert [one.text for one in pipeline.diagnostics()] == [
        "0 in view, of cat",
        "resolution has no effect: the model takes only 320x320",
    ]


def test_the_api_names_the_labels_and_refuses_a_pose(yolo):
    detector = tn.Detector(tn.Camera(fx=500, fy=500, cx=400, cy=225, size=(800, 450)), model=yolo)
    assert detector.labels == COCO
    assert_dog(detector.update(picture()))
    with pytest.raises(DataError, match="tracking-nodes train"):
        detector.update(picture(), target_pose=np.eye(4))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_work_leaves_the_cpu(yolo, monkeypatch):
    monkeypatch.setattr(pretrained, "gpu_providers", list)
    with pytest.raises(ParameterError, match="onnxruntime-gpu"):
        tn.Detector(model=yolo, device="gpu")
    monkeypatch.setattr(pretrained, "gpu_providers", lambda: ["DmlExecutionProvider"])
    with pytest.raises(ParameterError, match="driver"):
        tn.Detector(model=yolo, device="gpu")
    model = read_any_model(str(yolo))
    model.place("auto", threads=2)
    assert [one.subject for one in model.diagnostics(0)] == ["device"]
    assert_dog(model.detect(picture()))


def test_a_gpu_that_works_is_used_unless_the_cpu_is_asked_for(yolo, monkeypatch):
    def open_on(graph, threads, provider):
        session = real(graph, threads)
        session.get_providers = lambda: [provider]
        return session

    real = pretrained.open_session
    monkeypatch.setattr(pretrained, "gpu_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(pretrained, "open_session", open_on)
    devices = [tn.Detector(model=yolo, device=one).figures["device"] for one in ("auto", "cpu")]
    assert devices == ["CUDA", "CPU"]


def test_replay_writes_the_boxes(yolo, cli, tmp_path):
    (tmp_path / "clip").mkdir()
    for number, box in enumerate((RED_BOX, (0, 0, 0, 0))):
        cv2.imwrite(str(tmp_path / f"clip/{number}.png"), picture(box))
    given = "--nodes", "detector", "--out", "out", "-p", f"detector.model:={yolo}"
    assert cli("replay", "clip", *given)[0] == 0
    rows = read_rows(tmp_path / "out/detections.csv")
    assert [(row["label"], row["score"], row["heads"]) for row in rows] == [
        ("dog", "0.900", ""),
        ("", "", ""),
    ]


def test_live_a_slow_model_holds_up_no_step_and_goes_on_to_the_newest_image(yolo):
    pipeline, gate = Pipeline(Detector, {"model": yolo}), threading.Event()
    load_files(detector := pipeline.capability)
    detect = detector.model.detect
    detector.model.detect = lambda *given: gate.wait(60) and detect(*given)

    def feed(*frames):
        for frame in frames:
            pipeline.add("image", Image(frame * 10**8, "optical", picture()))
            assert [step.result.deferred for step in pipeline.steps(newest_only=True)] == [True]
            assert detector.collect() is None

    def results():
        gate.set()
        steps = []
        while detector.busy:
            steps += filter(None, [detector.collect()])
            time.sleep(0.001)
        gate.clear()
        return [step.result.boxes for step in steps]

    feed(1, 2, 3, 4)
    first, last = results()
    assert (first.stamp, last.stamp) == (10**8, 4 * 10**8)
    assert_dog(last.detections)
    feed(5, 6)
    pipeline.reset()
    assert results() == []
    gate.set()
    pipeline.close()
