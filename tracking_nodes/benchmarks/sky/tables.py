"""`tracking-nodes bench sky`."""

import itertools
import math
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.feeding import images_in
from tracking_nodes.benchmarks.sky.benchmark import WITHIN, SkyTally, run_field, sep_peer
from tracking_nodes.benchmarks.sky.hartmann import centroid_errors, term_errors
from tracking_nodes.benchmarks.suite_options import chosen, values_for
from tracking_nodes.core.arrays import rms
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.sky.parameters import SkyParameters
from tracking_nodes.core.sky.sky import Sky
from tracking_nodes.core.sky.wavefront import HartmannSensor, Pupil
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.sky.spot_pattern import PUPIL, SpotPattern
from tracking_nodes.sources.simulator.sky.star_field import StarField
from tracking_nodes.terminal import print_table, progress, say

_NODE = "sky"
_PARTS = ("real", "hartmann", "speed", "fields")
_MODES = ("sidereal", "gaze")
_FIELDS, _PEER_FIELDS = 10, 3
_SIZES = ((512, 500), (1024, 2000), (2048, 2000))
"""Of the timed fields: pixels across, and stars."""
_TIMED_FRAMES = 30


def run(options: Namespace) -> int:
    values = values_for(_NODE, options)
    parts = chosen(options.parts, _PARTS)
    if not sep_peer():
        say("SEP is left out; `pip install sep` brings it.")
    if "real" in parts:
        _real(options.data, values)
    if "hartmann" in parts:
        _hartmann()
    if "speed" in parts:
        _speed(values)
    for mode in _MODES if "fields" in parts else ():
        _fields(mode, values)
    return 0


def _real(data: Path, values: Mapping[str, Any]) -> None:
    """A frame beside one with `ref` in its name is a Hartmann sensor's."""
    files = sorted(f for f in data.rglob("[!.]*") if f.suffix.lower() in (".fits", ".fit", ".fts"))
    if not files:
        raise FileError(f"{data} holds no FITS file; name another folder, or leave out part real")
    references = {path.parent: path for path in files if "ref" in path.stem.lower()}
    rows = []
    for path in (path for path in files if path not in references.values()):
        try:
            if reference := references.get(path.parent):
                found = HartmannSensor(_image(reference).pixels).measure(_image(path).pixels)
                text = f"{len(found.shifts)} spots matched and {found.unmatched} not"
                text += f"; the terms leave {found.residual:.2f} px"
            else:
                text = "; ".join(
                    "a streak of {:.0f} px at {:.0f}, {:.0f}, turned by {:.1f}°".format(
                        one.blob.length, *one.blob.place, math.degrees(one.blob.angle)
                    )
                    for one in Sky(SkyParameters.pick(values)).detect(_image(path)).detections
                )
        except (DataError, FileError) as error:
            text = str(error)
        rows.append((path.relative_to(data), text or "no streak"))
    print_table("Real frames", rows, ("File", "Found"), left=2)


def _image(path: Path) -> Image:
    return next(images_in(open_source(path)))


def _hartmann() -> None:
    # Weak enough that each spot stays in its lenslet's square, which thresholds need.
    patterns = SpotPattern(0.3), SpotPattern(0.3, daylight=2000)
    bright, dim = (centroid_errors(one, list(map(one.image, range(10)))) for one in patterns)
    rows = [(name, f"{bright[name]:.3f}", f"{dim[name]:.3f}") for name in bright]
    columns = "Method", *(f"Sky of {one.daylight:.0f} e" for one in patterns)
    print_table("Centroid error (px) of simulated Hartmann spots", rows, columns)
    pattern = SpotPattern()
    images = list(map(pattern.image, range(10)))
    given, found = (term_errors(pattern, images, pupil) for pupil in (Pupil(*PUPIL), None))
    terms = [(index, f"{given[index]:.1%}", f"{found[index]:.1%}") for index in given]
    title = f"Zernike terms, the largest error in {len(images)} frames"
    print_table(title, terms, ("Noll", "Pupil given", "Pupil found"))


def _speed(values: Mapping[str, Any]) -> None:
    rows, peer = [], sep_peer()
    for (size, stars), mode in itertools.product(_SIZES, _MODES):
        ours, theirs = SkyTally(), SkyTally()
        field = StarField(mode, size=size, stars=stars, frames=_TIMED_FRAMES)
        run_field(field, values, ours, peer and (peer, theirs))
        beside = [_cost(theirs), f"{ours.seconds / theirs.seconds:.2f}"] if peer else ["", ""]
        rows.append((f"{size}x{size}", mode, _cost(ours), *beside))
    print_table("CPU a frame", rows, ("Size", "Mode", "sky (ms)", "SEP (ms)", "Ratio"), left=2)


def _fields(mode: str, values: Mapping[str, Any]) -> None:
    ours, theirs, peer = SkyTally(), SkyTally(), sep_peer()
    with progress(mode) as advance:
        for seed in range(_FIELDS):
            beside = (peer, theirs) if peer and seed < _PEER_FIELDS else None
            run_field(StarField(mode, 1000 + seed, targets=30, frames=40), values, ours, beside)
            advance((seed + 1) / _FIELDS)
    totals = {
        f"Confirmed within {WITHIN} frames": f"{ours.confirmed} of {ours.targets}",
        "False tracks": f"{ours.false_tracks} in {ours.frames} frames",
        "False streaks": ours.streaks,
    }
    print_table(f"{mode}: 2,000 simulated stars, targets at a peak SNR of 4", totals.items())
    rows = [
        (
            name,
            f"{len(one.misses) / one.chances:.1%}",
            f"{rms(np.array(one.misses or [math.nan])):.2f}",
            f"{one.others / one.scored:.2f}",
            f"{fmean(one.background):.1f}",
            _cost(one),
        )
        for name, one in ((_NODE, ours), ("SEP", theirs))
        if one.frames
    ]
    columns = "", "Targets seen", "Error (px)", "Other reports", "Background error (e)", "CPU (ms)"
    print_table(f"In each frame from the {WITHIN}th on", rows, columns)


def _cost(tally: SkyTally) -> str:
    return f"{1000 * tally.seconds / tally.frames:.1f}"
