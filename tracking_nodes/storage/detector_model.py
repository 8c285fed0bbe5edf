"""The detector's model: a pretrained ONNX graph, or ours, with its targets and selector inside."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.core.detection.heads import ALL, HEADS
from tracking_nodes.core.detection.model import Model, TargetClass
from tracking_nodes.core.detection.network import Network
from tracking_nodes.core.detection.pretrained import PretrainedModel
from tracking_nodes.core.detection.selector import Selector
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.text import printable
from tracking_nodes.storage.detector_config import read_config
from tracking_nodes.storage.detector_sources import check_file, located, onnx_file
from tracking_nodes.storage.files import FileFormat
from tracking_nodes.storage.whole_file import replacing

VERSION = 1
SHIPPED = Path(__file__).resolve().parents[1] / "models" / "sign_and_pad.onnx"
_MARK = "tracking_nodes_detector"
_CURE = "give a file from `tracking-nodes train`"
_EXPECTED = (
    "expected an ONNX export of YOLOv5 or later, YOLOX, DETR or RT-DETR, a Hugging Face name, "
    "`coco`, or a file from `tracking-nodes train`"
)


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
    """One from `tracking-nodes train`, and no other."""
    with _refusing(path, _CURE):
        check_file(path)
        return _model(Network(path))


def read_any_model(name: str) -> Model | PretrainedModel:
    """What the parameter `model` names. It is fetched and exported first if need be."""
    if not name:
        return read_model(SHIPPED)
    with _refusing(name, _EXPECTED):
        path = onnx_file(name)
    fetched = path.parent == located(name) != model_path(name)
    with _refusing(path, _EXPECTED + f"; delete {path.parent} to fetch it again" * fetched):
        check_file(path)
        network = Network(path)
        if _MARK in network.metadata:
            return _model(network)
        folder = path.parent.parent if path.parent.name == "onnx" else path.parent
        return PretrainedModel(path, network.session, read_config(path.parent, folder))


@contextmanager
def _refusing(name: str | Path, cure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(
            printable(f"cannot read the model {name}: {error.strerror}; {cure}")
        ) from None
    except DataError as error:
        raise FileError(printable(f"cannot use the model {name}: {error}; {cure}")) from None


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


FORMAT = FileFormat(
    lambda name: located(name) if name else SHIPPED,
    read_any_model,
    lambda model: model.description if isinstance(model, PretrainedModel) else "",
)
