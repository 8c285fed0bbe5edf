"""FITS files as one camera. Pixels stay in the file's own order: its first row is the top one."""

import warnings
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.limits import check_image
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Reading
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.sources.frame_times import LAST_STAMP, date_time
from tracking_nodes.sources.source import Entry, Kind, Source, Topic
from tracking_nodes.sources.video import FRAME, TOPIC

_UNIX_DAYS = {"MJD-OBS": Decimal(40587), "JD": Decimal("2440587.5")}
_DATES, _CLOCKS = ("DATE-OBS", "DATE_OBS", "DATE-BEG"), ("TIME-OBS", "UT", "UTC", "UT-START")
_MOST_PLANES = 1_000_000


class _Frame(NamedTuple):
    stamp: int | None
    path: Path
    unit: int
    plane: int | None
    """Of a cube. None takes the whole, whose three planes, if it has them, are colours."""


class Fits(Source):
    def __init__(self, path: Path, files: list[Path]) -> None:
        super().__init__(str(path), "FITS")
        frames: list[_Frame] = []
        for file in files:
            try:
                frames += _frames(file)
            except DataError as error:
                self.note(f"{error}, so it is left out")
        if not frames:
            raise FileError(self.notes[0].removesuffix(", so it is left out"))
        stamps = [frame.stamp for frame in frames if frame.stamp is not None]
        if len(set(stamps)) < len(frames):
            stamps = [index * SECOND for index in range(len(frames))]
            if len(frames) > 1:
                self.note("not every frame has a time of its own, so they are put a second apart")
        self._frames = sorted(zip(stamps, frames, strict=True))
        self.topics = {TOPIC: Topic(TOPIC, IMAGE, len(frames), Image)}
        self.start, self.end = min(stamps), max(stamps)

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for stamp, frame in self._frames if TOPIC in topics else ():
            if stamp >= start:
                yield Entry(self.topics[TOPIC], stamp, partial(_load, frame, stamp))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        from astropy.io import fits
    except ImportError:
        raise FileError(f"reading {path} needs astropy; run `pip install astropy`") from None
    # Real headers break the standard in many harmless ways.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            with path.open("rb") as file, fits.open(file, memmap=False) as units:
                yield units
        except (
            OSError,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            zlib.error,
            fits.VerifyError,
        ) as error:
            cause = str(error).split(". ")[0]
            raise DataError(f"{path} is damaged, cut short or not FITS ({cause})") from None


def _frames(path: Path) -> list[_Frame]:
    """Those of its first image."""
    with _opened(path) as units:
        for index, unit in enumerate(units):
            shape = [side for side in unit.shape if side != 1] if unit.is_image else []
            if len(shape) in (2, 3) and all(shape):
                check_image(shape[-1], shape[-2], f"image in {path}")
                if len(shape) == 3 and shape[0] > _MOST_PLANES:
                    raise DataError(f"{path} declares {shape[0]:,} frames, past the limit")
                stamp = _stamp(unit.header) or _stamp(units[0].header)
                if len(shape) == 2 or shape[0] == 3:
                    return [_Frame(stamp, path, index, None)]
                return [_Frame(stamp, path, index, plane) for plane in range(shape[0])]
    raise DataError(f"{path} holds no image, only headers, tables or spectra")


def _stamp(header: Any) -> int | None:
    """In UTC."""
    found = []
    for key, zero in _UNIX_DAYS.items():
        with suppress(InvalidOperation, ValueError, OverflowError):
            found.append(
                int((Decimal(_text(header, key).replace(",", ".")) - zero) * 86400 * SECOND)
            )
    date, clock = (
        next(filter(None, map(partial(_text, header), keys)), "") for keys in (_DATES, _CLOCKS)
    )
    if stamp := date_time(date) or date_time(f"{date} {clock}"):
        # A day's number may be finer than whole seconds.
        agreed = not stamp % SECOND and found and abs(found[0] - stamp) < SECOND
        found.insert(bool(agreed), stamp)
    return next((stamp for stamp in found if 0 < stamp < LAST_STAMP), None)


def _text(header: Any, key: str) -> str:
    from astropy.io.fits import VerifyError

    try:
        return str(header.get(key, "")).strip()
    except VerifyError:
        return ""


def _load(frame: _Frame, stamp: int, kind: Kind) -> Reading:
    with _opened(frame.path) as units:
        unit = units[frame.unit]
        if frame.plane is None:
            pixels = np.squeeze(unit.data)
        else:
            axis = next(index for index, side in enumerate(unit.shape) if side > 1)
            pixels = np.squeeze(unit.section[(0,) * axis + (frame.plane,)])
    pixels = np.moveaxis(pixels[::-1], 0, -1) if pixels.ndim == 3 else pixels
    whole = pixels.dtype.kind in "iu" and pixels.itemsize <= 2 and pixels.min() >= 0
    depth = f"u{pixels.itemsize}" if whole else "f4"
    return Image(stamp, FRAME, np.ascontiguousarray(pixels, depth))
