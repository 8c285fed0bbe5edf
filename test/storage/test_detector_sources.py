import json
import os
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from support import onnx_detectors as nets
from support.onnx_detectors import Graph, write_json

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage import detector_sources
from tracking_nodes.storage.detector_model import SHIPPED, read_any_model


def giving(name, values, **options):
    graph = Graph(nets.UNIT, **options)
    return graph.output(name, graph.op("Identity", values))


def cut(path):
    path.write_bytes(nets.yolov8().write(path).read_bytes()[:900])


def huge(path):
    path.touch()
    os.truncate(path, 3 * 10**9)


def without_weights(path):
    nets.yolov8().write(path, external=True).with_suffix(".onnx_data").unlink()


def with_text(path):
    graph = nets.yolov8()
    graph.input("input_ids", [1, 16], np.int64)
    graph.write(path)


def beside(name, text):
    return lambda path: nets.detr().write(path).with_name(name).write_text(text)


REFUSED = {
    "No such file": lambda path: None,
    "not a plain file": os.mkfifo,
    "is not an ONNX file": lambda path: path.write_bytes(pickle.dumps({"weights": 1})),
    "damaged": cut,
    "too large: 3.0 GB": huge,
    "weights is not beside it": without_weights,
    "holds no ONNX file": lambda path: path.mkdir(),
    "input_ids .* not one image": with_text,
    r"\[1, 1000\], are of no known layout": giving("logits", np.zeros((1, 1000))).write,
    r"\[1, 84, 2100\], are of no known": giving("raw", np.full((1, 84, 2100), -4.5)).write,
    r"\[1, 197, 768\], are of no known": giving("tokens", np.zeros((1, 197, 768))).write,
    "9000.* too large": nets.yolov8(size=(9000, 9000)).write,
    "task is obb": lambda path: nets.yolov8().write(path, task="obb"),
    "scores 80 classes, but names 2": lambda path: nets.yolov8().write(path, names=["a", "b"]),
    "class names are damaged": lambda path: nets.yolov8().write(path, names="exit()"),
    "config.json is damaged": beside("config.json", "{"),
    "unusable size": beside("preprocessor_config.json", '{"do_normalize": 1, "image_std": 0}'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_wrong_file_is_refused_in_one_line(cause, tmp_path, capfd):
    REFUSED[cause](path := tmp_path / "net.onnx")
    with pytest.raises(FileError, match=f"^cannot .*net.onnx: .*{cause}.*; expected .*YOLOX.*`$"):
        read_any_model(str(path))
    assert capfd.readouterr() == ("", "")


def test_a_checkpoint_is_not_opened(tmp_path):
    (tmp_path / "best.pt").write_bytes(pickle.dumps({}))
    for name in (tmp_path / "best.pt", tmp_path):
        with pytest.raises(FileError, match="a pickle is never loaded"):
            read_any_model(str(name))


def test_a_mistyped_path_is_not_taken_for_a_name_on_the_hub():
    with pytest.raises(FileError, match=r"cannot read the model models/yolo\.onnx: No such file"):
        read_any_model("models/yolo.onnx")


def test_a_trained_model_is_read_by_its_path():
    assert read_any_model(str(SHIPPED)).labels == ("sign", "pad")


def test_the_error_names_the_extra_that_exports(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "model.safetensors").touch()
    write_json(tmp_path / "config.json")
    with pytest.raises(FileError, match=r"no ONNX file.*pip install '\.\[export\]'"):
        read_any_model(str(tmp_path))


def test_an_export_is_kept_until_the_weights_change_and_a_failed_one_is_not(tmp_path, monkeypatch):
    (tmp_path / "exporter.py").write_text(
        "import pathlib, sys\n"
        "folder, path = map(pathlib.Path, sys.argv[1:])\n"
        "assert {one.name for one in folder.iterdir()} == {'config.json', 'model.safetensors'}\n"
        "path.write_bytes((folder / 'model.safetensors').read_bytes() or sys.exit('no weights'))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for name, value in {"_EXPORTER": "exporter", "_EXPORTER_NEEDS": ()}.items():
        monkeypatch.setattr(detector_sources, name, value)
    monkeypatch.setattr(detector_sources, "CACHE", str(cache := tmp_path / "cache"))
    (folder := tmp_path / "tuned").mkdir()
    write_json(folder / "config.json")
    for name in ("model.safetensors", "modeling.py", "pytorch_model.bin"):
        (folder / name).touch()
    with pytest.raises(FileError, match=r"export to ONNX failed \(no weights\)"):
        read_any_model(str(folder))
    assert not cache.exists()
    for make, layout in ((nets.detr, "DETR"), (nets.sigmoid_detr, "RT-DETR")):
        graph = make().write(tmp_path / "graph.onnx")
        graph.replace(folder / "model.safetensors")
        assert read_any_model(str(folder)).layout.name == layout
    monkeypatch.setattr(detector_sources, "_EXPORTER", "none")
    assert read_any_model(str(folder)).layout.name == "RT-DETR"


class Hub(BaseHTTPRequestHandler):
    """Serves the folders of `server.root` as repositories."""

    def do_GET(self):
        path = self.path.partition("?")[0].removeprefix("/api/models")
        name, _, file = path[1:].partition("/resolve/main/")
        folder = self.server.root / name
        files = [{"rfilename": str(one.relative_to(folder))} for one in folder.rglob("*.*")]
        about = json.dumps({"id": name, "siblings": files}).encode()
        body = (folder / file).read_bytes() if file else about
        self.send_response(200 if files else 404)
        headers = {"ETag": f'"{len(body)}"', "X-Repo-Commit": "1" * 40, "Content-Length": len(body)}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET  # noqa: N815


LOAD = """
import sys
from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.detector_model import read_any_model
for name in sys.argv[1:]:
    try:
        print(read_any_model(name).description)
    except FileError as error:
        print(error)
"""


def test_a_hubs_model_is_fetched_once_and_then_needs_no_network(tmp_path):
    def load(*names):
        command = [sys.executable, "-c", LOAD, *names]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        return done.stdout.splitlines(), done.stderr

    folder = tmp_path / "hub" / detector_sources.RECOMMENDED
    nets.sigmoid_detr(classes=2, dog=1).write(folder / "onnx/model.onnx")
    (folder / "onnx/model_int8.onnx").write_text("not wanted")
    write_json(folder / "config.json", model_type="d_fine", id2label={0: "cat", 1: "dog"})
    nets.yolov8().write(tmp_path / "hub/some/yolos/a.onnx")
    nets.yolov5().write(tmp_path / "hub/some/yolos/b.onnx", external=True)
    (tmp_path / "hub/some/pickle").mkdir()
    (tmp_path / "hub/some/pickle/pytorch_model.bin").write_text("not wanted")

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root = tmp_path / "hub"
        env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "XDG_"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        env |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HOME": str(home := tmp_path / "home")}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found, log = load(
            "coco", "some/yolos:b.onnx", "some/yolos:c.onnx", "some/pickle", "no/such"
        )
        server.shutdown()
    assert "is RT-DETR, 320x320, stretched; 2 classes, named by the model" in found[0]
    assert "b.onnx is YOLOv5" in found[1]
    assert "no ONNX file c.onnx" in found[2]
    assert "a pickle is never loaded" in found[3]
    assert "(HTTP 404). Check the name" in found[4]
    assert log.count("fetching") == 2
    assert not [*home.rglob("*int8*"), *home.rglob("*.bin")]

    env["HF_HUB_OFFLINE"] = "1"
    again, log = load("coco", "some/yolos:b.onnx", "some/other")
    assert (again[:2], log) == (found[:2], "")
    assert f"Without a network, start it once on a machine that has one and copy {home}" in again[2]
