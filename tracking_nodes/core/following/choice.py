"""Who is meant by a click, a gesture or "the nearest person". Raises DataError if nobody is."""

from collections.abc import Callable, Sequence

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.following.observations import PERSON_LENGTH
from tracking_nodes.core.following.track import FollowerTrack
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo, Detection

_CLICK_REACH = 0.5
"""Metres from an object's outline within which a click chooses it, since clicks are imprecise."""
_ARM = 0.9
"""Metres from a person's centre to their raised hand, with the error of both."""
_CLEARLY_NEARER = 0.25
"""Metres by which a hand must be nearer to one person than to any other."""


def clicked(place: complex, tracks: Sequence[FollowerTrack]) -> FollowerTrack:
    near = [one for one in tracks if abs(one.place - place) <= one.last.length / 2 + _CLICK_REACH]
    if not near:
        raise DataError(f"no object is at {place.real:.2f}, {place.imag:.2f}")
    return min(near, key=lambda one: abs(one.place - place))


def nearest(
    robot: complex, tracks: Sequence[FollowerTrack], labels: Sequence[str]
) -> FollowerTrack:
    if not (found := _people(tracks, labels)):
        what = f"labelled {' or '.join(labels)}" if labels else "of a person's size"
        raise DataError(f"none of the {len(tracks)} objects in view is {what}; click on one")
    return min(found, key=lambda one: abs(one.place - robot))


def gesturing(
    hand: Detection,
    frame_from_camera: Pose,
    info: CameraInfo | None,
    tracks: Sequence[FollowerTrack],
    labels: Sequence[str],
) -> FollowerTrack:
    """By the hand's position, or else by its bearing. Unlabelled objects come second."""
    apart = _distance_from(hand, frame_from_camera, info)
    within = [one for one in tracks if apart(one.place) <= _ARM]
    found = _people(within, labels) or [one for one in _people(within, ()) if not one.label]
    found.sort(key=lambda one: apart(one.place))
    if not found:
        raise DataError(f"nobody stands where the {hand.label} was made")
    # A bearing does not say which of two people in line has raised a hand.
    lead = _CLEARLY_NEARER if hand.position else 2 * _CLEARLY_NEARER
    if len(found) > 1 and apart(found[1].place) - apart(found[0].place) < lead:
        raise DataError(f"the {hand.label} could be from either of two people")
    return found[0]


def _people(tracks: Sequence[FollowerTrack], labels: Sequence[str]) -> list[FollowerTrack]:
    if labels:
        return [one for one in tracks if one.label in map(str.lower, labels)]
    return [one for one in tracks if one.last.length <= PERSON_LENGTH]


def _distance_from(
    hand: Detection, frame_from_camera: Pose, info: CameraInfo | None
) -> Callable[[complex], float]:
    if hand.position:
        place = complex(*frame_from_camera.apply(np.array(hand.position))[:2])
        return lambda other: abs(other - place)
    if info is None or not (info.k[0, 0] > 0 and info.k[1, 1] > 0):
        raise DataError(f"the {hand.label} has no position, and there is no usable camera_info")
    ray = np.append((np.array(hand.box.centre) - info.k[:2, 2]) / info.k.diagonal()[:2], 1)
    origin = complex(*frame_from_camera.translation[:2])
    back = np.exp(-1j * np.angle(complex(*(frame_from_camera.rotation_matrix @ ray)[:2])))

    def from_ray(other: complex) -> float:
        along = (other - origin) * back
        return float(abs(along.imag) if along.real > 0 else np.inf)

    return from_ray
