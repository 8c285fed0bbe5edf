"""The detector's model file: an ONNX graph whose metadata names its targets and its selector."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.detection.heads import ALL, HEADS
from tracking_nodes.core.detection.model import Model, TargetClass
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.detection.selector import Selector
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.storage.files import FileFormat
from tracking_nodes.storage.whole_file import replacing

VERSION = 1
SHIPPED = Path(__file__).resolve().parents[1] / "models" / "sign_and_pad.onnx"
_MARK = "tracking_nodes_detector"
_CURE = "give a file from `tracking-nodes train`"
_LARGEST = 50_000_000


def model_path(name: str | Path | None) -> Path:
    """The file that a name means. No name means the shipped model."""
    return Path(os.path.expanduser(name)) if name else SHIPPED


def metadata_of(targets: Sequence[TargetClass], selector: Selector) -> dict[str, str]:
    layers = {"hidden": selector.hidden.tolist(), "output": selector.output.tolist()}
    return {
        _MARK: str(VERSION),
        "targets": json.dumps([target._asdict() for target in targets]),
        "selector": json.dumps(layers),
    }


def write_model(path: Path, graph: bytes) -> None:
    """Whatever happens meanwhile, `path` holds either what it did or the whole model."""
    with replacing(path) as draft:
        draft.write_bytes(graph)


def read_model(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            # A bag that was named by mistake is not read whole.
            return _model(Network(file.read(_LARGEST)))
    except OSError as error:
        raise FileError(f"cannot read the model {path}: {error.strerror}; {_CURE}") from None
    except DataError as error:
        raise FileError(f"cannot use the model {path}: {error}; {_CURE}") from None


def _model(network: Network) -> Model:
    if _MARK not in network.metadata:
        raise DataError("it is an ONNX network, but not this detector's")
    if (version := network.metadata[_MARK]) != str(VERSION):
        raise DataError(f"it is of version {version}, and this tracking_nodes reads {VERSION}")
    try:
        targets = tuple(map(_target, json.loads(network.metadata["targets"])))
        layers = json.loads(network.metadata["selector"])
        selector = Selector(np.array(layers["hidden"], float), np.array(layers["output"], float))
        shape = selector.hidden.shape[1] + 1, len(HEADS)
        sound = selector.output.shape == shape and bool(selector.heads(0.0))
    except (LookupError, TypeError, ValueError):
        raise DataError("its metadata is damaged") from None
    maps = network.run(np.zeros((32, 32, 3), np.uint8), ALL)
    if not sound or any(one.shape[1:2] != (len(targets) + 4,) for one in maps):
        raise DataError("its metadata does not fit its network")
    return Model(network, targets, selector)


def _target(entry: Any) -> TargetClass:
    target = TargetClass(str(entry["label"]), float(entry["width"]), float(entry["height"]))
    if not 0 < target.size < np.inf:
        raise ValueError
    return target


FORMAT = FileFormat(model_path, lambda name: read_model(model_path(name)))
