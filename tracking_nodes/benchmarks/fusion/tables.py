"""`tracking-nodes bench fusion`."""

from argparse import Namespace
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from tracking_nodes.benchmarks.fusion.benchmark import (
    find_drives,
    moments_of,
    moments_on_lidar_odometry,
    steps_of,
)
from tracking_nodes.benchmarks.fusion.legs import (
    GATE,
    PEOPLE,
    SCANS,
    Labels,
    find_walks,
    read_people,
    score_legs,
)
from tracking_nodes.benchmarks.fusion.metrics import (
    BRIEF,
    OWN_REACH,
    REACH,
    ScoredSweep,
    hota,
    movers_all_round,
    score,
)
from tracking_nodes.benchmarks.fusion.scaling import POINTS, time_fields
from tracking_nodes.benchmarks.fusion.speed import DENSER, Timings, time_fusion
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.fusion.track import CREEP, PERSON
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.terminal import print_table, progress, say

_BAGS = (".bag", ".db3", ".mcap", ".zstd")
_COLUMNS = ("", "LiDAR alone", "With the labels' 2D boxes", "Alone, on lidar_odometry")


def run(options: Namespace) -> int:
    drives: list[Path] = []
    recordings: dict[Path, Labels] = {}
    for path in (Path(name).expanduser() for name in options.data):
        walks = find_walks(path)
        recordings |= {walk / SCANS: read_people(walk / PEOPLE) for walk in walks}
        if not walks and (path.is_file() or any(one.suffix in _BAGS for one in path.glob("*"))):
            recordings[path] = {}
        elif not walks or any(path.glob("**/velodyne_points")):
            drives += find_drives(path)
    Fusion.warm_up()
    for recording, labels in recordings.items():
        print_table(f"{recording}: the LiDAR alone", _scans(recording, labels).items())
    for drive in drives:
        with closing(open_source(drive)) as source, progress(drive.name) as advance:
            columns = []
            for with_boxes in (False, True):
                columns.append(_accuracy(list(moments_of(source, with_boxes)), with_boxes))
                advance(len(columns) / 4)
            columns.append(_accuracy(moments_on_lidar_odometry(source), with_boxes=False))
            timings = time_fusion(source)
            detected = list(moments_of(source, True, options.model)) if options.model else []
        names = columns[1] | columns[0]
        rows = ((name, *(one.get(name, "-") for one in columns)) for name in names)
        print_table(f"{drive}: labelled objects within {REACH:g} m", rows, _COLUMNS)
        if detected:
            # A detector's class names are not the labels', so the rows that compare them are void.
            found = _accuracy(detected, with_boxes=True).items()
            print_table(f"With {options.model}", (one for one in found if "right" not in one[0]))
        print_table("CPU time a sweep, with the 2D boxes", _speed(timings).items())
        for note in source.notes:
            say(f"Note: {note}")
    if drives:
        _scaling()
    return 0


def _accuracy(moments: list[ScoredSweep], with_boxes: bool) -> dict[str, object]:
    found = score(moments)
    rows: dict[str, object] = {
        "Labelled boxes": found.boxes,
        "Hold a track's centre": _share(len(found.errors), found.boxes),
        "Hold two": _share(found.doubled, found.boxes),
        "Centre error, median (m)": _percentiles(found.errors, 50),
        "Id switches": found.switches,
        "Speed of parked vehicles, median and most (m/s)": _percentiles(found.parked, 50, 100),
        "Still objects in the image that are said to move": _share(
            sum(speed > CREEP for speed in found.scenery), len(found.scenery)
        ),
        "Velocity error of movers, median and 95% (m/s)": _percentiles(found.moving, 50, 95),
    }
    for name, held in (("Centres", found.centres_held), ("Velocities", found.velocities_held)):
        rows[f"{name} within the 95% bound"] = _share(sum(held), len(held))
    rows |= _all_round(moments)
    if with_boxes:
        rows["Labelled tracks that are right"] = _share(found.right_claims, found.claims)
        rows["Held boxes with the right label"] = _share(found.named_right, len(found.errors))
        quality = hota(moments)
        rows["HOTA"] = "needs TrackEval" if quality is None else f"{quality:.3f}"
    else:
        rows["Pedestrians and cyclists that are `person`"] = _share(
            found.people_named, found.people
        )
        rows["Vehicles that are `person`"] = _share(found.others_named, found.boxes - found.people)
        labels = [one.label for moment in moments for one in moment.objects + moment.others]
        rows["All objects that are `person`"] = _share(labels.count(PERSON), len(labels))
    return rows


def _all_round(moments: list[ScoredSweep]) -> dict[str, str]:
    found = movers_all_round(moments)
    counts = {
        "All round: objects with a speed, a sweep": found.moving,
        "  not a labelled mover": found.unlabelled,
        f"  and with a speed in under {BRIEF} sweeps": found.brief,
        f"  or within {OWN_REACH:g} m of the LiDAR": found.own_body,
    }
    return {
        name: f"{count / max(len(moments), 1):.2f} ({_share(count, found.objects)})"
        for name, count in counts.items()
    }


def _scaling() -> None:
    with progress("fields of posts"):
        costs = time_fields()
    added = [
        f"{1e6 * (b.seconds - a.seconds) / max(b.objects - a.objects, 1):.0f}"
        for a, b in pairwise(costs)
    ]
    rows = [
        (one.objects, f"{1000 * one.seconds:.1f}", each)
        for one, each in zip(costs, ["-", *added], strict=True)
    ]
    columns = "Objects", "CPU ms a sweep", "µs for each one more"
    print_table(f"Made-up fields of posts, of {POINTS:,} points each", rows, columns)


def _scans(recording: Path, labels: Labels) -> dict[str, object]:
    with closing(open_source(recording)) as source, progress(recording.name):
        found = score_legs((step.result for _, step in steps_of(source, False)), labels)
    rows: dict[str, object] = {}
    if labels:
        rows = {
            "Labels": found.labels,
            f"With an object within {GATE:g} m": _share(len(found.errors), found.labels),
            "With an object that is `person`": _share(found.named, found.labels),
            "Id switches": found.switches,
            "Centre error, median (m)": _percentiles(found.errors, 50),
        }
    return rows | {
        "Objects that are `person`, over all scans": _share(found.people, found.objects),
        "Tracks that ever are": f"{sum(found.tracks.values())} of {len(found.tracks)}",
    }


def _speed(timings: Timings) -> dict[str, str]:
    objects, camera = fmean(timings.objects), fmean(timings.camera)
    dense = fmean(timings.dense)
    growth = dense / fmean(timings.objects[: len(timings.dense)])
    rows = {
        "Points": f"{fmean(timings.points):,.0f}",
        "Tracked objects": f"{1000 * objects:.1f} ms",
        "Depth image and coloured cloud": f"{1000 * camera:.1f} ms",
        f"Objects from {DENSER} times the points": f"{1000 * dense:.0f} ms, {growth:.1f} times",
    }
    if not any(timings.peer):
        return rows | {"Open3D": "not installed"}
    peer = fmean(timings.peer)
    return rows | {
        "Open3D's voxel filter, plane fit and DBSCAN": f"{1000 * peer:.1f} ms",
        "Objects, as a share of that": f"{objects / peer:.3f}",
        "With depth and colour": f"{(objects + camera) / peer:.3f}",
    }


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _percentiles(values: list[float], *ranks: int) -> str:
    return ", ".join(f"{value:.2f}" for value in np.percentile(values, ranks)) if values else "-"
