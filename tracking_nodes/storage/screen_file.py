"""The screen's calibration: a YAML file of four corners in the scanner's frame."""

import os
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import DataError, ExpectedError, FileError
from tracking_nodes.core.parameters import Spec, suggest
from tracking_nodes.core.touch.screen import CORNERS, Screen
from tracking_nodes.messages.fields import frame_name
from tracking_nodes.storage.files import FileFormat
from tracking_nodes.storage.whole_file import refuse_to_overwrite, replacing
from tracking_nodes.storage.yaml_file import read_yaml, write_yaml

VERSION = 1
_MARK = "tracking_nodes_screen"
_CORNERS = [name.replace(" ", "_") for name in CORNERS]
_KEYS = (_MARK, "frame", *_CORNERS)
_WHOLE = Spec(0, "", kind=int)
_METRES = Spec((), "", limits=(-1000, 1000), kind=tuple[float, ...])


def screen_path(name: str | Path) -> Path:
    """The file that a name means, to the calibrator and to the node alike."""
    return Path(os.path.realpath(os.path.expanduser(name)))


def write_screen(path: Path, screen: Screen, overwrite: bool = False) -> None:
    """Whatever happens meanwhile, `path` holds either what it did or the whole calibration."""
    refuse_to_overwrite(path, overwrite)
    corners = {key: list(corner) for key, corner in zip(_CORNERS, screen.corners, strict=True)}
    with replacing(path, make_folder=True) as draft:
        write_yaml(draft, {_MARK: VERSION, "frame": screen.frame, **corners})


def read_screen(path: Path) -> Screen:
    content = read_yaml(path)
    try:
        return _screen(content if isinstance(content, dict) else {})
    except ExpectedError as error:
        raise FileError(f"{path}: {error}") from None


def _screen(content: dict[str, Any]) -> Screen:
    if _MARK not in content:
        raise DataError(f"{_MARK} is missing; give a file from `tracking-nodes calibrate screen`")
    if (version := _WHOLE.check(_MARK, content[_MARK])) != VERSION:
        raise DataError(f"it is of version {version}; upgrade tracking_nodes, or calibrate again")
    for key in content:
        if key not in _KEYS:
            raise DataError(f"unknown key {key}; {suggest(str(key), _KEYS)}")
    if missing := [key for key in _KEYS if key not in content]:
        raise DataError(f"{missing[0]} is missing")
    if not isinstance(frame := content["frame"], str):
        raise DataError(f"frame must be a frame's name, as text, not {frame!r}")
    corners = []
    for key in _CORNERS:
        if len(numbers := _METRES.check(key, content[key])) != 2:
            raise DataError(f"{key} needs x and y in metres, with decimal points: {content[key]}")
        corners.append(numbers)
    return Screen(frame_name(frame.strip()), tuple(corners))


FORMAT = FileFormat(screen_path, lambda name: read_screen(screen_path(name)), str)
