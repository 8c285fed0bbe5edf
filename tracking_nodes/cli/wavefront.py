"""`tracking-nodes wavefront`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, FileError, ParameterError
from tracking_nodes.core.sky import zernike
from tracking_nodes.core.sky.wavefront import HartmannSensor, Pupil, Wavefront
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.readings import Depth, Image
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.replay.results.csv_file import CsvFile
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.sky.skies import REFERENCE
from tracking_nodes.sources.source import Entry, Source
from tracking_nodes.storage.drafts import writing_in
from tracking_nodes.terminal import print_table, say

_TERMS, _SLOPES, _PICTURE = "zernike.csv", "slopes.csv", "spots.png"


def run(options: Namespace) -> int:
    if bool(options.pixel_size) != bool(options.focal_length):
        raise ParameterError("give --pixel-size and --focal-length together")
    for name in (_TERMS, _SLOPES, _PICTURE) if options.out and not options.overwrite else ():
        if (options.out / name).exists():
            raise FileError(f"{options.out} holds {name}; choose another --out, or add --overwrite")
    pupil = Pupil(*options.pupil) if options.pupil else None
    found: list[tuple[int, Wavefront]] = []
    faults: list[DataError] = []
    with closing(open_source(options.source)) as source:
        sensor = HartmannSensor(_reference(options, source), options.terms, pupil)
        for entry in _entries(source, options.topic):
            try:
                image = _image(entry)
                found.append((image.stamp, sensor.measure(image.pixels)))
                last = image.pixels
            except DataError as error:
                faults.append(error)
    if not found:
        raise faults[0]
    optics = options.pixel_size and (options.pixel_size * 1e-6, options.focal_length * 1e-3)
    if options.out:
        with writing_in(options.out) as draft:
            _write(draft, found, optics, last)
            for file in list(draft.iterdir()):
                file.replace(options.out / file.name)
    _print([one for _, one in found], optics)
    for note in source.notes:
        say(f"Note: {note}")
    if faults:
        say(f"Note: {len(faults)} of the frames are left out: {faults[0]}")
    if options.out:
        say(f"Results: {options.out.resolve()}")
    return 0


def _reference(options: Namespace, source: Source) -> Array:
    """The mean of its frames."""
    if options.reference:
        with closing(open_source(options.reference)) as other:
            return _mean(_entries(other, options.topic if options.topic in other.topics else None))
    if REFERENCE not in source.topics:
        raise ParameterError("name the frame of a flat wavefront with --reference")
    return _mean(source.read([REFERENCE]))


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


def _values(wavefront: Wavefront, optics: tuple[float, float] | None) -> Mapping[int, float]:
    """In micrometres where the optics are known."""
    if optics:
        return {index: 1e6 * value for index, value in wavefront.metres(*optics).items()}
    return wavefront.terms


def _print(found: list[Wavefront], optics: tuple[float, float] | None) -> None:
    last, table = found[-1], np.array([list(_values(one, optics).values()) for one in found])
    facts = {
        "Frames": len(found),
        "Spots matched": f"{len(last.shifts)}, and {last.unmatched} not",
        "Pupil (px)": "x {:.1f}, y {:.1f}, radius {:.1f}".format(*last.pupil),
        "Shift left unexplained (px)": f"{last.residual:.3f}",
    }
    print_table("Hartmann spots", facts.items())
    width = 4 if len(found) > 1 else 3
    rows = [
        (index, zernike.name(index), f"{values.mean():.4f}", f"{values.std():.4f}")[:width]
        for index, values in zip(last.terms, table.T, strict=True)
    ]
    columns = "Noll", "Name", f"RMS ({'µm' if optics else 'px'})", "Spread over frames"
    print_table("Zernike terms", rows, columns[:width], left=2)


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
            terms.write(seconds_text(stamp), *(f"{v:.6g}" for v in _values(one, optics).values()))
            for row in np.column_stack([one.lenslets, one.shifts]):
                slopes.write(seconds_text(stamp), *(f"{value:.4f}" for value in row))
    (folder / _PICTURE).write_bytes(cv2.imencode(".png", last.drawn_on(pixels))[1].tobytes())
