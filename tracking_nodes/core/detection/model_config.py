"""What a pretrained model's files say about it, apart from its graph."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tracking_nodes.core.detection.preprocessing import Normalisation, Size
from tracking_nodes.core.errors import DataError

LARGEST_SIDE = 4096
"""Pixels of a network's input. No detector takes more, and it would exhaust a robot's memory."""
_MOST_CLASSES = 100_000
"""ImageNet-21k, the largest set in use, has a fifth as many."""


@dataclass(frozen=True)
class ModelConfig:
    names: Mapping[int, str] = field(default_factory=dict)
    family: str = ""
    """Transformers' `model_type`, or Ultralytics' description of the model and its head."""
    task: str = "detect"
    size: Size | None = None
    """The one size that it was trained at."""
    resolution: int = 640
    """Pixels across, for a network that takes any size. Nearly all are trained at 640."""
    stride: int = 32
    """Pixels. The sides of the input are multiples of it."""
    normalisation: Normalisation | None = None

    @property
    def classes(self) -> int:
        """0 if unknown."""
        return max(self.names, default=-1) + 1

    def with_metadata(self, metadata: Mapping[str, str]) -> "ModelConfig":
        """Adds what Ultralytics' exporters write into the ONNX file, which takes precedence."""
        text = metadata.get("names") or metadata.get("id2label")
        about = " ".join(filter(None, map(metadata.get, ("description", "head"))))
        sides = [int(side) for side in re.findall(r"\b\d{2,4}\b", metadata.get("imgsz", ""))]
        stride = metadata.get("stride", "")
        return replace(
            self,
            names=class_names(_literal(text)) if text else self.names,
            family=self.family or about.lower(),
            task=metadata.get("task", self.task),
            resolution=min(max([*sides, 0]), LARGEST_SIDE) or self.resolution,
            stride=int(stride) if stride in ("64", "128") else self.stride,
        )


def class_names(given: Any) -> dict[int, str]:
    """From a list, or from a mapping by index."""
    try:
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        names = {int(index): str(name) for index, name in pairs}
        if not isinstance(given, str) and all(0 <= index < _MOST_CLASSES for index in names):
            return names
    except (TypeError, ValueError, OverflowError):
        pass
    raise DataError("its class names are damaged: they are neither a list nor a table by index")


def _literal(text: str) -> Any:
    """Python's syntax for constants, as Ultralytics writes it. Nothing is executed."""
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None
