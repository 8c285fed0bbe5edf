"""From a model's name to an ONNX file on this machine: fetched and exported once if need be."""

import errno
import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tracking_nodes.core.detection.parameters import COCO
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.text import printable
from tracking_nodes.storage.detector_config import CONFIG, PREPROCESSOR
from tracking_nodes.storage.drafts import writing_in
from tracking_nodes.storage.hub import HUB_NAME, Repository

RECOMMENDED = "onnx-community/dfine-nano-coco-ONNX"
"""D-FINE-N, Apache-2.0: the accuracy of YOLOX-s for a quarter of its work, and ready as ONNX."""
CACHE = "~/.ros/tracking_nodes/detectors"

_WEIGHTS = "model.safetensors"
_EXPORTED = "model.onnx"
_EXPORTER = "tracking_nodes.training.hub_export"
_EXPORTER_NEEDS = ("torch", "transformers", "timm", "onnx")
_LARGEST = 1_000_000_000
"""Bytes. YOLOX-x, the largest of the common detectors, has 400 MB."""
_PICKLES = (".pt", ".pth", ".bin", ".pkl", ".ckpt")
_REDUCED = re.compile(r"int8|quant|q4|bnb4|fp16|half", re.IGNORECASE)
"""In the names of copies at a lower precision, which are less accurate or slower on a CPU."""
_NO_PICKLE = "a pickle is never loaded, so export it to ONNX with the tool that trained it"


def located(name: str) -> Path:
    """The user's file or folder, or the folder in which a hub's model is kept."""
    if not (on_hub := _on_hub(name)):
        return Path(os.path.expanduser(name))
    return _cache() / quote(":".join(filter(None, on_hub)).replace("/", "--"), safe="")


def onnx_file(name: str) -> Path:
    """Raises DataError or OSError about the model, and FileError about fetching it."""
    path = located(name)
    if (on_hub := _on_hub(name)) and not _choose(_listed(path)):
        _fetch(*on_hub, path)
    if not path.is_dir():
        return path
    files = _listed(path)
    if chosen := _choose(files):
        return path / chosen
    _require_weights(files)
    sources = [path / one for one in (_WEIGHTS, CONFIG, PREPROCESSOR) if one in files]
    versions = [(one.resolve(), one.stat().st_size, one.stat().st_mtime_ns) for one in sources]
    folder = _cache() / hashlib.sha256(repr(versions).encode()).hexdigest()[:16]
    if not (folder / _EXPORTED).exists():
        _require_exporter(name)
        _keep(sources, folder, name)
    return folder / _EXPORTED


def check_file(path: Path) -> None:
    """Refuses what is not worth opening."""
    size = path.stat().st_size
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not path.is_file():
        raise DataError("it is not a plain file")
    if path.suffix in _PICKLES:
        raise DataError(f"it is a PyTorch checkpoint; {_NO_PICKLE}")
    if path.suffix == ".safetensors":
        raise DataError(f"it holds only weights; name its folder, with {CONFIG} in it")
    _check_size(size)
    path.open("rb").close()


def _check_size(size: int) -> None:
    if size > _LARGEST:
        raise DataError(f"it is too large: {size / 1e9:.1f} GB, and the most is {_LARGEST / 1e9:g}")


def _cache() -> Path:
    return Path(os.path.expanduser(CACHE))


def _on_hub(name: str) -> tuple[str, str] | None:
    """The repository and the file, if any, of `owner/name[:file]`. A local path comes first."""
    if name == COCO:
        return RECOMMENDED, ""
    repository, _, file = name.partition(":")
    mistyped = repository.endswith((".onnx", ".safetensors", *_PICKLES))
    on_hub = HUB_NAME.fullmatch(repository) and not mistyped and not os.path.exists(name)
    return (repository, file) if on_hub else None


def _listed(folder: Path) -> dict[str, int]:
    found = (one for pattern in ("*", "onnx/*") for one in folder.glob(pattern) if one.is_file())
    return {str(one.relative_to(folder)): one.stat().st_size for one in found}


def _choose(files: Mapping[str, int]) -> str:
    """The ONNX file at full precision; of several, `model.onnx` or else the smallest."""

    def rank(name: str) -> tuple[bool, bool, int, str]:
        return bool(_REDUCED.search(name)), Path(name).name != _EXPORTED, files[name], name

    return min((name for name in files if name.endswith(".onnx")), key=rank, default="")


def _require_weights(files: Mapping[str, int]) -> None:
    if _WEIGHTS not in files or CONFIG not in files:
        pickled = f"; {_NO_PICKLE}" * any(one.endswith(_PICKLES) for one in files)
        raise DataError(f"it holds no ONNX file, nor {_WEIGHTS} with {CONFIG}{pickled}")
    _check_size(files[_WEIGHTS])


def _require_exporter(name: str) -> None:
    if not all(map(importlib.util.find_spec, _EXPORTER_NEEDS)):
        raise FileError(
            f"model: {name} has no ONNX file, and exporting it once needs PyTorch and "
            "Transformers; in the checkout run: pip install '.[export]'"
        )


def _fetch(name: str, file: str, folder: Path) -> None:
    advice = (
        f"Without a network, start it once on a machine that has one and copy {folder} from "
        "there, or give the path of an ONNX file."
    )
    repository = Repository(name, "model", "hub", advice)
    files = repository.files()
    if file and not (file in files and file.endswith(".onnx")):
        choices = ", ".join(one for one in files if one.endswith(".onnx")) or "none"
        raise DataError(f"it has no ONNX file {file}; it has {choices}")
    if graph := file or _choose(files):
        # A graph may keep its weights in files beside it.
        beside = f"{graph}_data", f"{graph}.data"
        wanted = [graph, *(one for one in files if one.startswith(beside))]
        _check_size(sum(files[one] for one in wanted))
    else:
        _require_weights(files)
        _require_exporter(name)
        wanted = [_WEIGHTS]
    wanted += [one for one in (CONFIG, PREPROCESSOR) if one in files]
    _announce(f"fetching {name} once, into {folder}")
    _keep([repository.file(one) for one in wanted], folder, name)


def _keep(sources: list[Path], folder: Path, name: str) -> None:
    """Copies them into `folder`, with the export of the weights in their place."""
    with _filling(folder) as draft:
        for one in sources:
            if one.name == _WEIGHTS:
                (draft / one.name).symlink_to(one.resolve())
            else:
                shutil.copyfile(one, draft / one.name)
        if (draft / _WEIGHTS).exists():
            _announce(f"exporting {name} to ONNX once, which takes up to a minute")
            _export(draft)
            (draft / _WEIGHTS).unlink()


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A draft whose files move into `folder`. The graph goes last, as it marks a whole model."""
    with writing_in(folder) as draft:
        yield draft
        for one in sorted(draft.iterdir(), key=lambda path: path.suffix == ".onnx"):
            one.replace(folder / one.name)


def _export(folder: Path) -> None:
    """Offline, from a folder with nothing else in it, so that no code or pickle can be loaded."""
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    done = subprocess.run(
        [sys.executable, "-m", _EXPORTER, str(folder), str(folder / _EXPORTED)],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "PYTHONPATH": paths},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        cause = (
            lines[-1][:300] if lines and done.returncode > 0 else "it was killed; is memory short?"
        )
        raise DataError(f"its export to ONNX failed ({cause})")


def _announce(text: str) -> None:
    """A whole line, since `ros2 launch` shows no progress bar."""
    print(printable(text), file=sys.stderr, flush=True)
