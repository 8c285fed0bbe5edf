"""A person as layers of capsules: the trunk with head and legs, and each arm with its hand.

The body's frame is between the shoulders, with x to the person's right, y up and z backwards.
Lengths are in metres. Arrays have one row for each moment.
"""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.figures import hand
from tracking_nodes.sources.simulator.figures.capsules import Layer, Material
from tracking_nodes.sources.simulator.figures.looks import Appearance

FACING = np.diag([-1.0, -1.0, 1.0])
"""The body's axes in the optical frame of a camera that it faces."""
SHOULDER = 0.18
ARM = 0.55
"""From the shoulder to the wrist, when it is straight."""

_NECK = np.array([0, 0.09, 0])
_DARK, _WHITE = Material(25, 25, 30), Material(190, 190, 195)

Part = tuple[tuple[float, ...], tuple[float, ...], Material]
"""Both ends of a capsule as x, y, z and radius, and its material."""


class ArmPose(NamedTuple):
    """In the body's frame."""

    side: int
    """1 for the right arm, and -1 for the left."""
    wrist: Array
    bend: Array
    """The fingers point along the sum of this and the forearm's unit vector."""
    palm: Array
    """Roughly where the palm faces."""
    shape: Array
    """As in `hand.SHAPES`."""
    elbow: Array = np.array([0.4, -1.0, 0.3])
    """Roughly where a right elbow points."""


class BodyPlacement(NamedTuple):
    """Of a body, in the optical frame."""

    axes: Array
    """The rows are the body's x, y and z."""
    origin: Array

    def points(self, points: Array) -> Array:
        """For (moments, ..., 3)."""
        flat = points.reshape(len(points), -1, 3) @ self.axes + self.origin[:, None]
        return flat.reshape(points.shape)

    def layer(self, ends: Array, materials: list[Material]) -> Layer:
        placed = np.concatenate([self.points(ends[..., :3]), ends[..., 3:]], axis=-1)
        return Layer(placed, np.array(materials, float))


def arm(look: Appearance, pose: ArmPose, placement: BodyPlacement) -> tuple[Layer, Array]:
    """With the hand's joints (moments, 21, 3) in the optical frame."""
    shoulder = np.array([pose.side * SHOULDER, -0.02, 0])
    reach = pose.wrist - shoulder
    span = np.minimum(np.linalg.norm(reach, axis=1, keepdims=True), ARM)
    along, hint = _unit(reach), pose.elbow * (pose.side, 1, 1)
    aside = _unit(hint - (along @ hint)[:, None] * along)
    wrist = shoulder + span * along
    elbow = (shoulder + wrist) / 2 + aside * np.sqrt(ARM**2 - span**2) / 2
    fingers = _unit(_unit(wrist - elbow) + pose.bend)
    palm = _unit(pose.palm - (pose.palm * fingers).sum(axis=1, keepdims=True) * fingers)
    axes = np.stack([pose.side * np.cross(fingers, palm), fingers, palm], axis=1)
    joints, hand_ends = hand.posed(
        pose.shape, axes, wrist, 2.2 if look.mittens else look.girth**0.7
    )
    points = np.stack([np.broadcast_to(shoulder, wrist.shape), elbow, wrist], axis=1)
    radii = look.girth * np.array([0.047, 0.038, 0.024])
    skin = look.hands if look.sleeves < 1.5 and look.hands[3:] == look.skin[3:] else look.skin
    ends, materials = _limb(points, radii, look.sleeves, skin._replace(surface=1), look.shirt)
    if look.watch:
        strap = np.stack([_along(points, radii + 0.004, at) for at in (1.8, 1.82)], axis=1)
        ends, materials = (
            np.concatenate([ends, strap[:, None]], axis=1),
            [*materials, look.trousers],
        )
    materials += [look.hands._replace(surface=surface) for surface in hand.SURFACES]
    layer = placement.layer(np.concatenate([ends, hand_ends], axis=1), materials)
    return layer, placement.points(joints)


def trunk(look: Appearance, placement: BodyPlacement, head: Array, stride: Array) -> Layer:
    """`head` is its axes in the body's frame. `stride` is the right thigh's swing in radians."""
    moments, girth, shirt = len(stride), look.girth, look.shirt._replace(surface=9)
    parts: list[Part] = [
        ((-0.15, -0.03, 0, 0.06), (0.15, -0.03, 0, 0.06), shirt),
        ((0, 0.03, 0.01, 0.05), (0, 0.12, 0, 0.048), look.skin),
        ((-0.06, -0.54, 0, 0.105 * girth), (0.06, -0.54, 0, 0.105 * girth), look.trousers),
        *(
            ((x, -0.09, 0, 0.105 * girth), (0.8 * x, -0.45, 0, 0.11 * girth), shirt)
            for x in (-0.07, 0, 0.07)
        ),
    ]
    if look.neckline:
        front = -0.105 * girth
        parts.append(((0, 0, front + 0.035, 0.048), (0, -look.neckline, front, 0.015), look.skin))
    head_parts = _head(look)
    ends = np.tile([part[:2] for part in parts + head_parts], (moments, 1, 1, 1))
    ends[:, len(parts) :, :, :3] = ends[:, len(parts) :, :, :3] @ head[:, None] + _NECK
    all_ends, materials = [ends], [part[2] for part in parts + head_parts]
    for side in (1, -1):
        angles = side * stride[:, None] - np.abs(stride[:, None]) * (0, 0.8)
        bones = 0.42 * np.stack([0 * angles, -np.cos(angles), -np.sin(angles)], axis=-1)
        points = np.pad(bones.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        points += (side * 0.085, -0.56, 0)
        radii = girth * np.array([0.08, 0.055, 0.036])
        leg, cloths = _limb(points, radii, look.trouser_legs, look.skin, look.trousers)
        shoe = leg[:, 1:2, [1, 1]] + np.array([(0, -3, 2, 0.8), (side * 3, -5, -15, 0)]) / 100
        all_ends += [leg, shoe]
        materials += [*cloths, look.hair if look.beard else look.shirt]
    return placement.layer(np.concatenate(all_ends, axis=1), materials)


def _head(look: Appearance) -> list[Part]:
    """From the top of the neck."""
    skin, hair = look.skin._replace(surface=7), look.hair._replace(surface=8)
    lips = Material(*np.multiply(skin[:3], (0.68, 0.6, 0.8)))
    parts: list[Part] = [
        ((0, 0.11, -0.01, 0.074), (0, 0.035, -0.035, 0.055), skin),
        ((0, 0.105, -0.078, 0.007), (0, 0.066, -0.093, 0.014), skin),
        ((-0.018, 0.03, -0.085, 0.007), (0.018, 0.03, -0.085, 0.007), lips),
        ((0, 0.132, 0.008, 0.08), (0, 0.08, 0.03, 0.066), hair),
    ]
    if look.cap:
        parts.append(((-0.03, 0.135, -0.09, 0.022), (0.03, 0.135, -0.09, 0.022), hair))
    if look.beard:
        parts.append(((-0.012, 0.012, -0.045, 0.043), (0.012, 0.012, -0.045, 0.043), hair))
    for x in (-1, 1):
        parts += [
            ((x * 0.022, 0.102, -0.078, 0.005), (x * 0.042, 0.102, -0.069, 0.005), _WHITE),
            ((x * 0.029, 0.103, -0.078, 0.0065), (x * 0.034, 0.103, -0.076, 0.0065), _DARK),
            ((x * 0.015, 0.121, -0.081, 0.004), (x * 0.048, 0.122, -0.066, 0.003), hair),
            ((x * 0.074, 0.1, 0, 0.012), (x * 0.07, 0.072, -0.004, 0.008), skin),
        ]
        if look.glasses:
            rim = [
                (x * a, y, -0.094, 0.0022)
                for a, y in ((0, 0.112), (0.06, 0.116), (0.052, 0.084), (0.016, 0.084))
            ]
            parts += [(rim[index - 1], rim[index], _DARK) for index in range(4)]
        if look.hair_length:
            low, wide = 0.1 - look.hair_length, 0.06 + 0.15 * look.hair_length
            parts.append(
                ((x * 0.052, 0.14, -0.01, 0.038), (x * wide, low, -0.05 * look.girth, 0.04), hair)
            )
            parts.append(((x * 0.03, 0.12, 0.04, 0.06), (x * 0.8 * wide, low, 0.06, 0.06), hair))
    return parts


def _limb(
    points: Array, radii: Array, covered: float, skin: Material, cloth: Material
) -> tuple[Array, list[Material]]:
    """Two bones between `points` (moments, 3, 3), with cloth over the first `covered` of them."""
    # The cloth's round end reaches beyond its last point.
    hem = covered - 0.12
    spans = [(radii, 0.0, 1.0), (radii, 1.0, 2.0), (radii + 0.009, 0.0, min(max(hem, 0), 1))]
    spans += [(radii + 0.009, 1.0, hem)] if hem > 1 else []
    ends = [[_along(points, sizes, at) for at in (a, b)] for sizes, a, b in spans]
    materials = [skin, skin, *[cloth._replace(surface=6)] * (len(spans) - 2)]
    return np.array(ends).transpose(2, 0, 1, 3), materials


def _along(points: Array, radii: Array, at: float) -> Array:
    """The place and radius (moments, 4) of a limb, from 0 at its root to 2 at its end."""
    bone = min(int(at), 1)
    share, found = at - bone, np.empty((len(points), 4))
    found[:, :3] = (1 - share) * points[:, bone] + share * points[:, bone + 1]
    found[:, 3] = (1 - share) * radii[bone] + share * radii[bone + 1]
    return found


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-12)
