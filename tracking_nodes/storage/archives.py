"""Reads the NumPy archives that maps are stored in. Their checksums show any damage."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.limits import MOST_BYTES

_MOST_PACKING = 20
"""Maps are stored as they are. One that a user has zipped again shrinks by far less than this."""
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError


@contextmanager
def reading_archive(path: Path) -> Iterator[Mapping[str, Array]]:
    """Nothing is unpickled. A missing array, or a ValueError of the reader, means damage."""
    try:
        with path.expanduser().open("rb") as file, np.lib.npyio.NpzFile(cast(Any, file)) as archive:
            _check_sizes(cast(Any, archive).zip)
            yield archive
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise FileError(f"{path} is damaged, or is not a map: {error}") from None


def has_mark(path: Path, mark: str) -> bool:
    """Whether that is its first array's name, so that a file that was cut short still counts."""
    try:
        with path.open("rb") as file:
            return mark.encode() in file.read(100)
    except OSError:
        return False


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """NumPy allocates what an array's header declares, before it reads a byte."""
    for entry in archive.infolist():
        if entry.file_size > max(MOST_BYTES // 16, _MOST_PACKING * entry.compress_size):
            raise ValueError(f"{entry.filename} would unpack to {entry.file_size:,} bytes")
        with archive.open(entry) as array:
            if np.lib.format.read_magic(array) != (1, 0):
                raise ValueError(f"{entry.filename} is no array of a map")
            shape, _, kind = np.lib.format.read_array_header_1_0(array)
        if (size := math.prod(shape) * kind.itemsize) > entry.file_size:
            raise ValueError(f"{entry.filename} declares {size:,} bytes, and holds far fewer")
