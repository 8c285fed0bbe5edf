"""Runs MediaPipe's palm detector and hand landmark model, as TFLite or ONNX files."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision.onnx_session import open_session

_ANCHORS = ((8, 2), (16, 6))
"""The palm detector's strides in pixels, each with its anchors to a cell."""
_PALM_VALUES = 18
"""A box, and seven points of which the first is the wrist and the third the middle knuckle."""
_HAND_IN_PALMS, _TOWARDS_FINGERS = 2.6, 0.5
"""The region that the landmark model expects round a palm's box, and its shift, in that box."""
_MARGIN = 2.0
"""The same region, in sides of the box round the palm's and the lower joints' landmarks."""
_STEADY_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


class Region(NamedTuple):
    """A turned square of the picture. Places are complex numbers: x + iy in pixels."""

    centre: complex
    side: complex
    """From its left edge to its right."""

    @classmethod
    def round_landmarks(cls, landmarks: Array) -> "Region":
        points = landmarks[_STEADY_JOINTS, :2] @ (1, 1j)
        right = 1j * np.exp(1j * np.angle(points[[4, 6, 8]].mean() - points[0]))
        upright = points / right
        low = complex(upright.real.min(), upright.imag.min())
        size = complex(upright.real.max(), upright.imag.max()) - low
        centre = low + size / 2 - 0.1j * size.imag
        return cls(centre * right, _MARGIN * max(size.real, size.imag, 1) * right)

    def place(self, shares: Array) -> Array:
        """In the picture, for places that run from 0 to 1 + 1j across the region."""
        return self.centre + (shares - 0.5 - 0.5j) * self.side


class ImageModel:
    """A network on a square RGB picture. Raises DataError for bytes that cannot be run."""

    def __init__(self, graph: bytes, tflite: bool) -> None:
        shape, self._run = _open_tflite(graph) if tflite else _open_onnx(graph)
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or not isinstance(shape[2], int):
            raise DataError(f"its input is {shape}, not one colour picture of a fixed size")
        self._planar, self.side = shape[1] == 3, shape[2]
        try:
            self.sizes = [one.size for one in self.run(np.zeros((8, 8), np.uint8), Region(0, 8))]
        except Exception as error:  # The runtimes' errors have no other base in common.
            raise DataError(f"it does not run on a picture ({type(error).__name__})") from None

    def run(self, image: Array, region: Region) -> list[Array]:
        step, corner = region.side / self.side, complex(region.place(np.array(0)))
        matrix = np.array(
            [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, matrix, (self.side, self.side), flags=flags)
        values = cv2.cvtColor(canvas_of(patch), cv2.COLOR_BGR2RGB)[None] * np.float32(1 / 255)
        return self._run(values.transpose(0, 3, 1, 2).copy() if self._planar else values)


class PalmModel:
    def __init__(self, model: ImageModel) -> None:
        cells = (
            np.repeat((np.arange(side) + 1j * np.arange(side)[:, None] + 0.5 + 0.5j) / side, count)
            for side, count in ((model.side // stride, count) for stride, count in _ANCHORS)
        )
        self._model, self._anchors = model, np.concatenate(list(cells))
        if sorted(model.sizes) != [len(self._anchors), _PALM_VALUES * len(self._anchors)]:
            raise DataError("its outputs are not those of MediaPipe's palm detector")

    def best_hand(self, image: Array, within: Region) -> Region | None:
        """The region for the landmark model."""
        logits, values = sorted(self._model.run(image, within), key=np.size)
        if logits.max() < 0:
            return None
        best = int(logits.argmax())
        offsets = values.reshape(len(self._anchors), -1, 2)[best] @ (1, 1j) / self._model.side
        centre, wrist, knuckle = within.place(self._anchors[best] + offsets[[0, 2, 4]])
        up = offsets[1].real * abs(within.side) * np.exp(1j * np.angle(knuckle - wrist))
        return Region(centre + _TOWARDS_FINGERS * up, _HAND_IN_PALMS * 1j * up)


class LandmarkModel:
    def __init__(self, model: ImageModel) -> None:
        if not {63, 1} <= set(model.sizes):
            raise DataError("its outputs are not those of MediaPipe's hand landmark model")
        self._model = model

    def landmarks(self, image: Array, region: Region) -> tuple[Array, float]:
        """(21, 3) in the image's pixels, and the chance that there is a hand."""
        outputs, sizes = self._model.run(image, region), self._model.sizes
        shares = outputs[sizes.index(63)].reshape(21, 3) / self._model.side
        places = region.place(shares[:, :2] @ (1, 1j))
        found = np.column_stack([places.real, places.imag, shares[:, 2] * abs(region.side)])
        chance = outputs[sizes.index(1)].item()
        return found, chance if math.isfinite(found.sum() + chance) else 0.0


Run = Callable[[Array], list[Array]]


def _open_onnx(graph: bytes) -> tuple[list[int], Run]:
    session = open_session(graph)
    first = session.get_inputs()[0]
    return first.shape, lambda values: session.run(None, {first.name: values})


def _open_tflite(graph: bytes) -> tuple[list[int], Run]:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        raise DataError(
            "TFLite files need LiteRT; in the checkout, run: pip install '.[hands]'"
        ) from None
    try:
        interpreter = Interpreter(model_content=graph, num_threads=1)
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError):
        raise DataError("it is damaged, or is not a TFLite file") from None
    first, outputs = interpreter.get_input_details()[0], interpreter.get_output_details()

    def run(values: Array) -> list[Array]:
        interpreter.set_tensor(first["index"], values)
        interpreter.invoke()
        return [interpreter.get_tensor(one["index"]) for one in outputs]

    return first["shape"].tolist(), run
