"""Measures the wavefronts in a source's Hartmann frames, and writes their files."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.sky.wavefront import HartmannSensor, Wavefront
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.replay.results.csv_file import CsvFile
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.sky.skies import REFERENCE
from tracking_nodes.sources.source import Entry, Source
from tracking_nodes.storage.drafts import writing_in

_TERMS, _SLOPES, _PICTURE = WAVEFRONT_FILES = "zernike.csv", "slopes.csv", "spots.png"


def read_reference(source: Source, name: str | None, topic: str | None) -> Array:
    """The mean frame of the source `name`, or else of `source`'s own reference."""
    if name:
        with open_source(name) as other:
            return _mean(_entries(other, topic if topic in other.topics else None))
    if REFERENCE not in source.topics:
        raise ParameterError("name the frame of a flat wavefront with --reference")
    return _mean(source.read([REFERENCE]))


def measure_wavefronts(
    sensor: HartmannSensor, source: Source, topic: str | None
) -> tuple[list[tuple[int, Wavefront]], Array]:
    """Each with its stamp, and the last frame that had one. The source notes the others."""
    found, faults = [], []
    for entry in _entries(source, topic):
        try:
            image = _image(entry)
            found.append((image.stamp, sensor.measure(image.pixels)))
            last = image.pixels
        except DataError as error:
            faults.append(error)
    if not found:
        raise faults[0]
    if faults:
        source.note(f"{len(faults)} of the frames are left out: {faults[0]}")
    return found, last


def write_wavefronts(
    folder: Path,
    found: list[tuple[int, Wavefront]],
    optics: tuple[float, float] | None,
    pixels: Array,
) -> None:
    with writing_in(folder) as draft:
        _write(draft, found, optics, pixels)
        for file in list(draft.iterdir()):
            file.replace(folder / file.name)


def terms_of(wavefront: Wavefront, optics: tuple[float, float] | None) -> Mapping[int, float]:
    """In micrometres where the optics are known."""
    if optics:
        return {index: 1e6 * value for index, value in wavefront.metres(*optics).items()}
    return wavefront.terms


def _write(
    folder: Path,
    found: list[tuple[int, Wavefront]],
    optics: tuple[float, float] | None,
    pixels: Array,
) -> None:
    last = found[-1][1]
    names = [f"z{index}_{'um' if optics else 'px'}" for index in last.terms]
    with (
        closing(CsvFile(folder / _TERMS, ["stamp", *names])) as terms,
        closing(CsvFile(folder / _SLOPES, ["stamp", "x", "y", "dx", "dy"])) as slopes,
    ):
        for stamp, one in found:
            terms.write(seconds_text(stamp), *(f"{v:.6g}" for v in terms_of(one, optics).values()))
            for row in np.column_stack([one.lenslets, one.shifts]):
                slopes.write(seconds_text(stamp), *(f"{value:.4f}" for value in row))
    (folder / _PICTURE).write_bytes(cv2.imencode(".png", last.drawn_on(pixels))[1].tobytes())


def _mean(entries: Iterator[Entry]) -> Array:
    total, count = _image(next(entries)).pixels.astype(float), 1
    for pixels in (_image(entry).pixels for entry in entries):
        if pixels.shape != total.shape:
            raise DataError("the reference's frames differ in size; name one of them")
        total, count = total + pixels, count + 1
    return total / count


def _entries(source: Source, topic: str | None) -> Iterator[Entry]:
    topics = source.topics.values()
    # A float image has the encoding of depth.
    names = [t.name for t in topics if t.kind in (Image, Depth) and t.count and t.name != REFERENCE]
    chosen = [name for name in names if not topic or name == absolute_topic(topic)]
    if len(chosen) != 1:
        cure = f"name one of {', '.join(names)} with --topic" if names else "it has no images"
        raise ParameterError(f"{source.name}: {cure}")
    return source.read(chosen)


def _image(entry: Entry) -> Image:
    image = entry.decode(Image)
    assert isinstance(image, Image)
    return image
