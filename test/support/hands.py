"""Simulated people who gesture before a camera."""

import sys
from pathlib import Path

import pytest

from tracking_nodes.benchmarks.feeding import images_in
from tracking_nodes.benchmarks.gesture.runs import GestureRun
from tracking_nodes.sources.simulator.figures.choreography import REST, action
from tracking_nodes.sources.simulator.figures.performance import Performance, Performer


def hand_model():
    """The folder of MediaPipe's models that `make` fetches."""
    if not (folder := Path(sys.prefix, "hand_model")).is_dir():
        pytest.skip("MediaPipe's hand models are absent; `make test` fetches them")
    return str(folder)


def performer(*names, distance=1.6, size=1.0, x=0.1, **more):
    moves = [move for name in names for move in action(name, size)]
    return Performer(moves[:-1] or [REST] * 5, place=(x, 0.03, distance), **more)


def film(*performers, rate=15, width=320, sway=0.0):
    return list(images_in(Performance(performers, rate, width, sway)))


def watch(images, **given):
    run = GestureRun(["/image"], {"hand_model": "built_in", **given})
    for image in images:
        run.take("/image", image)
    run.finish()
    return run


def events(run):
    return [event for result in run.results for event in result.events]


def poses(run):
    return [pose for result in run.results for pose in result.poses]
