"""Tells a detector's family from what its graph gives for a test image."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection import decoding
from tracking_nodes.core.detection.class_names import COCO, COCO_BY_ID
from tracking_nodes.core.detection.decoding import Candidates, best_classes, strides_for
from tracking_nodes.core.detection.model_config import ModelConfig
from tracking_nodes.core.detection.preprocessing import (
    BYTES,
    IMAGENET,
    UNIT,
    Fit,
    Preprocessing,
    Size,
)
from tracking_nodes.core.detection.pretrained_network import Outputs
from tracking_nodes.core.errors import DataError

_YOLO = Preprocessing(Fit.LETTERBOX, UNIT)
_YOLOX = Preprocessing(Fit.CORNER, BYTES, rgb=False)
_DETR = Preprocessing(Fit.STRETCH, IMAGENET)
_RT_DETR = Preprocessing(Fit.STRETCH, UNIT)

_YOLO_SCORE = 0.25
"""The default of Ultralytics' own predictor."""
_SIGMOID_SCORE = 0.4
"""Queries that repeat an object are not suppressed, and mostly score under this."""
_SOFTMAX_SCORE = 0.85
"""A softmax is overconfident. Below this, DETR adds false people and hardly a true one."""
_LARGEST_SHARE = 2.0
"""Coordinates that all lie under this are shares of the image, and not pixels."""
_SOFTMAX_FAMILIES = ("detr", "yolos", "table-transformer")
"""Transformers' model types whose last class is "no object". The others score each class alone."""
_UNNORMALISED_FAMILIES = ("rt_detr", "d_fine", "deim")
_ANCHORS = 3
"""On each cell of YOLOv5 and YOLOv7."""
_BOX_TASKS = ("detect", "segment", "pose")
"""Ultralytics' tasks with upright boxes. Masks and keypoints follow the scores, and are dropped."""


class Layout(NamedTuple):
    name: str
    preprocessing: Preprocessing
    decode: Callable[[Outputs, Size], Candidates]
    classes: int
    """0 if the graph picks the class itself, so that its shape does not tell how many exist."""
    min_score: float
    needs_nms: bool = False
    square: bool = False
    """Whether it is trained on one square size, and fails at others."""


class Probe(NamedTuple):
    outputs: Outputs
    size: Size
    side_inputs: Collection[str]
    config: ModelConfig

    def named(self, dimensions: int, *names: str) -> str:
        """The first of `names` that is an output with so many dimensions, or nothing."""
        found = (name for name in names if name in self.outputs)
        return next((name for name in found if self.outputs[name].ndim == dimensions), "")


def recognise(probe: Probe) -> Layout:
    """Raises DataError if the outputs are those of no known detector."""
    if probe.config.task not in _BOX_TASKS:
        raise DataError(f"its task is {probe.config.task}, which gives no upright boxes")
    for family in (_queries, _lists, _flat_rows, _one_tensor):
        if probe.outputs and (layout := family(probe)) and _plausible(layout, probe):
            return layout
    shapes = [f"{name} {list(one.shape)}" for name, one in probe.outputs.items()]
    raise DataError(f"its outputs, {', '.join(shapes[:4]) or 'no numbers'}, are of no known layout")


def _plausible(layout: Layout, probe: Probe) -> bool:
    try:
        corners, scores, classes = layout.decode(probe.outputs, probe.size)
    except (ValueError, IndexError):
        return False
    fits = corners.shape == (len(scores), 4) and scores.shape == classes.shape == (len(corners),)
    # Lists of a fixed length are padded with scores of 0 or -1.
    in_range = ((scores >= 0) & (scores <= 1.001)) | (scores == -1)
    return fits and bool(in_range.all()) and _whole(classes)


def _queries(probe: Probe) -> Layout | None:
    """DETR and its descendants: logits and a box, as shares of the image, for each query."""
    logits = probe.named(3, "logits", "pred_logits", "labels")
    boxes = probe.named(3, "pred_boxes", "boxes", "dets")
    if not (logits and boxes and probe.outputs[logits].size):
        return None
    rf_detr = boxes == "dets"
    softmax = not rf_detr and _has_no_object_class(probe.outputs[logits][0], probe.config)
    classes = probe.outputs[logits].shape[2] - softmax
    # RF-DETR has a spare column after the classes that it was trained on.
    classes -= not softmax and classes == probe.config.classes + 1 > 1

    def decode(outputs: Outputs, size: Size) -> Candidates:
        scores = (decoding.softmax if softmax else decoding.sigmoid)(outputs[logits][0])
        return best_classes(outputs[boxes][0] * (size * 2), scores[:, :classes])

    if softmax:
        return Layout("DETR", _DETR, decode, classes, _SOFTMAX_SCORE)
    if family := probe.config.family:
        real_time = family.startswith(_UNNORMALISED_FAMILIES)
    else:
        real_time = not rf_detr and classes != len(COCO_BY_ID)
    if real_time:
        return Layout("RT-DETR", _RT_DETR, decode, classes, _SIGMOID_SCORE, square=True)
    return Layout("DETR with sigmoid scores", _DETR, decode, classes, _SIGMOID_SCORE)


def _has_no_object_class(logits: Array, config: ModelConfig) -> bool:
    if config.family:
        return config.family in _SOFTMAX_FAMILIES
    if config.classes:
        return logits.shape[1] == config.classes + 1
    # The test image is empty, so that class wins nearly every query.
    wins = (logits.argmax(1) == logits.shape[1] - 1) & (logits[:, -1] > 0)
    return logits.shape[1] == len(COCO_BY_ID) + 1 or bool(wins.mean() > 0.5)


def _lists(probe: Probe) -> Layout | None:
    """Corners, scores and classes apart: RT-DETR and D-FINE, and YOLOv6 with NMS."""
    boxes = probe.named(3, "boxes", "det_boxes")
    scores = probe.named(2, "scores", "det_scores")
    classes = probe.named(2, "labels", "det_classes", "classes")
    if not (boxes and scores and classes):
        return None

    def decode(outputs: Outputs, size: Size) -> Candidates:
        return Candidates(outputs[boxes][0], outputs[scores][0], outputs[classes][0])

    if "orig_target_sizes" in probe.side_inputs:
        return Layout("RT-DETR, end to end", _RT_DETR, decode, 0, _SIGMOID_SCORE, square=True)
    return Layout("YOLO, end to end", _YOLO, decode, 0, _YOLO_SCORE)


def _flat_rows(probe: Probe) -> Layout | None:
    """A row for each box of the whole batch: YOLOv7 with NMS, and Paddle's RT-DETR."""
    name, tensor = next(iter(probe.outputs.items()))

    def yolov7(outputs: Outputs, size: Size) -> Candidates:
        rows = outputs[name][outputs[name][:, 0] == 0]
        return Candidates(rows[:, 1:5], rows[:, 6], rows[:, 5])

    def paddle(outputs: Outputs, size: Size) -> Candidates:
        return Candidates(outputs[name][:, 2:], outputs[name][:, 1], outputs[name][:, 0])

    if tensor.shape[1:] == (6,) and "im_shape" in probe.side_inputs:
        return Layout("RT-DETR for Paddle", _RT_DETR, paddle, 0, _SIGMOID_SCORE, square=True)
    if tensor.shape[1:] == (7,) and _whole(tensor[:, 0]):
        return Layout("YOLOv7, end to end", _YOLO, yolov7, 0, _YOLO_SCORE)
    return None


def _one_tensor(probe: Probe) -> Layout | None:
    """Boxes and scores side by side. The number of boxes tells a YOLO's maps from queries."""
    name = probe.named(3, *probe.outputs)
    if not name or not len(probe.outputs[name]):
        return None
    tensor, config = probe.outputs[name][0], probe.config
    rows, columns = tensor.shape
    likely = config.classes or len(COCO)
    extra = config.task != "detect"
    listed = (columns == 6 or (extra and columns > 6)) and _whole(tensor[:, 5])
    if rows > 4 and (strides_for(columns, probe.size) or (rows == 4 + likely and not listed)):
        return _yolov8(name, tensor.T, config, transposed=True)
    per_cell = bool(strides_for(rows, probe.size))
    per_anchor = rows % _ANCHORS == 0 and bool(strides_for(rows // _ANCHORS, probe.size))
    if listed and not (per_cell or per_anchor):
        return _selected(name, tensor, config)
    if columns < 5 or not rows:
        return None
    if columns == 4 + likely and not per_anchor:
        return _yolov8(name, tensor, config, transposed=False)
    if columns > 5 and (per_cell or per_anchor or columns == 5 + likely):
        return _with_objectness(name, tensor, probe, per_cell)
    return _yolov8(name, tensor, config, transposed=False) if _is_rt_detr(config) else None


def _yolov8(name: str, rows: Array, config: ModelConfig, transposed: bool) -> Layout:
    """A centre, a size and class scores. Ultralytics' earlier RT-DETR exports have them too."""
    classes = _class_columns(rows.shape[1] - 4, config)
    shares = _in_shares(rows)

    def decode(outputs: Outputs, size: Size) -> Candidates:
        rows = outputs[name][0].T if transposed else outputs[name][0]
        return best_classes(rows[:, :4] * (size * 2 if shares else 1), rows[:, 4 : 4 + classes])

    if shares and not transposed:
        return Layout("RT-DETR", _RT_DETR, decode, classes, _SIGMOID_SCORE, square=True)
    return Layout("YOLOv8", _YOLO, decode, classes, _YOLO_SCORE, needs_nms=True)


def _selected(name: str, rows: Array, config: ModelConfig) -> Layout:
    """A box, a score and a class: YOLOv10, YOLO26, exports with NMS, and Ultralytics' RT-DETR."""
    rt_detr = _is_rt_detr(config) or _in_shares(rows)

    def decode(outputs: Outputs, size: Size) -> Candidates:
        rows = outputs[name][0]
        corners = decoding.from_centres(rows[:, :4] * (size * 2)) if rt_detr else rows[:, :4]
        return Candidates(corners, rows[:, 4], rows[:, 5])

    if rt_detr:
        return Layout("RT-DETR, end to end", _RT_DETR, decode, 0, _SIGMOID_SCORE, square=True)
    return Layout("YOLO, end to end", _YOLO, decode, 0, _YOLO_SCORE)


def _with_objectness(name: str, rows: Array, probe: Probe, per_cell: bool) -> Layout:
    """YOLOv5 to v7, and YOLOX, which has one box a cell. So has YOLOv6, with an objectness of 1."""
    classes = _class_columns(rows.shape[1] - 5, probe.config)
    yolox = per_cell and not (rows[:, 4] == 1).all()
    on_grid = yolox and np.median(abs(rows[:, :2])) < _LARGEST_SHARE

    def decode(outputs: Outputs, size: Size) -> Candidates:
        rows = outputs[name][0]
        centres = decoding.from_grid(rows, size) if on_grid else rows[:, :4]
        return decoding.with_objectness(centres, rows, classes)

    family, preprocessing = ("YOLOX", _YOLOX) if yolox else ("YOLOv5", _YOLO)
    return Layout(family, preprocessing, decode, classes, _YOLO_SCORE, needs_nms=True)


def _class_columns(columns: int, config: ModelConfig) -> int:
    return columns if config.task == "detect" else min(columns, config.classes or len(COCO))


def _is_rt_detr(config: ModelConfig) -> bool:
    return "rtdetr" in config.family.replace("-", "")


def _in_shares(rows: Array) -> bool:
    return bool(0 < abs(rows[:, :4]).max(initial=0) < _LARGEST_SHARE)


def _whole(values: Array) -> bool:
    return bool((values == values.round()).all())
