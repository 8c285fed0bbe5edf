"""Real training, which needs PyTorch and the backbone's weights: `make test-train`."""

import re

import cv2
import numpy as np
import pytest
import torch
from support.detector import box_at, frame_with

from tracking_nodes.core.detection.heads import ALL
from tracking_nodes.core.detection.model import DetectorImage
from tracking_nodes.core.detection.network import Network
from tracking_nodes.storage.detector_model import read_model
from tracking_nodes.storage.target_pictures import pad
from tracking_nodes.training.export import to_onnx
from tracking_nodes.training.network import Ssd, load_backbone


@torch.no_grad()
def test_the_network_starts_as_the_backbone_and_its_export_agrees():
    pixels = DetectorImage(frame_with(sign=box_at(1))).pixels
    image = torch.from_numpy(pixels).permute(2, 0, 1)[None].float()
    backbone = load_backbone(None)
    mean, deviation = (torch.tensor(backbone.pretrained_cfg[key]) for key in ("mean", "std"))
    plain = (image.flip(1) / 255 - mean[:, None, None]) / deviation[:, None, None]
    expected = backbone.blocks[:2](backbone.bn1(backbone.conv_stem(plain)))
    ssd = Ssd(backbone, 2, image).eval()
    inner = np.s_[..., 3:-3, 3:-3]
    assert torch.allclose(ssd.stages[0](image)[inner], expected[inner], atol=0.01)

    for head, cells in enumerate(Network(to_onnx(ssd, {})).run(pixels, ALL)):
        assert cells == pytest.approx(ssd(image, ALL)[head].numpy(), abs=1e-4)


def test_a_short_training_on_one_picture_finds_it(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "my pad.png"), pad())
    status, output, _ = cli("train", "my pad.png", "--size", "0.4", "--steps", "400")
    assert status == 0
    assert "Step 200 of 400" in output
    assert float(re.search(r"drawn scenes +(\S+)", output)[1]) > 0.5
    model = read_model(tmp_path / "my pad.onnx")
    assert model.targets == (("my pad", 0.4, 0.4),)
    assert [model.selector.heads(value) for value in (1.2, -1.2)] == [{0}, {2}]
    (found,) = DetectorImage(frame_with(pad=box_at(1.5))).search(model.network, ALL, 0.5)
    assert found.box == pytest.approx(box_at(1.5), abs=20)


def test_wrong_weights_get_one_line(cli, tmp_path):
    (tmp_path / "weights.safetensors").write_text("none")
    status, _, errors = cli("train", "sim:pad", "--backbone", "weights.safetensors")
    assert (status, errors.count("\n")) == (1, 1)
    assert "does not hold the weights" in errors
