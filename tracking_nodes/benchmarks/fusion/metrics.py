"""Scores tracked objects against labelled ones."""

import importlib.util
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.benchmarks.coverage import within_bound
from tracking_nodes.benchmarks.track_eval import sequence_data
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import assign
from tracking_nodes.core.fusion.fused import Fused, TrackedObject
from tracking_nodes.core.fusion.target_covariance import covariances
from tracking_nodes.core.fusion.track import CREEP, PERSON
from tracking_nodes.core.geometry.pose import Vector
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Box3D, Boxes3D

REACH = 30.0
_ALLOWANCE = 0.5
_MOVING = 0.5
"""In m/s. The labels of parked vehicles drift more slowly, with the errors of odometry."""
OWN_REACH, BRIEF = 2.0, 20
"""Metres from the LiDAR within which a mover is taken for the vehicle's own body; and the sweeps
with a speed, under which a track's motion is more likely an error than traffic."""
_PEOPLE = ("Pedestrian", "Person_sitting", "Cyclist")
_VEHICLES = ("Car", "Van", "Truck")


class ScoredSweep(NamedTuple):
    """One sweep, in the fixed frame."""

    stamp: int
    labels: list[Box3D]
    near: Array
    """Which labels are within reach."""
    objects: list[TrackedObject]
    """Those whose middle is in the image."""
    claimed: Array
    """Which of those are within reach and have a label."""
    others: list[TrackedObject]
    filters: Mapping[str, Array] = {}
    """The covariance of each track's filter, by id."""
    lidar: Vector = (0.0, 0.0, 0.0)


def moment_of(fused: Fused, labels: Boxes3D) -> ScoredSweep:
    """`labels` are in the LiDAR's frame."""
    pose = fused.fixed_from_lidar
    placed = [Box3D(pose @ one.pose, one.size, 1, one.label, one.id) for one in labels.boxes]
    near = np.array([np.hypot(*one.pose.translation[:2]) <= REACH for one in labels.boxes], bool)
    centres = np.array([one.centre for one in fused.objects]).reshape(-1, 3) - pose.translation
    shown = np.zeros(len(centres), bool)
    if registration := fused.registration:
        shown = registration.view.lens.pinhole.contains(registration.view.pixels(centres))
    named = np.array([bool(one.label) for one in fused.objects], bool)
    claimed = (named & (np.hypot(*centres[:, :2].T) <= REACH))[shown]
    objects = [one for one, is_shown in zip(fused.objects, shown, strict=True) if is_shown]
    others = [one for one, is_shown in zip(fused.objects, shown, strict=True) if not is_shown]
    return ScoredSweep(fused.stamp, placed, near, objects, claimed, others, lidar=pose.translation)


@dataclass
class FusionScore:
    boxes: int = 0
    doubled: int = 0
    errors: list[float] = field(default_factory=list)
    """Between the centres, for each box that holds a track."""
    switches: int = 0
    named_right: int = 0
    """Of those boxes."""
    people: int = 0
    people_named: int = 0
    """Boxes of pedestrians and cyclists, and those whose track is a `person`."""
    others_named: int = 0
    """Any other boxes whose track is."""
    claims: int = 0
    right_claims: int = 0
    parked: list[float] = field(default_factory=list)
    """The speeds of tracks on parked vehicles."""
    moving: list[float] = field(default_factory=list)
    """The velocity errors of tracks on whatever moves."""
    scenery: list[float] = field(default_factory=list)
    """The speeds of objects in the image, at any range, in no box but a parked vehicle's."""
    centres_held: list[bool] = field(default_factory=list)
    velocities_held: list[bool] = field(default_factory=list)
    """Whether each error is within the 95% bound that the track would have as `fusion/target`."""

    def judge_bounds(
        self, one: TrackedObject, of_filter: Array, label: Box3D, velocity: Array | None
    ) -> None:
        of_centre, of_velocity = covariances(one, of_filter)
        off = np.subtract(one.centre, label.pose.translation)
        self.centres_held.append(bool(within_bound(off, of_centre)))
        if velocity is not None:
            self.velocities_held.append(bool(within_bound(one.velocity - velocity, of_velocity)))


def score(moments: Sequence[ScoredSweep]) -> FusionScore:
    found, (parked, velocities) = FusionScore(), _motions(moments)
    last: dict[str, str] = {}
    for moment in moments:
        objects = moment.objects + moment.others
        holds, errors = _holding(moment.labels, objects)
        pairs = zip(*linear_sum_assignment(np.where(holds, errors, 1e6)), strict=True)
        matches = {row: column for row, column in pairs if holds[row, column]}
        right = {c for r, c in matches.items() if moment.labels[r].label == objects[c].label}
        movers = np.array([one.id not in parked for one in moment.labels], bool)
        still = ~holds[movers, : len(moment.objects)].any(axis=0)
        found.scenery += [math.hypot(*objects[k].velocity) for k in np.flatnonzero(still)]
        found.claims += int(moment.claimed.sum())
        found.right_claims += len(right.intersection(np.flatnonzero(moment.claimed)))
        for row in np.flatnonzero(moment.near):
            found.boxes += 1
            human = moment.labels[row].label in _PEOPLE
            found.people += human
            found.doubled += int(holds[row].sum() > 1)
            if row in matches:
                name, one = moment.labels[row].id, objects[matches[row]]
                found.errors.append(errors[row, matches[row]])
                found.named_right += matches[row] in right
                found.people_named += human and one.label == PERSON
                found.others_named += not human and one.label == PERSON
                found.switches += last.get(name, one.id) != one.id
                last[name] = one.id
                if one.id in moment.filters:
                    velocity = velocities.get((name, moment.stamp))
                    found.judge_bounds(one, moment.filters[one.id], moment.labels[row], velocity)
                if name in parked:
                    found.parked.append(math.hypot(*one.velocity))
                elif math.hypot(*(true := velocities.get((name, moment.stamp), (0, 0)))) > _MOVING:
                    found.moving.append(math.dist(one.velocity, true))
    return found


class MoverTally(NamedTuple):
    """Objects in all directions, summed over the sweeps. Outside the image nothing is labelled."""

    objects: int
    moving: int
    unlabelled: int
    """Those with a speed that are in no labelled mover's box: traffic too, so a bound on errors."""
    brief: int
    """Those of them whose track has a speed in fewer than `BRIEF` sweeps."""
    own_body: int
    """Those of them within `OWN_REACH`."""


def movers_all_round(moments: Sequence[ScoredSweep]) -> MoverTally:
    parked, _ = _motions(moments)
    sweeps = Counter[str]()
    unlabelled, total, own_body = [], 0, 0
    for moment in moments:
        objects = moment.objects + moment.others
        moving = [one for one in objects if math.hypot(*one.velocity) > CREEP]
        held, _ = _holding([one for one in moment.labels if one.id not in parked], moving)
        rest = [moving[k] for k in np.flatnonzero(~held.any(axis=0))]
        sweeps.update(one.id for one in moving)
        unlabelled += [one.id for one in rest]
        total += len(objects)
        own_body += sum(math.dist(one.centre[:2], moment.lidar[:2]) < OWN_REACH for one in rest)
    brief = sum(sweeps[name] < BRIEF for name in unlabelled)
    return MoverTally(total, sweeps.total(), len(unlabelled), brief, own_body)


def hota(moments: Sequence[ScoredSweep]) -> float | None:
    """Of the labelled tracks, by the IoU of footprints. None if TrackEval is not installed."""
    if importlib.util.find_spec("trackeval") is None:
        return None
    from trackeval.metrics import HOTA

    frames = []
    for moment in moments:
        objects = moment.objects + moment.others
        fits = np.array([[_iou(a, b) * bool(b.label) for b in objects] for a in moment.labels])
        fits = fits.reshape(len(moment.labels), len(objects))
        # A track belongs with its label, whichever side of the reach or the border its middle is.
        kept = np.append(moment.claimed, np.zeros(len(moment.others), bool))
        for row, column in assign(fits).items():
            kept[column] = moment.near[row]
        true_ids = np.array([one.id for one in moment.labels], str)[moment.near]
        track_ids = np.array([one.id for one in objects], str)[kept]
        frames.append((true_ids, track_ids, fits[moment.near][:, kept]))
    return float(np.mean(HOTA().eval_sequence(sequence_data(frames))["HOTA"]))


def _holding(labels: Sequence[Box3D], objects: Sequence[TrackedObject]) -> tuple[Array, Array]:
    """(labels, objects): whether the box holds the object's centre, and how far off that is."""
    centres = np.array([one.centre for one in objects]).reshape(-1, 3)
    shape = len(labels), len(objects), 3
    local = np.array([one.pose.inverse().apply(centres) for one in labels]).reshape(shape)
    halves = np.array([one.size for one in labels]).reshape(-1, 1, 3) / 2
    return (np.abs(local) <= halves + _ALLOWANCE).all(axis=2), np.linalg.norm(local, axis=2)


def _motions(moments: Sequence[ScoredSweep]) -> tuple[set[str], dict[tuple[str, int], Array]]:
    """The parked vehicles; and by id and stamp, velocities from the labels two sweeps each way."""
    paths, vehicles = defaultdict[str, dict[int, Array]](dict), set()
    for moment in moments:
        for one in moment.labels:
            paths[one.id][moment.stamp] = np.array(one.pose.translation[:2])
            vehicles |= {one.id} if one.label in _VEHICLES else set()
    velocities = {}
    for name, path in paths.items():
        stamps = list(path)
        for before, now, after in zip(stamps, stamps[2:], stamps[4:], strict=False):
            velocities[name, now] = (path[after] - path[before]) * SECOND / (after - before)
    spans = {name: np.hypot(*np.ptp(list(paths[name].values()), axis=0)) for name in vehicles}
    drifts = {name: spans[name] * SECOND / max(np.ptp(list(paths[name])), 1) for name in vehicles}
    return {name for name in vehicles if drifts[name] < _MOVING}, velocities


def _iou(label: Box3D, one: TrackedObject) -> float:
    x, y, _ = label.pose.rotation_matrix[:, 0]
    dx, dy, _ = np.subtract(one.centre, label.pose.translation).tolist()
    if np.hypot(dx, dy) > label.size[0] + one.size[0]:
        return 0.0
    true = (0.0, 0.0), label.size[:2], float(np.degrees(np.arctan2(y, x)))
    _, corners = cv2.rotatedRectangleIntersection(
        true, ((dx, dy), one.size[:2], np.degrees(one.yaw))
    )
    common = 0.0 if corners is None else cv2.contourArea(cv2.convexHull(corners))
    return common / (label.size[0] * label.size[1] + one.size[0] * one.size[1] - common)
