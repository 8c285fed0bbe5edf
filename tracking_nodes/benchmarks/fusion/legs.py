"""Fusion on a planar scan alone: a recording with labelled people, or one without anybody."""

import csv
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import numpy as np

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.fusion.fused import Fused
from tracking_nodes.core.fusion.track import PERSON
from tracking_nodes.core.stamps import SECOND

SCANS, PEOPLE = "scans.bag", "people.csv"
GATE = 0.5
"""Metres from a label within which an object is that person: about half a stride and a leg."""

Labels = Mapping[int, Mapping[str, tuple[float, float]]]
"""By stamp and id: a place in the scanner's frame."""


def find_walks(folder: Path) -> list[Path]:
    return sorted(
        one.parent for one in folder.glob(f"**/{PEOPLE}") if one.with_name(SCANS).exists()
    )


def read_people(path: Path) -> Labels:
    labels: dict[int, dict[str, tuple[float, float]]] = {}
    try:
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                stamp = int(Decimal(row["stamp"]) * SECOND)
                labels.setdefault(stamp, {})[row["id"]] = float(row["x"]), float(row["y"])
    except (OSError, ArithmeticError, KeyError, TypeError, ValueError, csv.Error) as error:
        raise FileError(f"{path} is not a table of stamp,id,x,y") from error
    return labels


@dataclass
class LegsScore:
    labels: int = 0
    named: int = 0
    """Labels whose object is a `person`."""
    switches: int = 0
    errors: list[float] = field(default_factory=list)
    """For each label that has an object."""
    objects: int = 0
    people: int = 0
    """Both are summed over the scans."""
    tracks: dict[str, bool] = field(default_factory=dict)
    """Whether each was ever a `person`."""


def score_legs(steps: Iterable[Fused], labels: Labels) -> LegsScore:
    """Each label takes the nearest free object, anew in each scan."""
    found, last = LegsScore(), dict[str, str]()
    for fused in steps:
        for one in fused.objects:
            found.objects += 1
            found.people += one.label == PERSON
            found.tracks[one.id] = found.tracks.get(one.id, False) or one.label == PERSON
        free = list(fused.objects)
        for name, (x, y) in labels.get(fused.stamp, {}).items():
            found.labels += 1
            place = fused.fixed_from_lidar.apply(np.array([x, y, 0.0]))[:2]
            errors = [math.dist(one.centre[:2], place) for one in free]
            if min(errors, default=math.inf) <= GATE:
                one = free.pop(int(np.argmin(errors)))
                found.errors.append(min(errors))
                found.named += one.label == PERSON
                found.switches += last.get(name, one.id) != one.id
                last[name] = one.id
    return found
