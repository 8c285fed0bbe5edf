"""The files that Transformers keeps beside a model: its class names and its preprocessing."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.detection.model_config import LARGEST_SIDE, ModelConfig, class_names
from tracking_nodes.core.detection.preprocessing import IMAGENET, Normalisation, Size
from tracking_nodes.core.errors import DataError

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
_LARGEST = 10_000_000
"""Bytes. The names of 21,000 classes take a fifth of it."""


def read_config(*folders: Path) -> ModelConfig:
    """Each file from the first folder that has it. Raises DataError for a damaged one."""
    model, images = (_read(name, folders) for name in (CONFIG, PREPROCESSOR))
    try:
        size, normalisation = _size(images), _normalisation(images)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"its {PREPROCESSOR} has an unusable size, mean or std") from None
    return ModelConfig(
        class_names(model.get("id2label") or {}),
        str(model.get("model_type", "")),
        size=size,
        normalisation=normalisation,
    )


def _read(name: str, folders: tuple[Path, ...]) -> dict[str, Any]:
    path = next((one / name for one in folders if (one / name).is_file()), None)
    if not path:
        return {}
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(_LARGEST))
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise DataError(f"{path} is damaged, or is not a JSON object")
    return content


def _size(images: dict[str, Any]) -> Size | None:
    """Only a height and a width bind. A shortest edge is the choice of an evaluation."""
    size = images.get("size")
    if not (isinstance(size, dict) and size.get("width") and size.get("height")):
        return None
    width, height = int(size["width"]), int(size["height"])
    if not 0 < min(width, height) <= max(width, height) <= LARGEST_SIDE:
        raise ValueError
    return width, height


def _normalisation(images: dict[str, Any]) -> Normalisation | None:
    if "do_normalize" not in images:
        return None
    factor = images.get("rescale_factor", 1 / 255) if images.get("do_rescale", True) else 1
    mean, std = np.array(IMAGENET) / 255 if images["do_normalize"] else (0, 1)
    if images["do_normalize"]:
        mean, std = images.get("image_mean", mean), images.get("image_std", std)
    with np.errstate(all="ignore"):
        values = np.array([np.broadcast_to(one, 3) for one in (mean, std)], float) / factor
    if not (np.isfinite(values).all() and values[1].all()):
        raise ValueError
    return Normalisation(*map(tuple, values.tolist()))
