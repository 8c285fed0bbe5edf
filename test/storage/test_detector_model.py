import os
import subprocess
import sys

import pytest
from support.detector import shipped

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage.detector_model import SHIPPED, read_model, write_model

GOOD = SHIPPED.read_bytes()
MARK = b"tracking_nodes_detector\x12\x01"
SPOILT = {
    "empty": (b"", "is not an ONNX file"),
    "text": (b"version https://git-lfs.github.com/spec/v1\n", "is not an ONNX file"),
    "cut": (GOOD[: len(GOOD) // 2], "damaged"),
    "foreign": (GOOD.replace(MARK, MARK.upper()), "not this detector's"),
    "newer": (GOOD.replace(MARK + b"1", MARK + b"2"), "version 2"),
    "sizeless": (GOOD.replace(b'"width"', b'"wodth"'), "metadata is damaged"),
    "selectorless": (GOOD.replace(b'"hidden"', b'"hodden"'), "metadata is damaged"),
    "one label": (GOOD.replace(b'}, {"label"', b',   "label"'), "does not fit"),
    "renamed": (GOOD.replace(b"run_head_1", b"run_hood_1"), "does not run"),
}


def test_the_shipped_model_opens_and_is_small():
    assert shipped().targets == (("sign", 0.4, 0.4), ("pad", 0.4, 0.4))
    assert len(GOOD) < 5e6


@pytest.mark.parametrize("name", SPOILT)
def test_a_wrong_file_is_refused_in_one_line(name, tmp_path, capfd):
    content, cause = SPOILT[name]
    write_model(path := tmp_path / "my model.onnx", content)
    with pytest.raises(FileError, match=f"my model.onnx: .*{cause}.*tracking-nodes train"):
        read_model(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "cause"), [("none.onnx", "No such file"), ("", "a directory")])
def test_a_missing_file_is_named(name, cause, tmp_path):
    with pytest.raises(FileError, match=cause):
        read_model(tmp_path / name)


def test_the_runtime_is_imported_late_and_with_its_telemetry_off():
    script = """
import os, sys
from tracking_nodes.storage.detector_model import SHIPPED, read_model
assert "onnxruntime" not in sys.modules
def check(event, arguments):
    assert event != "import" or arguments[0] != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"]
sys.addaudithook(check)
read_model(SHIPPED)
"""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    subprocess.run([sys.executable, "-c", script], env=plain, check=True)
