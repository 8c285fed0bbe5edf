"""The map files of Nav2's map server: a YAML file, and the image that it names."""

import math
import re
import secrets
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import EMPTY_MAP, DataError, FileError
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED, UNSEEN
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Grid
from tracking_nodes.storage.pictures import read_pixels
from tracking_nodes.storage.whole_file import replacing
from tracking_nodes.storage.yaml_file import read_yaml, write_yaml

_BLACK, _WHITE, _GREY = 0, 254, 205
_OCCUPIED_FROM, _FREE_UP_TO = 0.65, 0.196
"""Unknown grey is 0.19608, so with any higher limit it would come back as free."""
_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")


def description_of(name: Path | str) -> Path:
    """The YAML file that is meant by `office`, `office.pgm` or `office.yaml`."""
    path = Path(name).expanduser()
    if not path.name or path.is_dir():
        raise FileError(f"{path} is a folder; name a file, such as {path / 'map.yaml'}")
    if path.suffix.lower() in (".yaml", ".yml"):
        return path
    stem = path.stem if path.suffix.lower() in (".pgm", ".png") else path.name
    return path.with_name(f"{stem}.yaml")


def describe(grid: Grid) -> dict[str, object]:
    height, width = grid.cells.shape
    return {
        "Size (m)": f"{width * grid.resolution:.1f} x {height * grid.resolution:.1f}",
        "Cell (m)": f"{grid.resolution:g}",
        "Free area (m²)": f"{(grid.cells == FREE).sum() * grid.resolution**2:.1f}",
    }


def to_picture(cells: Array) -> Array:
    """Trinary greys, with the highest y in the top row."""
    values = np.arange(256, dtype=np.uint8).view(np.int8)
    kinds = [values < 0, values >= 100 * _OCCUPIED_FROM, values <= 100 * _FREE_UP_TO]
    greys = np.select(kinds, (_GREY, _BLACK, _WHITE), _GREY).astype(np.uint8)
    picture = cv2.LUT(np.asarray(cells, np.int8).view(np.uint8), greys)
    return cv2.flip(picture, 0, picture)


def write_grid(
    name: Path | str, grid: Grid, companions: Mapping[str, Callable[[Path], None]] | None = None
) -> Path:
    """Whatever happens meanwhile, the files hold either the earlier map or the new one.

    Two files cannot be replaced at once, so for a moment the YAML names a spare image.
    `companions` write further files that are named after the image, by their suffix.
    """
    if grid.cells.max() == UNSEEN:
        raise FileError(EMPTY_MAP)
    path = description_of(name).resolve()
    image = path.with_suffix(".pgm")
    _refuse_others_files(path, image)
    spare = path.with_name(f"{path.stem}.saving-{secrets.token_hex(4)}.pgm")
    writers = dict(companions or {})
    writers[".pgm"] = partial(_write_image, grid)
    try:
        for target in (spare, image):
            for suffix, write in writers.items():
                with replacing(target.with_suffix(suffix)) as draft:
                    if target is spare:
                        write(draft)
                    else:
                        shutil.copyfile(spare.with_suffix(suffix), draft)
            with replacing(path) as draft:
                write_yaml(draft, _description(grid, target.name))
    finally:
        _remove_spares(path)
    return path


def read_grid_file(name: Path | str) -> Grid:
    path = description_of(name)
    given = _read_description(path)
    try:
        resolution, occupied, free = (float(given[key]) for key in (_KEYS[1], *_KEYS[4:]))
        x, y, yaw = map(float, given["origin"])
        negate = bool(int(given["negate"]))
    except (TypeError, ValueError, OverflowError):
        raise FileError(
            f"{path}: origin must be [x, y, yaw], and resolution, negate and the thresholds numbers"
        ) from None
    if not (resolution > 0 and math.isfinite(resolution + x + y + yaw)):
        raise FileError(f"{path}: its resolution or origin is out of range")
    if not 0 <= free <= occupied <= 1:
        raise FileError(f"{path}: the thresholds must lie from 0 to 1, with free_thresh the lower")
    if (mode := str(given.get("mode", _MODES[0])).lower()) not in _MODES:
        raise FileError(f"{path}: mode must be one of {', '.join(_MODES)}, not {mode!r}")

    greys, clear = _read_image(image_of(path))
    shades = np.arange(256)
    darkness = shades / 255 if negate else 1 - shades / 255
    between = np.rint(100 * (darkness - free) / max(occupied - free, 1e-9))
    values = np.select(
        [darkness > occupied, darkness < free],
        [OCCUPIED, FREE],
        between if mode == "scale" else UNSEEN,
    )
    if mode == "raw":
        values = np.where(shades <= OCCUPIED, shades, UNSEEN)
    elif mode == "trinary" and not negate:
        # Humble's saver writes a free_thresh of 0.25, which would turn its own unknown cells free.
        values[_GREY] = UNSEEN
    cells = cv2.LUT(greys, values.astype(np.int8))
    if clear is not None:
        cells[clear] = UNSEEN
    return Grid(0, "", np.ascontiguousarray(cells[::-1]), resolution, Planar(x, y, yaw).spatial)


def image_of(path: Path) -> Path:
    return path.parent / Path(str(_read_description(path)["image"])).expanduser()


def is_grid_file(path: Path) -> bool:
    """Whether a YAML file sets out to describe a map."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    with suppress(FileError):
        return isinstance(given := read_yaml(path), Mapping) and {"image", "origin"} <= set(given)
    return False


def _description(grid: Grid, image: str) -> dict[str, Any]:
    """The image comes last, so that a file that is cut short cannot pass for a whole one."""
    return {
        "mode": _MODES[0],
        "resolution": float(grid.resolution),
        "origin": [float(value) for value in Planar.of(grid.origin)],
        "negate": 0,
        "occupied_thresh": _OCCUPIED_FROM,
        "free_thresh": _FREE_UP_TO,
        "image": image,
    }


def _write_image(grid: Grid, path: Path) -> None:
    height, width = grid.cells.shape
    with path.open("wb") as file:
        file.writelines([f"P5\n{width} {height}\n255\n".encode(), to_picture(grid.cells).data])


def _read_description(path: Path) -> Mapping[str, Any]:
    given = read_yaml(path)
    if missing := [
        key for key in _KEYS if not isinstance(given, Mapping) or given.get(key) is None
    ]:
        raise FileError(f"{path} is damaged, or is not a map: it lacks {', '.join(missing)}")
    return given


def _read_image(path: Path) -> tuple[Array, Array | None]:
    """Greys at 8 bits, and which pixels are transparent, if any can be."""
    try:
        pixels = read_pixels(path, cv2.IMREAD_UNCHANGED)
    except DataError as error:
        raise FileError(f"cannot use the map's image: {error}") from None
    if pixels.dtype not in (np.uint8, np.uint16):
        raise FileError(f"{path} is not an image of 8 or 16 bits")
    layers = np.atleast_3d(pixels >> 8 if pixels.dtype == np.uint16 else pixels)
    if layers.shape[2] == 1:
        return layers[..., 0].astype(np.uint8, copy=False), None
    greys = np.rint(layers[..., :3].mean(axis=2, dtype=np.float32)).astype(np.uint8)
    return greys, layers[..., 3:].min(axis=2, initial=255) < 255


def _refuse_others_files(path: Path, image: Path) -> None:
    if path.exists() and not is_grid_file(path):
        raise FileError(f"{path} exists and is not a map; remove it, or choose another map_file")
    named = path.parent / str(read_yaml(path)["image"]) if path.exists() else path
    if image.exists() and named.resolve() != image.resolve() and not _is_spare(named, path):
        raise FileError(f"{image} exists and is not {path.name}'s; choose another map_file")


def _is_spare(file: Path, path: Path) -> bool:
    return bool(re.fullmatch(re.escape(path.stem) + r"\.saving-[0-9a-f]{8}\.\w+", file.name))


def _remove_spares(path: Path) -> None:
    """All but those that the YAML file names, after a save that failed halfway."""
    with suppress(OSError):
        named = path.parent / str(read_yaml(path)["image"]) if is_grid_file(path) else None
        for other in path.parent.iterdir():
            if _is_spare(other, path) and not (named and other.stem == named.stem):
                other.unlink()
