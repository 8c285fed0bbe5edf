"""Exports a Transformers object detector to ONNX: `python -m <this module> FOLDER FILE`.

It runs in a process of its own, so that a node never holds PyTorch in memory.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForObjectDetection

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision.onnx_session import open_session
from tracking_nodes.storage.detector_config import read_config

_INPUT = "pixel_values"
_OUTPUTS = ["logits", "pred_boxes"]
_OPSET = 17
"""It has GridSample, for deformable attention, and every supported ONNX Runtime reads it."""
_TRACED, _CHECKED = (640, 480), (416, 544)
"""Widths and heights. A graph that is right at the second too does not depend on the first."""
_TOLERANCE = 0.02
"""Of a logit, or of a box as a share of the image. Rounding gives under 0.001."""


class _Outputs(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Any) -> tuple[Any, Any]:
        result = self.model(pixel_values=pixels)
        return result.logits, result.pred_boxes


def export(folder: Path, path: Path) -> None:
    """The graph takes any size if the model does and the trace allows it, and else one size."""
    model = _Outputs(_load(folder)).eval()
    size = read_config(folder).size
    if not size:
        _trace(model, path, _TRACED, dynamic=True)
        if _agrees(model, path, _CHECKED):
            return
    _trace(model, path, size or _TRACED, dynamic=False)
    if not _agrees(model, path, size or _TRACED):
        raise DataError("the exported network does not give the results of the original")


def _load(folder: Path) -> Any:
    model, report = AutoModelForObjectDetection.from_pretrained(
        folder,
        use_safetensors=True,
        trust_remote_code=False,
        local_files_only=True,
        attn_implementation="eager",
        output_loading_info=True,
    )
    if missing := report["missing_keys"]:
        # Transformers would fill them with random numbers.
        raise DataError(f"its weights lack {min(missing)}, so it is no trained object detector")
    return model.float()


def _trace(model: _Outputs, path: Path, size: tuple[int, int], dynamic: bool) -> None:
    torch.onnx.export(
        model,
        (_noise(size),),
        path,
        input_names=[_INPUT],
        output_names=_OUTPUTS,
        dynamic_axes={_INPUT: {2: "height", 3: "width"}} if dynamic else None,
        opset_version=_OPSET,
        dynamo=False,
    )


def _agrees(model: _Outputs, path: Path, size: tuple[int, int]) -> bool:
    """By the median: a model that picks its best queries may order near ties differently."""
    pixels = _noise(size)
    try:
        given = open_session(path).run(_OUTPUTS, {_INPUT: pixels.numpy()})
    except Exception:  # ONNX Runtime's errors have no other base in common.
        return False
    return all(
        np.median(abs(np.sort(one, 1) - np.sort(true.numpy(), 1))) < _TOLERANCE
        for one, true in zip(given, model(pixels), strict=True)
    )


def _noise(size: tuple[int, int]) -> Any:
    return torch.randn(1, 3, *size[::-1], generator=torch.Generator().manual_seed(0))


if __name__ == "__main__":
    try:
        with torch.no_grad():
            export(*map(Path, sys.argv[1:]))
    except Exception as error:  # The caller shows the last line.
        sys.exit("\n" + (str(error).strip() or type(error).__name__).splitlines()[0])
