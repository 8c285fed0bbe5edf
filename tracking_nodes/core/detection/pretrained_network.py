"""Runs an ONNX detector of any make: finds its image input, and fills the others."""

from typing import Any

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.model_config import LARGEST_SIDE
from tracking_nodes.core.detection.preprocessing import Size
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision.onnx_session import run_options

Outputs = dict[str, Array]
"""By name, in the graph's order."""

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
    "tensor(bool)": np.bool_,
}
_SIDE_INPUTS = ("pixel_mask", "orig_target_sizes", "im_shape", "scale_factor")
"""Of Transformers' DETR, of RT-DETR for PyTorch, and two of RT-DETR for Paddle."""
_LARGEST_BATCH = 16
"""A fixed batch is filled with copies of the image, and costs as many times as much."""


class PretrainedNetwork:
    """Raises DataError for a graph whose inputs are no detector's."""

    def __init__(self, session: Any) -> None:
        self._session, self._options = session, run_options()
        inputs = session.get_inputs()
        self._others = [one for one in inputs if one.name in _SIDE_INPUTS]
        images = [one for one in inputs if one.name not in _SIDE_INPUTS]
        shape = _fixed(images[0].shape) if len(images) == 1 else []
        self._channels_last = len(shape) == 4 and shape[3] in (1, 3) and shape[1] not in (1, 3)
        if self._channels_last:
            shape.insert(1, shape.pop())
        typed = all(one.type in _TYPES for one in inputs)
        if len(shape) != 4 or shape[1] not in (0, 1, 3) or not typed:
            given = ", ".join(f"{one.name} {one.shape}" for one in inputs[:4]) or "nothing"
            raise DataError(f"it takes {given}, and not one image as [1, 3, height, width]")
        if max(shape[2:]) > LARGEST_SIDE or shape[0] > _LARGEST_BATCH:
            raise DataError(
                f"its input {images[0].shape} is too large: the most is {_LARGEST_BATCH} images "
                f"of {LARGEST_SIDE} pixels a side"
            )
        self._image, self._batch, self._grey = images[0], shape[0] or 1, shape[1] == 1
        self.size: Size | None = (shape[3], shape[2]) if all(shape[2:]) else None
        """The only one that it takes, if it states one."""
        self.takes_bytes = self._image.type == "tensor(uint8)"
        """Such a graph normalises the image itself."""
        self.side_inputs = frozenset(one.name for one in self._others)

    @property
    def device(self) -> str:
        return self._session.get_providers()[0].removesuffix("ExecutionProvider")

    def abort(self) -> None:
        """Ends the run in progress and all later ones. Python may crash if it exits under one."""
        self._options.terminate = True

    def run(self, image: Array) -> Outputs:
        """For (height, width, 3) values. Floats come back at 32 bits, whatever the graph's."""
        height, width = image.shape[:2]
        if self._grey:
            image = image @ np.array([[0.299], [0.587], [0.114]], np.float32)
        feeds = {self._image: image if self._channels_last else image.transpose(2, 0, 1)}
        feeds |= {one: _side_input(one, width, height) for one in self._others}
        batches: dict[str, Array] = {
            one.name: np.ascontiguousarray([values] * self._batch, _TYPES[one.type])
            for one, values in feeds.items()
        }
        try:
            results = self._session.run(None, batches, self._options)
        except Exception as error:  # Its errors have no other base in common.
            cause = type(error).__name__
            raise DataError(f"the network does not run at {width}x{height} ({cause})") from None
        return {
            one.name: values.astype(np.float32, copy=False)
            for one, values in zip(self._session.get_outputs(), results, strict=True)
            if isinstance(values, np.ndarray) and values.dtype.kind in "fiu"
        }


def _fixed(shape: list[Any]) -> list[int]:
    """0 for a dynamic axis."""
    return [max(one, 0) if isinstance(one, int) else 0 for one in shape]


def _side_input(given: Any, width: int, height: int) -> Array:
    """Such that boxes come back in pixels of the network's input."""
    if given.name == "pixel_mask":
        rows, columns = (min(side, LARGEST_SIDE) for side in [0, 0, *_fixed(given.shape)][-2:])
        return np.ones((rows or height, columns or width), bool)
    sizes = {"orig_target_sizes": (width, height), "im_shape": (height, width)}
    return np.array(sizes.get(given.name, (1, 1)))
