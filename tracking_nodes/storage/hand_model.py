"""Hand detectors' files: the built-in network, and MediaPipe's models from a folder or a hub."""

import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.gesture.hand_detector import HandDetector
from tracking_nodes.core.gesture.hand_landmarks import HandModels, LandmarkDetector
from tracking_nodes.core.gesture.hand_network import HandNetwork
from tracking_nodes.core.gesture.mediapipe_models import ImageModel, LandmarkModel, PalmModel
from tracking_nodes.core.gesture.parameters import BUILT_IN, HAND_MODEL_FOLDER, HUB
from tracking_nodes.storage.files import FileFormat, user_path
from tracking_nodes.storage.hub import HUB_NAME, Repository

SHIPPED = Path(__file__).resolve().parents[1] / "models" / "hands.onnx"

_REPOSITORIES = ("opencv/palm_detection_mediapipe", "opencv/handpose_estimation_mediapipe")
_PALM = re.compile(r"(palm_?det|hand_?detector)[^/]*\.(onnx|tflite)$", re.IGNORECASE)
_LANDMARKS = re.compile(r"hand_?(landmark|pose)[^/]*\.(onnx|tflite)$", re.IGNORECASE)

Files = Mapping[str, Callable[[], bytes]]
"""By name, what reads each."""
Model = TypeVar("Model")


def model_path(name: str) -> Path:
    """The file or folder that `hand_model` means. For a hub's repositories it is their name."""
    folder = user_path(HAND_MODEL_FOLDER)
    if name == HUB or (not name and _complete(_files_in(folder))):
        return folder
    return SHIPPED if name in ("", BUILT_IN) else user_path(name)


def read_detector(name: str) -> HandDetector:
    built_in, path = HandNetwork(SHIPPED.read_bytes()), model_path(name)
    if path == SHIPPED:
        return built_in
    files, repositories = _files_in(path), [one.strip() for one in name.split(",")]
    if name == HUB and not _complete(files):
        files = _download(_REPOSITORIES, path)
    elif not path.exists():
        if not all(map(HUB_NAME.fullmatch, repositories)):
            raise FileError(
                f"hand_model: there is no {path}; give a folder, `{HUB}` or `{BUILT_IN}`"
            )
        files = _download(repositories, None)
    palm = _open(files, _PALM, PalmModel, path, "palm_detection_lite.tflite")
    landmarks = _open(files, _LANDMARKS, LandmarkModel, path, "hand_landmark_lite.tflite")
    return LandmarkDetector(built_in, HandModels(palm, landmarks))


def _files_in(path: Path) -> Files:
    """Of a folder or a zip archive, and of the `.task` archives in a folder."""
    if path.is_dir():
        files = {str(one): one.read_bytes for one in path.rglob("[!.]*.*") if one.is_file()}
        bundles = (_files_in(Path(name)) for name in files if name.endswith(".task"))
        return {**files, **{name: read for bundle in bundles for name, read in bundle.items()}}
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        return {f"{path}/{name}": partial(_unzip, path, name) for name in archive.namelist()}


def _unzip(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def _complete(files: Files) -> bool:
    return all(any(map(kind.search, files)) for kind in (_PALM, _LANDMARKS))


def _open(
    files: Files,
    kind: re.Pattern[str],
    make: Callable[[ImageModel], Model],
    origin: Path,
    example: str,
) -> Model:
    """Of several files it takes the lite one, and a quantised one last: those lose accuracy."""
    if not (names := list(filter(kind.search, files))):
        raise FileError(
            f"hand_model: {origin} holds no file such as {example}, or its ONNX form; "
            "name the folder that holds both of MediaPipe's hand models"
        )
    name = min(names, key=lambda one: ("int8" in Path(one).name, "lite" not in Path(one).stem, one))
    try:
        return make(ImageModel(files[name](), tflite=name.lower().endswith(".tflite")))
    except (DataError, OSError, zipfile.BadZipFile) as error:
        raise FileError(f"cannot use the hand model {name}: {error}") from None


def _download(repositories: Sequence[str], folder: Path | None) -> Files:
    """Into `folder`, or else the hub's cache, which also serves without a network."""
    files: dict[str, Callable[[], bytes]] = {}
    for one in repositories:
        advice = f"Without a network, copy both models into {HAND_MODEL_FOLDER}."
        repository = Repository(one, "hand_model", "hands", advice)
        wanted, unwanted = ["*.onnx", "*.tflite", "*.task"], ["*int8*"]
        files.update(_files_in(repository.download(wanted, unwanted, folder and folder / one)))
    return files


FORMAT = FileFormat(model_path, read_detector, lambda detector: f"hand detector: {detector.name}")
