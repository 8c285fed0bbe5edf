"""`tracking-nodes wavefront`."""

from argparse import Namespace

import numpy as np

from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.core.sky import zernike
from tracking_nodes.core.sky.wavefront import HartmannSensor, Pupil, Wavefront
from tracking_nodes.replay.wavefronts import (
    WAVEFRONT_FILES,
    measure_wavefronts,
    read_reference,
    terms_of,
    write_wavefronts,
)
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.terminal import print_table, say


def run(options: Namespace) -> int:
    if bool(options.pixel_size) != bool(options.focal_length):
        raise ParameterError("give --pixel-size and --focal-length together")
    for name in WAVEFRONT_FILES if options.out and not options.overwrite else ():
        if (options.out / name).exists():
            raise FileError(f"{options.out} holds {name}; choose another --out, or add --overwrite")
    pupil = Pupil(*options.pupil) if options.pupil else None
    with open_source(options.source) as source:
        sensor = HartmannSensor(
            read_reference(source, options.reference, options.topic), options.terms, pupil
        )
        found, last = measure_wavefronts(sensor, source, options.topic)
    optics = options.pixel_size and (options.pixel_size * 1e-6, options.focal_length * 1e-3)
    if options.out:
        write_wavefronts(options.out, found, optics, last)
    _print([one for _, one in found], optics)
    for note in source.notes:
        say(f"Note: {note}")
    if options.out:
        say(f"Results: {options.out.resolve()}")
    return 0


def _print(found: list[Wavefront], optics: tuple[float, float] | None) -> None:
    last, table = found[-1], np.array([list(terms_of(one, optics).values()) for one in found])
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
