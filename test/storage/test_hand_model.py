import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from support.hands import hand_model

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.mediapipe_models import ImageModel, LandmarkModel, Region
from tracking_nodes.storage.hand_model import read_detector

onnx = pytest.importorskip("onnx")


def graph(shape, *outputs):
    """An ONNX network whose outputs are these arrays plus the mean of its input."""
    make, kind = onnx.helper, onnx.TensorProto.FLOAT
    constants = [
        onnx.numpy_helper.from_array(np.float32(o), f"c{i}") for i, o in enumerate(outputs)
    ]
    nodes = [make.make_node("ReduceMean", ["x"], ["mean"], keepdims=0)]
    nodes += [make.make_node("Add", [f"c{i}", "mean"], [f"y{i}"]) for i in range(len(outputs))]
    results = [
        make.make_tensor_value_info(f"y{i}", kind, np.shape(o)) for i, o in enumerate(outputs)
    ]
    body = make.make_graph(
        nodes, "g", [make.make_tensor_value_info("x", kind, shape)], results, constants
    )
    return make.make_model(
        body, opset_imports=[make.make_opsetid("", 13)], ir_version=8
    ).SerializeToString()


PALM = graph((1, 192, 192, 3), np.zeros((1, 2016, 18)), np.zeros((1, 2016, 1)))
LANDMARKS = graph((1, 224, 224, 3), np.zeros((1, 63)), [[0.9]], [[0]], np.zeros((1, 63)))
HUB = {
    "opencv/palm_detection_mediapipe": {"palm_detection_mediapipe_2023feb.onnx": PALM},
    "opencv/handpose_estimation_mediapipe": {
        "handpose_estimation_mediapipe_2023feb.onnx": LANDMARKS,
        "handpose_estimation_mediapipe_2023feb_int8.onnx": b"not to be fetched",
    },
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def test_the_models_are_used_whenever_they_are_in_the_default_folder(home):
    assert read_detector("").name == "built-in"
    shutil.copytree(hand_model(), home / ".ros/tracking_nodes/hand_model")
    assert read_detector("").name == "MediaPipe landmarks"
    assert read_detector("built_in").name == "built-in"


def test_a_task_bundle_opens_by_itself_and_in_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "hand_landmarker.task", "w") as bundle:
        for start, name in (("palm", "hand_detector"), ("hand", "hand_landmarks_detector")):
            bundle.write(next(Path(hand_model()).rglob(f"{start}*.tflite")), f"{name}.tflite")
    for path in (tmp_path, tmp_path / "hand_landmarker.task"):
        assert read_detector(str(path)).name == "MediaPipe landmarks"


@pytest.mark.parametrize("shape", [(1, 224, 224, 3), (1, 3, 224, 224)])
def test_an_onnx_models_landmarks_are_put_back_in_the_picture(shape):
    model = LandmarkModel(ImageModel(graph(shape, [[224, 112, 22.4] * 21], [[0.25]]), tflite=False))
    # The region's right is the picture's down. A grey of 51 adds 0.2 to every output.
    points, chance = model.landmarks(np.full((200, 200), 51, np.uint8), Region(100 + 80j, 100j))
    assert points[0] == pytest.approx((100, 130, 10), abs=0.2)
    assert chance == pytest.approx(0.45, abs=0.01)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no file such as palm_detection_lite"),
        ({"palm_detection.onnx": PALM}, "holds no file such as hand_landmark_lite"),
        ({"palm_detection.onnx": LANDMARKS}, "not those of MediaPipe's palm detector"),
        ({"palm_detection.onnx": PALM, "handpose.onnx": PALM}, "not those of MediaPipe's hand"),
        ({"palm_detection.onnx": b"version https://git-lfs"}, "damaged, or is not an ONNX file"),
        ({"palm_detection.tflite": b"half a download"}, "damaged, or is not a TFLite file"),
    ],
)
def test_a_wrong_folder_is_named(tmp_path, files, cause):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(FileError, match=cause):
        read_detector(str(tmp_path))
    with pytest.raises(FileError, match="there is no"):
        read_detector(str(tmp_path / "missing"))


class Hub(BaseHTTPRequestHandler):
    """As much of the hub's interface as a snapshot needs."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        name, files = next(((k, v) for k, v in HUB.items() if f"/{k}" in path), ("", {}))
        sizes = [
            {"type": "file", "path": k, "size": len(v), "oid": "0" * 40} for k, v in files.items()
        ]
        about = {"id": name, "sha": "1" * 40, "siblings": [{"rfilename": k} for k in files]}
        body = (
            files.get(Path(path).name) or json.dumps(sizes if "/tree/" in path else about).encode()
        )
        self.send_response(200 if name else 404)
        headers = {"ETag": f'"{len(body)}"', "X-Repo-Commit": "1" * 40, "Content-Length": len(body)}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET  # noqa: N815


def test_the_hubs_models_are_fetched_once_and_then_used_by_default(home):
    def detector(name):
        code = f"import tracking_nodes as tn; print(tn.Gesture(hand_model={name!r}).figures)"
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        return done.stdout or done.stderr.splitlines()[-1]

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "XDG_"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        env |= {"HF_HUB_DISABLE_TELEMETRY": "1"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found = [detector(name) for name in ("nobody/nothing", ",".join(HUB), "hub")]
        server.shutdown()
    assert "nobody/nothing is no folder, and the Hugging Face hub did not give it" in found[0]
    for text in (*found[1:], detector("")):
        assert "MediaPipe landmarks" in text
    assert not list(home.rglob("*int8*"))
