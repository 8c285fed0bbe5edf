"""Real exports, which need PyTorch, Transformers and DETR's weights: `make test-train`."""

import pytest
import torch
import transformers
from skimage import data
from support.onnx_detectors import write_json

from tracking_nodes.core.errors import FileError
from tracking_nodes.storage import detector_sources
from tracking_nodes.storage.detector_model import read_any_model

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(detector_sources, "CACHE", str(tmp_path / "cache"))


def test_detr_is_exported_once_and_sees_what_the_photographs_show(capfd):
    for exports in (1, 0):
        model = read_any_model("facebook/detr-resnet-50")
        assert capfd.readouterr().err.count("exporting") == exports
    assert (model.layout.name, model.size) == ("DETR", None)
    assert model.detect(data.chelsea()[..., ::-1])[0].label == "cat"
    (person,) = model.detect(data.astronaut()[..., ::-1], resolution=416, wanted=["person"])
    assert person.box == pytest.approx((10, 15, 355, 495), abs=25)


@pytest.mark.parametrize(
    ("family", "layout"), [("rt_detr", "RT-DETR"), ("d_fine", "RT-DETR"), ("yolos", "DETR")]
)
def test_other_families_are_exported_at_their_size(family, layout, tmp_path):
    torch.manual_seed(0)
    options = SMALL if family == "yolos" else {"freeze_backbone_batch_norms": False}
    config = transformers.AutoConfig.for_model(family, id2label={0: "cat", 1: "dog"}, **options)
    network = transformers.AutoModelForObjectDetection.from_config(config).eval()
    # Without statistics for its batch norms, all queries tie, and any choice of them is right.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    network(torch.randn(1, 3, 192, 256))
    network.save_pretrained(tmp_path)
    write_json(tmp_path / "preprocessor_config.json", size={"width": 256, "height": 192})
    model = read_any_model(str(tmp_path))
    assert (model.layout.name, model.size, model.labels) == (layout, (256, 192), ("cat", "dog"))


def test_a_network_without_a_detection_head_is_refused(tmp_path):
    transformers.YolosModel(transformers.YolosConfig(**SMALL)).save_pretrained(tmp_path)
    with pytest.raises(FileError, match="no trained object detector"):
        read_any_model(str(tmp_path))


def test_a_models_own_code_is_not_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "model.safetensors").touch()
    code = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Model"}
    write_json(tmp_path / "config.json", model_type="own", auto_map=code)
    with pytest.raises(FileError, match=r"export to ONNX failed .*custom code"):
        read_any_model(str(tmp_path))
    assert not (tmp_path / "ran").exists()
