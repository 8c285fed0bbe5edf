"""Tells whether earlier results came from the same job, on files that have not changed since."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tracking_nodes.replay.results_folder import BATCH, RUN


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def fingerprint(arguments: Mapping[str, Any]) -> str:
    """Of the arguments, and of the size and time of each file that one of them names."""
    return digest([arguments, sorted(_file_states(arguments))])


def _file_states(value: Any) -> Iterator[tuple[str, int, int]]:
    if isinstance(value, Mapping):
        for inner in value.values():
            yield from _file_states(inner)
    elif value and isinstance(value, str | os.PathLike):
        for file in _files(os.path.expanduser(value)):
            with suppress(OSError, ValueError):
                state = os.stat(file)
                yield str(file), state.st_size, state.st_mtime_ns


def _files(path: str) -> Iterator[Path]:
    """Leaves out hidden files, and results that are kept inside a source's folder."""
    if not os.path.isdir(path):
        yield Path(path)
        return
    for folder, inner, names in os.walk(path):
        if folder != path and {RUN, BATCH} & {*names}:
            inner.clear()
        else:
            inner[:] = [name for name in inner if name[0] != "."]
            yield from (Path(folder, name) for name in names if name[0] != ".")
