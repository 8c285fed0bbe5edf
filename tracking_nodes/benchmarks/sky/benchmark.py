"""Scores `sky` on simulated star fields, beside SEP's background and extraction."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.sky.background import remove_background
from tracking_nodes.core.sky.parameters import SkyParameters
from tracking_nodes.core.sky.result import TARGET
from tracking_nodes.core.sky.sky import Sky
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.sources.simulator.sky.exposure import BIAS
from tracking_nodes.sources.simulator.sky.star_field import StarField

WITHIN = 10
"""Frames."""
_NEAR, _ASTRAY = 2.0, 6.0
"""Pixels. A target is found within the first; a track that is mostly beyond the second is false."""

Peer = Callable[[Array], tuple[Array, Callable[[], Array]]]
"""Gives the places of an image's sources, and what makes its background."""


@dataclass
class SkyTally:
    frames: int = 0
    scored: int = 0
    """Frames in which places were scored."""
    chances: int = 0
    """Targets in view, summed over those frames."""
    misses: list[float] = field(default_factory=list)
    """Pixels, for each of those that was reported."""
    others: int = 0
    """Reports of anything else in those frames."""
    background: list[float] = field(default_factory=list)
    """RMS errors, in electrons."""
    seconds: float = 0.0
    targets: int = 0
    confirmed: int = 0
    false_tracks: int = 0
    streaks: int = 0

    def score(self, places: Array, truth: Array) -> None:
        gaps = cdist(truth, places)
        misses = gaps.min(1, initial=np.inf)
        self.scored, self.chances = self.scored + 1, self.chances + len(truth)
        self.misses += misses[misses < _NEAR].tolist()
        self.others += int(np.sum(gaps.min(0, initial=np.inf) >= _NEAR))


def sep_peer() -> Peer | None:
    """With its 64 px mesh and 3x3 filter, at 1.5 sigmas of its own noise map, if it is there.

    Its pixel stack keeps the default size. It is set up anew for each image, so a larger one would
    add time that has nothing to do with the image.
    """
    try:
        import sep
    except ImportError:
        return None

    def extract(pixels: Array) -> tuple[Array, Callable[[], Array]]:
        image = pixels.astype(np.float32)
        background = sep.Background(image)
        background.subfrom(image)
        found = sep.extract(image, 1.5, err=background.rms(), filter_type="conv")
        return np.column_stack([found["x"], found["y"]]), background.back

    return extract


def run_field(
    stars: StarField,
    values: Mapping[str, Any],
    ours: SkyTally,
    peer: tuple[Peer, SkyTally] | None = None,
) -> None:
    """Adds to the tallies. Places are scored from frame `WITHIN` on."""
    Sky.warm_up()
    sky, first = Sky(SkyParameters.pick(values)), np.full(stars.targets, np.inf)
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for index in range(stars.frames):
        pixels, truth = stars.image(index), stars.target_places(index)
        began = time.process_time()
        seen = sky.detect(Image(index * SECOND, "", pixels))
        ours.seconds, ours.frames = ours.seconds + time.process_time() - began, ours.frames + 1
        targets = [one for one in seen.detections if one.label == TARGET]
        ours.streaks += len(seen.detections) - len(targets)
        places = np.array([one.blob.place for one in targets]).reshape(-1, 2)
        gaps = cdist(places, truth)
        first = np.minimum(first, np.where((gaps < _NEAR).any(0), index, np.inf))
        for one, right in zip(targets, (gaps < _ASTRAY).any(1), strict=True):
            verdicts[one.id].append(right)
        if index >= WITHIN - 1:
            ours.score(places, truth)
        if not index:
            found = pixels - remove_background(pixels, sky.parameters.background_scale).signal
            ours.background.append(rms(found - BIAS - stars.sky))
        if peer:
            _run_peer(*peer, stars, index, pixels)
    ours.targets += stars.targets
    ours.confirmed += int(np.sum(first < WITHIN))
    ours.false_tracks += sum(2 * sum(rights) < len(rights) for rights in verdicts.values())


def _run_peer(peer: Peer, tally: SkyTally, stars: StarField, index: int, pixels: Array) -> None:
    began = time.process_time()
    places, background = peer(pixels)
    tally.seconds, tally.frames = tally.seconds + time.process_time() - began, tally.frames + 1
    if index >= WITHIN - 1:
        tally.score(places, stars.target_places(index))
    if not index:
        tally.background.append(rms(background() - BIAS - stars.sky))
