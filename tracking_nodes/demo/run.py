"""Runs the demo's parts in turn, and writes one report."""

import importlib.util
from pathlib import Path

from tracking_nodes import registry
from tracking_nodes.benchmarks.truth import score_against_truth
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.threads import one_thread
from tracking_nodes.demo.parts import PARTS, ROOM_NODES, Part
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results_folder import staged
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import interruptible

_TITLE = "A room with a cart, a flying sign, an office, a touch wall and a person to follow"


def run_demo(folder: Path, live: bool, overwrite: bool) -> tuple[Outcome, Path]:
    """Returns the outcome, and the folder that it went to."""
    if live and importlib.util.find_spec("rclpy") is None:
        raise ExpectedError("--live needs ROS 2: source a distro, use `make demo`, or leave it out")
    files = [file for node in ROOM_NODES for file in registry.results(node).FILES]
    with staged(folder, [*files, "logs", *filter(None, PARTS)], overwrite) as stage:
        outcome = Outcome({}, {}, {}, {}, [])
        for name, make in PARTS.items():
            if not outcome.interrupted:
                (stage.path / name).mkdir(exist_ok=True)
                outcome.extend(_run_part(make(stage.path / name), stage.path / name, live))
        how = "live, as separate processes over DDS" if live else "offline"
        outcome.write(stage.path, _TITLE, f"Simulated data; nodes run {how}")
        stage.complete = not outcome.interrupted
    return outcome, stage.destination


def _run_part(part: Part, folder: Path, live: bool) -> Outcome:
    values = values_of(part.nodes)
    with draft_folder() as scratch:
        # A closed-loop simulation answers to the nodes, so it cannot be recorded beforehand.
        played = part.source.name if part.source.commands else scratch / "recording"
        if not part.source.commands:
            record(part.source, part.topics, scratch / "recording")
        with open_source(played) as recording:
            if live:
                from tracking_nodes.demo.live import run_live

                outcome = run_live(recording, values, folder, scratch, part.rate)
            else:
                with interruptible("Replaying") as carry_on, one_thread():
                    carry_on(0.0)
                    outcome = Replay(recording, values).run(folder, carry_on)
    part.score(outcome, folder)
    score_against_truth(outcome, part.source)
    return outcome
