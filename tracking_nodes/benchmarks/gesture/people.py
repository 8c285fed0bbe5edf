"""Gestures on recordings of real people: video clips, and paths of a hand in metres."""

import csv
import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.gesture.air_spotter import AirSpotter
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.gesture.spotter import PathSample
from tracking_nodes.sources.video import VIDEO_SUFFIXES

_HANGING = 0.1
"""Metres above a path's lowest place."""
CANDIDATES = [
    Limits(reach=reach, slant=slant, roughness=roughness)
    for reach, slant, roughness in product((0.35, 0.45, 0.55), (0.35, 0.5, 0.65), (0.12, 0.16, 0.2))
]


class Action(NamedTuple):
    person: str
    expected: list[str]
    """One gesture, or none."""
    clip: Path = Path()
    path: Sequence[tuple[float, ...]] = ()
    """Time, the user's right and up."""


class GestureTally(NamedTuple):
    right: int
    gestures: int
    quiet: int
    others: int

    @classmethod
    def of(cls, outcomes: Iterable[tuple[Action, list[str]]]) -> "GestureTally":
        marks = [(bool(action.expected), found == action.expected) for action, found in outcomes]
        gestures, others = (
            [ok for wanted, ok in marks if wanted is kind] for kind in (True, False)
        )
        return cls(sum(gestures), len(gestures), sum(others), len(others))

    def shares(self) -> tuple[str, str]:
        return _share(self.right, self.gestures), _share(self.quiet, self.others)

    @property
    def balance(self) -> float:
        return self.right / max(self.gestures, 1) + self.quiet / max(self.others, 1)


def read_clips(folder: Path) -> list[Action]:
    """A folder for each gesture, and any others for actions that are none."""
    videos = sorted(path for path in folder.glob("*/*") if path.suffix.lower() in VIDEO_SUFFIXES)
    return [Action(_person(path.stem), _expected(path.parent.name), path) for path in videos]


def read_paths(file: Path) -> list[Action]:
    paths = defaultdict(list)
    try:
        with gzip.open(file, "rt", encoding="utf-8-sig", newline="") as text:
            for row in csv.DictReader(text):
                paths[row["clip"], row["label"]].append(tuple(float(row[key]) for key in "txy"))
    except (KeyError, ValueError, TypeError, EOFError, gzip.BadGzipFile) as error:
        raise FileError(f"{file} is no gzipped table of clip, label, t, x and y: {error}") from None
    return [Action(_person(clip), _expected(name), path=p) for (clip, name), p in paths.items()]


def spot_path(action: Action, limits: Limits) -> list[str]:
    """A path has no detector to say when the arm hangs, so its lowest place so far stands in."""
    spotter, lowest = AirSpotter(limits), accumulate((y for *_, y in action.path), min)
    samples = (
        PathSample(t, x, y, y < low + _HANGING)
        for (t, x, y), low in zip(action.path, lowest, strict=True)
    )
    verdicts = [*map(spotter.add, samples), spotter.end()]
    return [verdict.name for verdict in verdicts if verdict and verdict.name in GESTURES]


def limits_without_each(paths: Sequence[Action]) -> dict[str, Limits]:
    """By person: the candidate that does best on everyone else's paths."""
    outcomes = {limits: [(one, spot_path(one, limits)) for one in paths] for limits in CANDIDATES}

    def best(person: str) -> Limits:
        others = {k: [o for o in found if o[0].person != person] for k, found in outcomes.items()}
        return max(others, key=lambda limits: GestureTally.of(others[limits]).balance)

    return {person: best(person) for person in sorted({one.person for one in paths})}


def _person(name: str) -> str:
    return next(iter(re.findall(r"(?:^|_)(s\d+)(?:_|$)", name)), "all")


def _expected(label: str) -> list[str]:
    return [label] if label in GESTURES else []


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "-"
