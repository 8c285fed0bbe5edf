"""Fits the logistic model of the tracker's score, and tests it on sequences left out of the fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tracking_nodes.benchmarks.tracking.benchmark import images_of, truth_of, with_occlusions
from tracking_nodes.benchmarks.tracking.metrics import is_present, is_right
from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.geometry.box import SMALLEST_SIDE, Box
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.tracking.parameters import ALGORITHMS, State, TrackerParameters
from tracking_nodes.core.tracking.score import Cues
from tracking_nodes.core.tracking.track import TargetTrack, TrackedTarget

_RUN_FRAMES = 300
"""The length of a later run, and the most frames that a run counts as in the fit."""
_RIDGE = 1e-4
"""Per frame, on the squared coefficients. It keeps them finite if no frame is wrong."""
_NEWTON_STEPS = 10
_CAUTION = 0.3
"""Log odds taken off each bias. Errors come in whole runs, so other footage can be worse."""


class CueRun(NamedTuple):
    sequence: str
    algorithm: str
    start: int
    """The frame whose true box began the run."""
    cues: Array
    """A row for each later frame."""
    right: Array


class ScoreModel(NamedTuple):
    weights: Cues
    biases: Mapping[str, float]

    def scores(self, run: CueRun) -> Array:
        return expit(run.cues @ self.weights + self.biases[run.algorithm])


def record_cues(folder: Path, seed: int) -> list[CueRun]:
    """From the first frame, a third of the way in, and two thirds in with painted occlusions.

    The algorithms were tuned from the first frames, so those alone would flatter them.
    """
    truth = truth_of(folder)
    present = np.flatnonzero(is_present(truth))
    runs = _follow(folder.name, 0, images_of(folder), truth)
    for third in (1, 2):
        start = int(present[len(present) * third // 3])
        part = truth[start : start + _RUN_FRAMES]
        images: Iterable[Image] = islice(images_of(folder), start, start + len(part))
        if third == 2 and is_present(part).all():
            images, part = with_occlusions(images, part, seed)
        runs += _follow(folder.name, start, images, part)
    return runs


def fit_score(runs: Sequence[CueRun]) -> ScoreModel:
    """Logistic regression by Newton's method: shared weights, and a bias for each algorithm."""
    names = list(dict.fromkeys(run.algorithm for run in runs))
    lengths = np.array([len(run.right) for run in runs])
    which = np.repeat([names.index(run.algorithm) for run in runs], lengths)
    design = np.hstack([np.vstack([run.cues for run in runs]), np.eye(len(names))[which]])
    right = np.concatenate([run.right for run in runs])
    shares = np.repeat(np.minimum(_RUN_FRAMES / lengths, 1), lengths)
    shares /= shares.sum()
    fit = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        scores = expit(design @ fit)
        hessian = (design.T * (shares * scores * (1 - scores))) @ design + _RIDGE * np.eye(len(fit))
        fit -= np.linalg.solve(hessian, design.T @ (shares * (scores - right)) + _RIDGE * fit)
    weights, biases = np.split(fit, [len(Cues._fields)])
    biases -= _CAUTION
    return ScoreModel(Cues(*weights.tolist()), dict(zip(names, biases.tolist(), strict=True)))


def cross_validate(runs: Sequence[CueRun]) -> list[Array]:
    """Each run's scores, by a model that was fitted to the other sequences."""
    models = {
        name: fit_score([run for run in runs if run.sequence != name])
        for name in {run.sequence for run in runs}
    }
    return [models[run.sequence].scores(run) for run in runs]


def _follow(sequence: str, start: int, images: Iterable[Image], truth: Array) -> list[CueRun]:
    frames = (replace(image, pixels=to_8bit(image.pixels)) for image in images)
    first = next(frames)
    box = Box(*truth[0].tolist()).clipped(first.pixels.shape[1], first.pixels.shape[0])
    if len(truth) < 2 or min(box.w, box.h) < SMALLEST_SIDE:
        return []
    target = TrackedTarget("", "", box, 1.0, State.TRACKING)
    tracks = [
        TargetTrack(TrackerParameters(name), target, first.stamp, first.pixels)
        for name in ALGORITHMS
    ]
    rows = []
    for image in frames:
        for track in tracks:
            track.follow(image.stamp, image.pixels)
        rows.append([(*track.target.box, *track.meter.cues) for track in tracks])
    return [
        CueRun(sequence, name, start, own[:, 4:], is_right(own[:, :4], truth[1:]))
        for name, own in zip(ALGORITHMS, np.swapaxes(rows, 0, 1), strict=True)
    ]
