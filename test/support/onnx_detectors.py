"""Small ONNX graphs with the inputs and outputs of each family of detectors.

Each finds the box of the pure red pixels in its input and calls it a dog. It sees red only under
its family's channel order and normalisation, so wrong preprocessing loses or moves the box.
"""

import json
import math
from itertools import count

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

DOG, SCORE = 16, 0.9
UNIT, BGR_BYTES = (1, 0, 0), (0, 0, 255)
IMAGENET = ((1 - 0.485) / 0.229, -0.456 / 0.224, -0.406 / 0.225)
RED_BOX = (200, 120, 160, 200)


def picture(box=RED_BOX, size=(800, 450)):
    pixels = np.full((size[1], size[0], 3), 60, np.uint8)
    x, y, w, h = box
    pixels[y : y + h, x : x + w] = 0, 0, 255
    return pixels


class Graph:
    def __init__(self, red, size=(320, 320), dtype=np.float32, channels_last=False, batch=1):
        self._nodes, self._constants, self._inputs, self._outputs = [], [], [], []
        self._numbers, self._dtype = count(), np.float16 if dtype == np.float16 else np.float32
        sides = size[::-1] if size else ("height", "width")
        shape = [batch, *sides, 3] if channels_last else [batch, 3, *sides]
        image = self.input("images", shape, dtype)
        if channels_last:
            image = self.op("Transpose", image, perm=[0, 3, 1, 2])
        image = self.op("Gather", image, np.int64(0))
        error = self.op("Abs", self.op("Sub", image, np.reshape(red, (3, 1, 1)) * 1.0))
        near = self.op(
            "Less", self.op("ReduceMax", error, axes=[0], keepdims=0), 0.05 * np.ptp(red)
        )
        mask = self.floats(near)
        (left, right), (top, bottom) = self._extent(mask, 0), self._extent(mask, 1)
        self.corners = self.join(left, top, right, bottom)
        to_centre = [[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]]
        self.centre = self.op("MatMul", self.corners, to_centre)
        self.sides = self.floats(self.op("Gather", self.op("Shape", mask), np.array([1, 0, 1, 0])))
        self.seen = self.op("ReduceMax", mask, keepdims=0)
        self.score = self.op("Mul", self.seen, [SCORE])

    def input(self, name, shape, dtype):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return self.floats(name)

    def op(self, kind, *inputs, **attributes):
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [self._name()], **attributes))
        return self._nodes[-1].output[0]

    def floats(self, name):
        return self.op("Cast", name, to=TensorProto.FLOAT)

    def join(self, *parts):
        return self.op("Concat", *parts, axis=0)

    def scores(self, classes, dog=DOG):
        return self.op("Mul", self.score, np.eye(classes)[dog])

    def table(self, row, rows, places=(1,), others=0.0):
        """[1, rows, columns], with `row` at `places`."""
        chosen = np.isin(np.arange(rows), places).reshape(1, -1, 1)
        return self.op("Where", chosen, row, np.float32(others))

    def output(self, name, value, dtype=None):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype or self._dtype))
        self._nodes.append(helper.make_node("Cast", [value], [name], to=kind))
        self._outputs.append(helper.make_tensor_value_info(name, kind, None))
        return self

    def write(self, path, external=False, **metadata):
        graph = helper.make_graph(self._nodes, "test", self._inputs, self._outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
        path.parent.mkdir(parents=True, exist_ok=True)
        save(model, path, save_as_external_data=external, location=f"{path.name}_data")
        return path

    def _extent(self, mask, axis):
        line = self.op("ReduceMax", mask, axes=[axis], keepdims=0)
        first, last = (self.floats(self.op("ArgMax", line, select_last_index=i)) for i in (0, 1))
        return first, self.op("Add", last, 1.0)

    def _constant(self, value):
        exact = isinstance(value, np.ndarray | np.integer) and value.dtype.kind in "ib"
        array = np.asarray(value, None if exact else np.float32)
        self._constants.append(numpy_helper.from_array(array, self._name()))
        return self._constants[-1].name

    def _name(self):
        return f"n{next(self._numbers)}"


CELLS = 40 * 40 + 20 * 20 + 10 * 10
"""Of the three maps of a 320 x 320 input."""


def yolov5(classes=80, dog=DOG, rows=3 * CELLS, **options):
    g = Graph(UNIT, **options)
    row = g.join(g.centre, [0.95], g.op("Div", g.scores(classes, dog), 0.95))
    return g.output("output0", g.table(row, rows, (1, 2, 9)))


def yolov6():
    g = Graph(UNIT)
    row = g.join(g.centre, [1], g.scores(80))
    return g.output("outputs", g.table(row, CELLS, (1, 2), np.eye(85)[4]))


def yolov8(classes=80, dog=DOG, extra=0, red=UNIT, **options):
    g = Graph(red, **options)
    row = g.join(g.centre, g.scores(classes, dog), np.full(extra, 7.0))
    return g.output("output0", g.op("Transpose", g.table(row, CELLS, (1, 2, 9)), perm=[0, 2, 1]))


def yolov10(**options):
    g = Graph(UNIT, **options)
    return g.output("output0", g.table(g.op("Mul", g.join(g.corners, g.score, [DOG]), g.seen), 300))


def yolov7_with_nms():
    g = Graph(UNIT)
    rows = g.op("Unsqueeze", g.join([0], g.corners, [DOG], g.score), np.array([0]))
    seen = g.op("Cast", g.op("Unsqueeze", g.seen, np.array([0])), to=TensorProto.BOOL)
    return g.output("output", g.op("Compress", rows, seen, axis=0))


def yolox(decoded=False):
    """On a 320 x 256 input. The box comes from column 7 and row 5 of the map of stride 16."""
    g, cells, place = Graph(BGR_BYTES, (320, 256)), 1280 + 320 + 80, 1280 + 5 * 20 + 7
    if decoded:
        row = g.join(g.centre, [1], g.scores(80))
        return g.output("output", g.table(row, cells, [place], [99] * 4 + [0] * 81))
    strides = g.op("Div", g.centre, 16.0)
    offsets = g.op("Sub", g.op("Gather", strides, np.array([0, 1])), [7, 5])
    logs = g.op("Log", g.op("Gather", strides, np.array([2, 3])))
    return g.output("output", g.table(g.join(offsets, logs, [1], g.scores(80)), cells, [place]))


def detr(classes=91, dog=18, mask=False, red=IMAGENET, **options):
    g = Graph(red, **options)
    if mask:
        g.input("pixel_mask", ["batch", 64, 64], np.int64)
    nothing = 30 * np.eye(classes + 1)[-1] - 20
    odds = g.op("Mul", g.seen, (30 + math.log(SCORE / (1 - SCORE))) * np.eye(classes + 1)[dog])
    g.output("logits", g.table(g.op("Add", odds, nothing), 100, others=nothing))
    return g.output("pred_boxes", g.table(g.op("Div", g.centre, g.sides), 100))


def sigmoid_detr(red=UNIT, classes=80, dog=DOG, names=("logits", "pred_boxes"), **options):
    g = Graph(red, **options)
    odds = g.op("Mul", g.seen, (9 + math.log(SCORE / (1 - SCORE))) * np.eye(classes)[dog])
    g.output(names[0], g.table(g.op("Sub", odds, 9.0), 300, others=-9))
    return g.output(names[1], g.table(g.op("Div", g.centre, g.sides), 300))


def lists(rt_detr, size=(320, 256)):
    g = Graph(UNIT, size)
    corners = g.corners
    if rt_detr:
        given = g.op("Squeeze", g.input("orig_target_sizes", ["N", 2], np.int64), np.array([0]))
        corners = g.op("Mul", g.op("Div", corners, g.sides), g.join(given, given))
    g.output("labels", g.op("Identity", np.full((1, 300), float(DOG))), np.int64)
    g.output("boxes", g.table(corners, 300))
    return g.output("scores", g.op("Squeeze", g.table(g.score, 300), np.array([2])))


def paddle_rt_detr():
    g = Graph(UNIT, (320, 256))
    shape, factor = (g.input(name, [1, 2], np.float32) for name in ("im_shape", "scale_factor"))
    original = g.op("Squeeze", g.op("Div", shape, factor), np.array([0]))
    sides = g.op("Gather", original, np.array([1, 0, 1, 0]))
    row = g.join([DOG], g.score, g.op("Mul", g.op("Div", g.corners, g.sides), sides))
    return g.output("boxes", g.op("Squeeze", g.table(row, 300), np.array([0])))


def ultralytics_rt_detr(selected):
    g = Graph(UNIT)
    rest = (g.score, [DOG]) if selected else (g.scores(80),)
    return g.output("output0", g.table(g.join(g.op("Div", g.centre, g.sides), *rest), 300))


def write_json(path, **content):
    path.write_text(json.dumps(content))
