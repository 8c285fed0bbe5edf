"""The map file of `loop_closure`: a NumPy archive, whose checksums show any damage."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.atlas_arrays import from_arrays, to_arrays
from tracking_nodes.core.visual_slam.loop_closure import LoopClosure
from tracking_nodes.storage.whole_file import replacing

VERSION = 1
_MARK = "tracking_nodes_visual_map"


def write_map(path: Path, atlas: Atlas) -> None:
    """Whatever happens meanwhile, `path` holds either the earlier map or the new one."""
    if not atlas.places:
        raise FileError("the map is empty, so there is nothing to save")
    path = path.expanduser().resolve()
    if path.exists() and not is_map_file(path):
        raise FileError(f"{path} exists and is not a map; remove it, or choose another map_file")
    arrays = {_MARK: np.array(VERSION), **to_arrays(atlas)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_map(path: Path) -> Atlas:
    try:
        with path.expanduser().open("rb") as file, np.lib.npyio.NpzFile(cast(Any, file)) as archive:
            return _read(path, archive)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise FileError(f"{path} is damaged, or is not a map: {error}") from None


def is_map_file(path: Path) -> bool:
    """By its first bytes, so that a map that was cut short still counts."""
    try:
        with path.open("rb") as file:
            return _MARK.encode() in file.read(100)
    except OSError:
        return False


def load_at_start(capability: LoopClosure) -> None:
    """A file that does not exist yet is one to be made, unless the robot is to localise in it."""
    name, localise = capability.parameters.map_file, capability.parameters.localise
    if localise and not name:
        raise ParameterError("localise needs a map; set map_file")
    if localise or (name and Path(name).expanduser().exists()):
        capability.load(read_map(Path(name)))


def _read(path: Path, archive: Mapping[str, Array]) -> Atlas:
    if (version := int(archive[_MARK])) != VERSION:
        raise FileError(f"{path} is a map of version {version}; upgrade tracking_nodes to read it")
    atlas = from_arrays(dict(archive))
    if not atlas.places:
        raise ValueError("it has no places")
    return atlas
