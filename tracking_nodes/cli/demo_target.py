"""The demo's part in which a flying camera finds a sign and follows it in 3D."""

from contextlib import closing
from pathlib import Path

from tracking_nodes.benchmarks.target.metrics import add_target_truth
from tracking_nodes.cli.replay import run_with_progress
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.target.flight import TargetFlight, Trial
from tracking_nodes.terminal import deferred_interrupt

FOLDER = "target"

_TOPICS = ("/tf_static", "/tf", "/camera_info", "/image")
_GIVEN = {"detector": {}, "target_locator": {"label": "sign", "size": [0.4], "picture": "sim:sign"}}


def add_to(outcome: Outcome, stage: Path, scratch: Path, live: bool) -> None:
    flight, folder = TargetFlight(Trial("sign", seconds=6)), stage / FOLDER
    folder.mkdir()
    values = values_of(_GIVEN)
    record(flight, _TOPICS, scratch / FOLDER)
    with closing(open_source(scratch / FOLDER)) as recording:
        if live:
            from tracking_nodes.cli.live_target import run_live

            part = run_live(recording, values, folder, scratch)
        else:
            with deferred_interrupt() as stop:
                part = run_with_progress(Replay(recording, values), folder, stop)
    add_target_truth(part, flight)
    outcome.extend(part)
