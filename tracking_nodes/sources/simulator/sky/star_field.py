"""Stars and faint targets under an uneven, vignetted sky, with hot pixels and cosmic rays."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.sky.exposure import READ_NOISE, add_spots, read_out

_SKY = 800.0
_FAINTEST, _COUNT_SLOPE = 1.5, 0.75
"""Stars' peaks start at so many sigmas, and those brighter than x number x to the minus slope."""
_JITTER, _TWINKLE, _SEEING = 0.3, 0.05, 0.05
"""One sigma from frame to frame: of the mount in pixels, each star's light, and all widths."""
_OPEN = 0.8
"""The share of a frame's time for which the shutter is open."""
_HOT, _RAYS = 2e-4, 2e-5
"""For each pixel."""


@dataclass(frozen=True)
class StarField:
    mode: str = "sidereal"
    """Or `gaze`."""
    seed: int = 0
    size: int = 1024
    stars: int = 2000
    """In view at once."""
    targets: int = 5
    snr: float = 4.0
    """A target's peak pixel over the sky's noise in one pixel, if it were centred on one."""
    width: float = 1.3
    """A star's sigma in pixels."""
    frames: int = 30

    def image(self, index: int) -> Array:
        random = np.random.default_rng([self.seed, 1, index])
        light, width = self.sky.copy(), self.width * random.normal(1, _SEEING)
        places, peaks = self._stars
        places, peaks = places + self.offset(index), peaks * random.normal(1, _TWINKLE, len(peaks))
        near = (np.abs(places - self.size / 2) < self.size / 2 + 30).all(1)
        starlight = np.zeros_like(light)
        add_spots(starlight, places[near], peaks[near] * (self.width / width) ** 2, width)
        light += cv2.filter2D(starlight, -1, _trail(self._drift * _OPEN)).clip(0) * self._vignette
        places = self.target_places(index)
        rows, columns = places.round().astype(int).clip(0, self.size - 1).T[::-1]
        add_spots(light, places, self.snr * np.sqrt(self.sky[rows, columns] + READ_NOISE**2), width)
        light += self._hot
        for _ in range(random.poisson(_RAYS * light.size)):
            start = random.integers(0, self.size, 2)
            end = start + random.normal(0, random.choice([1, 3, 12]), 2).round().astype(int)
            charge = _SKY + 10 ** random.uniform(2, 4)
            cv2.line(light, tuple(start.tolist()), tuple(end.tolist()), charge)
        return read_out(light, random)

    def offset(self, index: int) -> Array:
        """Of the stars."""
        return self._drift * index + self._jitter(index)

    def target_places(self, index: int) -> Array:
        middles, velocities = self._targets
        return middles + velocities * (index - self.frames / 2) + self._jitter(index)

    @cached_property
    def sky(self) -> Array:
        y, x = np.ogrid[: self.size, : self.size]
        glow = 0.4 * np.exp(-((x / self.size - 0.8) ** 2 + (y / self.size - 0.3) ** 2) / 0.05)
        return _SKY * (0.7 + 0.6 * x / self.size + glow) * self._vignette

    @cached_property
    def _vignette(self) -> Array:
        y, x = np.ogrid[: self.size, : self.size]
        return 1 - 0.8 * ((x / self.size - 0.5) ** 2 + (y / self.size - 0.5) ** 2)

    @cached_property
    def _drift(self) -> Array:
        return _velocities(self._random(2), 1, 5, 20)[0] * (self.mode == "gaze")

    @cached_property
    def _stars(self) -> tuple[Array, Array]:
        random, travel = self._random(3), -self._drift * self.frames
        low, high = np.minimum(travel, 0) - 20, np.maximum(travel, 0) + self.size + 20
        count = round(self.stars * np.prod(high - low) / self.size**2)
        peaks = _FAINTEST * math.sqrt(_SKY) * (1 + random.pareto(_COUNT_SLOPE, count))
        return random.uniform(low, high, (count, 2)), peaks.clip(max=3e5)

    @cached_property
    def _targets(self) -> tuple[Array, Array]:
        """Where each is halfway through, and its velocity. None leaves the image."""
        random = self._random(4)
        fastest = 0.2 if self.mode == "gaze" else min(8, 0.8 * self.size / self.frames)
        velocities = _velocities(random, self.targets, fastest / 8, fastest)
        room = np.abs(velocities) * self.frames / 2 + 25
        return random.uniform(room, self.size - room), velocities

    @cached_property
    def _hot(self) -> Array:
        """One in ten has a hot neighbour."""
        random, hot = self._random(5), np.zeros(self.size**2)
        pixels = random.integers(0, hot.size - 1, round(_HOT * hot.size))
        hot[pixels] = 10 ** random.uniform(2, 4.3, len(pixels))
        hot[pixels[::10] + 1] = hot[pixels[::10]] / 2
        return hot.reshape(self.size, self.size)

    def _jitter(self, index: int) -> Array:
        return np.random.default_rng([self.seed, 6, index]).normal(0, _JITTER, 2)

    def _random(self, use: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, use])


def _velocities(random: np.random.Generator, count: int, low: float, high: float) -> Array:
    angles = random.uniform(0, math.tau, count)
    return random.uniform(low, high, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])


def _trail(motion: Array) -> Array:
    """The kernel that spreads a star's light along its motion."""
    reach = math.ceil(np.abs(motion).max() / 2)
    steps = np.linspace(-0.5, 0.5, 100)[:, None] * motion
    across, down = (1 - np.abs(steps.T[..., None] - np.arange(-reach, reach + 1))).clip(0)
    return down.T @ across / len(steps)
