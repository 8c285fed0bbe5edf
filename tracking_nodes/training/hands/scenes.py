"""Random people, arms and other moving things, as foregrounds with their hands' labels."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.gesture.hand import PALM
from tracking_nodes.sources.simulator.figures import body, capsules
from tracking_nodes.sources.simulator.figures.body import ArmPose, BodyPlacement
from tracking_nodes.sources.simulator.figures.capsules import Lamp, Layer
from tracking_nodes.sources.simulator.figures.hand import SHAPES
from tracking_nodes.sources.simulator.figures.looks import (
    Appearance,
    random_cloth,
    random_look,
    random_skin,
)

WIDTH, HEIGHT = 192, 160
MOST_HANDS = 6

_SHAPES = np.array(list(SHAPES.values()), float)
_SHAPE_SHARES = (0.2, 0.2, 0.08, 0.13, 0.1, 0.19, 0.06, 0.04)


class HandLabel(NamedTuple):
    """In pixels."""

    weight: float
    """1 for a hand, 0 for none, and -1 for one that is too hidden or small to judge."""
    peak_x: float
    peak_y: float
    """The middle of what can be seen of it."""
    x: float
    y: float
    width: float
    lowered: float
    carried: float
    """The share of its movement since the oldest picture that its body made too, or -1."""


class _Thing(NamedTuple):
    layer: Layer
    depth: float
    joints: Array | None = None
    """Of the hand, if it is an arm."""
    lowered: float = 0.0
    origin: Array | None = None
    """Of the body, if that is in view."""


class HandScene:
    """Three pictures: the present one, the previous one and an older one."""

    def __init__(self, random: np.random.Generator, textures: Array) -> None:
        self._random, self._textures = random, textures
        self._plain = random.random() < 0.04
        """Whether people are unshaded and without detail, as in simulators and drawings."""
        focal = random.uniform(150, 300)
        self._camera = Pinhole(focal, focal, WIDTH / 2, HEIGHT / 2, WIDTH, HEIGHT)
        moments = np.array([0, -random.uniform(0.03, 0.13), -random.uniform(0.2, 0.55)])
        exposure = 0.003 + 0.075 * random.random() ** 1.2
        self._times = (moments[:, None] + (-exposure / 2, exposure / 2)).reshape(-1, 1)
        """The start and the end of each picture's exposure."""

    def render(self) -> tuple[Array, Array]:
        """Premultiplied BGRA (3, height, width, 4), and rows of `HandLabel`."""
        canvases, lamp = np.zeros((3, HEIGHT, WIDTH, 4), np.float32), self._lamp()
        things = sorted(self._things(), key=lambda thing: -thing.depth)
        hidden: list[Array] = []
        for thing in things:
            ends, materials = capsules.project(thing.layer, self._camera), thing.layer.materials
            before = canvases[0, ..., 1].copy()
            for canvas, start, end in zip(canvases, ends[::2], ends[1::2], strict=True):
                capsules.paint(canvas, start, end, materials, self._textures, lamp, self._camera.fx)
            hidden = [*(mask | (before != canvases[0, ..., 1]) for mask in hidden), before < 0]
        labels = np.zeros((MOST_HANDS, len(HandLabel._fields)), np.float32)
        found = [self._label(*one) for one in zip(things, hidden, strict=True)]
        for row, label in zip(labels, filter(None, found), strict=False):
            row[:] = label
        return (canvases + 0.5).astype(np.uint8), labels

    def _things(self) -> list[_Thing]:
        random, chance = self._random, self._random.random()
        if chance < 0.3:
            count = random.choice((1, 2, 3), p=(0.55, 0.3, 0.15))
            far = 5.0 if count < 3 else 14.0
            things = [one for _ in range(count) for one in self._person(self._spread(1.4, far))]
        elif chance < 0.66:
            things = self._person(self._spread(0.48, 1.4))
        elif chance < 0.9:
            things = [self._lone_arm()]
        else:
            things = [self._creature()]
        return things + [self._creature() for _ in range(random.poisson(0.35))]

    def _person(self, depth: float) -> list[_Thing]:
        random = self._random
        look, walking = (
            random_look(random, len(self._textures)),
            random.random() < 0.22 + depth / 20,
        )
        yaw = (
            random.uniform(-3.14, 3.14) if random.random() < 0.08 * depth else random.normal(0, 0.3)
        )
        turn = self._turning(random.normal((0, yaw, 0), (0.15, 0, 0.1)), 0.08 + 0.4 * walking)
        if self._plain and depth > 1.2:
            skin = look.skin._replace(grain=0)
            hands = skin if random.random() < 0.7 else look.trousers._replace(grain=0, pattern=0)
            look = Appearance(skin, hands, look.shirt, look.shirt, skin, look.sleeves, mittens=True)
        head = self._in_view(depth, (0.1, 0.9), (-0.05, 0.7)) + np.array([0, 0.18, 0])
        path = self._drift(self._spread(0.1, 1.6) if walking else self._spread(0.002, 0.08))
        origin = head + path * (1, 0.4, 0.3)
        placement = BodyPlacement(turn @ body.FACING, origin)
        stride = 0.45 * walking * np.sin(6 * self._times[:, 0] + random.uniform(0, 7))
        nod = self._turning(random.normal(0, (0.2, 0.45, 0.2)), self._spread(0.05, 1.8))
        things = [_Thing(body.trunk(look, placement, nod, stride), depth + 0.06)]
        for side, lively in zip(random.permutation((1, -1)).tolist(), (0.9, 0.2), strict=True):
            raised = random.random() < lively - 0.2 * walking
            wrist = self._raised_wrist(placement, side) if raised else self._hanging_wrist(side)
            speed = self._hand_speed() if random.random() < lively - 0.4 * walking else 0.0
            pose = self._arm_pose(side, wrist + self._drift(speed), speed, raised)
            if look.mittens:
                pose = pose._replace(shape=np.maximum(pose.shape, random.random() < 0.7))
            layer, joints = body.arm(look, pose, placement)
            height = ((joints[0, 0] - origin[0]) @ placement.axes[0].T)[1]
            lowered = float(np.clip((-height - 0.36) / 0.14, 0, 1))
            things.append(_Thing(layer, joints[0, 9, 2], joints, lowered, origin))
        return things[:2] if look.mittens and random.random() < 0.5 else things

    def _raised_wrist(self, placement: BodyPlacement, side: int) -> Array:
        random, depth = self._random, placement.origin[0, 2]
        if depth > 1.4:
            return random.uniform((-0.25, -0.45, -0.45), (0.65, 0.45, -0.1)) * (side, 1, 1)
        near = max(depth - random.uniform(0.12, 0.42), 0.26)
        seen = self._in_view(near, (0, 1), (0.35, 1.15))
        return (seen - placement.origin[0]) @ placement.axes[0].T

    def _hanging_wrist(self, side: int) -> Array:
        return self._random.normal((side * 0.24, -0.56, -0.05), (0.05, 0.04, 0.1))

    def _lone_arm(self) -> _Thing:
        """Of someone out of view, or of the camera's wearer."""
        random, side = self._random, int(self._random.choice((1, -1)))
        look, worn = random_look(random, len(self._textures)), random.random() < 0.65
        look = look._replace(sleeves=0.3) if random.random() < 0.4 else look
        angles = (0.65, math.pi, 0) if worn else (0, 0, 0)
        turn = self._turning(random.normal(angles, (0.3, 0.3, 0.25 if worn else 0.9)), 0.1)
        wrist = random.uniform((-0.1, -0.1, -0.5), (0.4, 0.15, -0.3)) * (side, 1, 1)
        wrist = wrist if worn else random.uniform((0, 0.2, -0.3), (0.35, 0.5, -0.1)) * (side, 1, 1)
        speed, axes = self._hand_speed() / 2, turn @ body.FACING
        pose = self._arm_pose(side, wrist + self._drift(speed / 2), speed, raised=True)
        if worn and random.random() < 0.75:
            pose = pose._replace(palm=pose.palm * 0.4 + (-0.3 * side, -0.8, -0.6))
        layer, joints = body.arm(look, pose, BodyPlacement(axes, self._drift(speed)))
        place = self._in_view(self._spread(0.24, 1.0), (-0.03, 1.03), (0.1, 1.08))
        shift = place - joints[0, 9]
        layer.ends[..., :3] += shift
        return _Thing(layer, place[2], joints + shift)

    def _arm_pose(self, side: int, wrist: Array, speed: float, raised: bool) -> ArmPose:
        random = self._random
        shape = _SHAPES[random.choice(len(_SHAPES), p=_SHAPE_SHARES) if raised else 3]
        if random.random() < 0.12:
            shape = random.random(7) ** 2
        change = (random.random() < 0.2) * self._times * random.normal(0, 1.5)
        shape = (shape + random.normal(0, 0.08, 7) + change).clip(0, 1)
        bend = random.normal(0, 0.35 if raised else 0.15, 3) + np.array(
            [0, raised * random.random(), 0]
        )
        palm = random.normal((0, 0, -random.choice((0, 2))), 1)
        elbow = random.normal((0.5, -1, 0.3), 0.35)
        return ArmPose(
            side, wrist, bend + self._drift(2 * speed), palm + self._drift(3 * speed), shape, elbow
        )

    def _creature(self) -> _Thing:
        """A lump with limbs, which may pass for an animal, a ball, a vehicle or a plant."""
        random, count = self._random, len(self._textures)
        size, depth = self._spread(0.03, 0.35), self._spread(0.8, 3.0)
        furs = [
            (random_skin if random.random() < 0.25 else random_cloth)(random, count) for _ in "ab"
        ]
        ends = [np.pad(random.normal(0, size * random.random(), (2, 3)), ((0, 0), (0, 1)))]
        ends[0][:, 3] = size * random.uniform(0.3, 1, 2)
        moving = [np.tile(ends[0], (len(self._times), 1, 1))]
        for _ in range(random.integers(8)):
            root = moving[random.integers(len(moving))][:, random.integers(2)]
            tip = root + np.pad(
                size * (random.normal(0, 1.2, 3) + self._drift(3)), ((0, 0), (0, 1))
            )
            moving.append(np.stack([root, tip], axis=1))
            moving[-1][..., 3] = (
                size * random.uniform(0.1, 0.6) * np.array([1, random.uniform(0.5, 1.2)])
            )
        placed = np.stack(moving, axis=1)
        path = self._in_view(depth, (0, 1), (0, 1)) + self._drift(self._spread(0.02, 2.5)) * (
            1,
            1,
            0.3,
        )
        placed[..., :3] += path[:, None, None]
        materials = [furs[random.random() < 0.3]._replace(surface=1) for _ in moving]
        return _Thing(Layer(placed, np.array(materials, float)), depth + 0.3)

    def _label(self, thing: _Thing, hidden: Array) -> HandLabel | None:
        if thing.joints is None:
            return None
        joints = (thing.joints[::2] + thing.joints[1::2])[:, 1:] / 2
        pixels, gains = capsules.pixels_of(joints, self._camera)
        inside = ((pixels[0] >= 0) & (pixels[0] < (WIDTH, HEIGHT))).all(axis=1)
        if not inside.any():
            return None
        centres, width = pixels.mean(axis=1), PALM * gains[0].mean()
        columns, rows = pixels[0, inside].astype(int).T
        judged = (~hidden[rows, columns]).sum() >= (10 if hidden[rows, columns].any() else 5)
        path, carried = centres[0] - centres[2], -1.0
        if path @ path > (0.3 * width) ** 2:
            carried = 0.0
            if thing.origin is not None:
                shoulders = capsules.pixels_of(thing.origin, self._camera)[0]
                carried = np.clip((shoulders[0] - shoulders[4]) @ path / (path @ path), 0, 1)
        peak = pixels[0, inside].mean(axis=0)
        weight = 0 if width < 2.3 else 1 if judged and width > 3 else -1
        return HandLabel(weight, *peak, *centres[0], width, thing.lowered, carried)  # type: ignore[call-arg]

    def _lamp(self) -> Lamp:
        random = self._random
        towards = random.normal((0, -0.5, -0.7), 0.7)
        relief = 0.0 if self._plain or random.random() < 0.02 else 1.0
        share, rim, gloss = relief * random.uniform((0.05, 0, 0), (0.8, 0.55, 0.4))
        return Lamp(*(towards / np.linalg.norm(towards)).tolist(), share, rim, gloss**2)  # type: ignore[call-arg]

    def _in_view(
        self, depth: float, across: tuple[float, float], down: tuple[float, float]
    ) -> Array:
        """A point whose pixel lies within these shares of the picture."""
        x, y = self._random.uniform(*across) - 0.5, self._random.uniform(*down) - 0.5
        return depth * np.array([x * WIDTH / self._camera.fx, y * HEIGHT / self._camera.fx, 1])

    def _hand_speed(self) -> float:
        """Metres a second."""
        return self._spread(0.01, 0.3) if self._random.random() < 0.25 else self._spread(0.3, 3.5)

    def _drift(self, speed: float) -> Array:
        """A smooth movement (moments, 3) through zero at present, at about this speed."""
        random = self._random
        velocity, bend = random.normal(0, speed * np.array([0.9, 0.55, 0.3]), (2, 3))
        rate = random.uniform(1, 7)
        phase = rate * self._times
        return (velocity * np.sin(phase) + 0.5 * bend * (1 - np.cos(phase))) / rate

    def _turning(self, angles: Array, speed: float) -> Array:
        """Axes as rows (moments, 3, 3), for angles about x, y and z."""
        turns = Rotation.from_euler("xyz", angles + self._drift(speed))
        return turns.as_matrix().transpose(0, 2, 1)

    def _spread(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return low * (high / low) ** self._random.random()
