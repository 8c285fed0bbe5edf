"""The demo's second part: gestures and touches at the simulated wall."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.gesture.touch_benchmark import calibrated, hands_at, tap_errors
from tracking_nodes.cli.replay import run_with_progress
from tracking_nodes.core.gesture.labels import GESTURES
from tracking_nodes.core.touch.events import CLICK
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.gesture import GestureResults
from tracking_nodes.replay.results.touch import TouchResults
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.wall.scripts import show, touch_trial
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.storage.screen_file import write_screen
from tracking_nodes.terminal import deferred_interrupt

FOLDER = "touch_wall"

_TOPICS = ("/tf_static", "/camera_info", "/image", "/scan")


def add_to(outcome: Outcome, stage: Path, scratch: Path, live: bool) -> None:
    wall, folder = Wall(show(corners=False)), stage / FOLDER
    folder.mkdir()
    write_screen(folder / "screen.yaml", calibrated(hands_at(Wall(touch_trial(0, 0)))))
    given = {"gesture": {}, "touch": {"screen_file": str(folder / "screen.yaml")}}
    values = values_of(given)
    record(wall, _TOPICS, scratch / FOLDER)
    with closing(open_source(scratch / FOLDER)) as recording:
        if live:
            from tracking_nodes.cli.live_wall import run_live

            part = run_live(recording, values, folder, scratch)
        else:
            with deferred_interrupt() as stop:
                part = run_with_progress(Replay(recording, values), folder, stop)
    _score(part, wall)
    outcome.extend(part)


def _score(part: Outcome, wall: Wall) -> None:
    gestures, touches = part.results["gesture"], part.results["touch"]
    assert isinstance(gestures, GestureResults) and isinstance(touches, TouchResults)
    meant = Counter(one.meaning for person in wall.stage.people for one in person.contacts)
    made = Counter({name: meant[name] for name in GESTURES})
    rows = {
        "Gestures recognised": f"{(made & gestures.counts).total()} of {made.total()}",
        "False gestures": (gestures.counts - made).total(),
    }
    part.add_table("gesture", AGAINST_TRUTH, rows)
    errors = tap_errors(wall, touches.events, CLICK)
    rows = {"Clicks": f"{len(errors)} of {meant[CLICK]}"}
    if errors:
        rows["Mean click error (mm)"] = f"{1000 * np.mean(errors):.1f}"
    part.add_table("touch", AGAINST_TRUTH, rows)
