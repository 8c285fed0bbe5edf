"""Reads the files that a capability starts from, for nodes, replay and the Python API alike."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream.capability import Capability


class FileFormat(NamedTuple):
    """A module of `storage` that capabilities can name has one of these as `FORMAT`."""

    path: Callable[[str], Path]
    """The file that a user's name means."""
    read: Callable[[str], Any]
    describe: Callable[[Any], str] = lambda content: ""
    write: Callable[[Path, Any], str] | None = None
    """For a map. Gives the description of what it wrote."""
    companions: Callable[[Path], list[Path]] = lambda path: []
    """Other files that belong to it."""


class Loaded(NamedTuple):
    paths: list[Path]
    text: str


def file_format(name: str) -> FileFormat:
    return importlib.import_module(f"{__package__}.{name}").FORMAT


def load_files(capability: Capability[Any]) -> list[Loaded]:
    loaded = []
    for file in capability.files():
        form = file_format(file.format)
        path = form.path(file.name)
        if file.optional and not path.exists():
            continue
        if file.if_missing and not path.exists():
            raise FileError(file.if_missing)
        file.take(content := form.read(file.name))
        text = ": ".join(filter(None, (f"loaded {path}", form.describe(content))))
        loaded.append(Loaded([path, *form.companions(path)], text))
    return loaded


def user_path(name: str) -> Path:
    return Path(name).expanduser()
