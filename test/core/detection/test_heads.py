import json
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.detector import box_at, frame_with, shipped

from tracking_nodes.core.detection.heads import ALL, HEADS, decode, iou
from tracking_nodes.core.detection.model import DetectorImage
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.detection.selector import Selector
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.storage.detector_model import SHIPPED


def maps_with(*cells):
    maps = [np.full((1, 6, 12, 12), -9, np.float32) for _ in HEADS]
    for head, label, row, column, logit, (x, y, w, h) in cells:
        stride, side = HEADS[head][:2]
        offsets = x + w / 2 - column * stride - 0.5, y + h / 2 - row * stride - 0.5
        maps[head][0, label, row, column] = logit
        maps[head][0, 2:, row, column] = *np.divide(offsets, side), *np.log((w / side, h / side))
    return maps


def test_cells_of_one_thing_become_one_box_and_its_parts_are_suppressed():
    whole, shifted, part = (20, 20, 40, 30), (22, 20, 40, 30), (25, 25, 12, 12)
    cells = (0, 0, 4, 5, 3, whole), (1, 0, 2, 2, 2.999, shifted), (0, 0, 3, 3, 2, part)
    (found,) = decode(maps_with(*cells), 0.5)
    assert found.box == pytest.approx((21, 20, 40, 30), abs=0.01)
    assert (found.score, found.heads) == (pytest.approx(1 / (1 + math.exp(-3))), (0, 1))


def test_one_thing_has_one_label_but_another_may_lie_inside_it():
    large, small = (0, 0, 90, 90), (30, 30, 20, 20)
    cells = (1, 0, 2, 2, 4, large), (1, 1, 3, 3, 1, large), (0, 1, 5, 5, 2, small)
    found = decode(maps_with(*cells), 0.5)
    assert [(one.label, round(one.box.w)) for one in found] == [(0, 90), (1, 20)]
    assert len(decode(maps_with(*cells), 0.95)) == 1


def test_two_heads_are_selected_only_where_their_probabilities_are_close():
    selector = Selector(np.array([[1.0], [0]]), np.array([[3.0, -3, 0], [0, 0, -9]]))
    assert [selector.heads(value) for value in (-0.2, 0.03, 0.2)] == [{1}, {0, 1}, {0}]


def test_stages_and_heads_that_are_not_selected_are_not_computed(tmp_path):
    network, pixels = Network(SHIPPED.read_bytes()), DetectorImage(frame_with()).pixels
    import onnxruntime

    def convolutions(heads):
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
        network.session = onnxruntime.InferenceSession(SHIPPED, options, ["CPUExecutionProvider"])
        maps = network.run(pixels, heads)
        assert {head for head in ALL if maps[head].size} == heads
        events = json.loads(Path(network.session.end_profiling()).read_text())
        return sum("Conv" in one.get("args", {}).get("op_name", "") for one in events)

    # The first stage has nine, and each later stage and each head six.
    assert [convolutions(heads) for heads in ({0}, {1}, {2}, ALL)] == [15, 21, 27, 39]


@pytest.mark.parametrize("size", [(640, 480), (1921, 1081), (200, 150)])
@pytest.mark.parametrize("kind", ["colour", "grey", "deep"])
def test_boxes_are_in_the_pixels_of_any_image(size, kind):
    box = box_at(1.5, 400, 200)
    pixels = cv2.resize(frame_with(pad=box), size, interpolation=cv2.INTER_AREA)
    pixels = pixels if kind == "colour" else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    pixels = pixels.astype(np.uint16) * 16 if kind == "deep" else pixels
    (found,) = DetectorImage(pixels).search(shipped().network, ALL, 0.5)
    assert found.label == 1
    assert iou(Box(*np.divide(found.box, size * 2) * ((640, 480) * 2)), box) > 0.7


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000, 3), (3000, 2)])
def test_degenerate_images_show_nothing(shape):
    assert DetectorImage(np.zeros(shape, np.uint8)).search(shipped().network, ALL, 0.5) == []


def test_a_box_is_cut_to_the_image():
    pixels = frame_with(pad=box_at(1.2, 80))[:, 40:]
    (found,) = DetectorImage(pixels).search(shipped().network, ALL, 0.5)
    assert found.box.x == 0
    assert found.box == pytest.approx((0, 170, 110, 140), abs=12)
