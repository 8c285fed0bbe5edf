"""The live half of the demo: starts the nodes, and makes results of what they publish."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from subprocess import Popen
from typing import Any

from tracking_nodes.cli.terminal import progress
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import Bundle
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Boxes, Image
from tracking_nodes.core.tracking.tracker import State, Target, Tracked, TrackerParameters
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, Status, read_statuses
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results_folder import BAG, PARAMETERS
from tracking_nodes.replay.tracker_results import TrackerResults
from tracking_nodes.replay.tree_replay import tree_section
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.parameter_file import write_parameter_file

_PATIENCE = 90.0
_RECORDED_IMAGE = f"{IMAGE_TOPIC}/compressed"


def run_live(recording: Source, values: Mapping[str, Mapping[str, Any]], folder: Path) -> Outcome:
    write_parameter_file(folder / PARAMETERS, values)
    with closing(LocalGraph(folder / "logs")) as graph:
        published, statuses = _play(graph, recording, folder / PARAMETERS)
    results = _collect(recording, published, TrackerParameters.pick(values["tracker"]), folder)

    figures, tree = statuses["tracker"].values, statuses["tf_tree"]
    frames = int(figures["frames"])
    summary: dict[str, dict[str, Any]] = {
        "tracker": {
            "frames": frames,
            "dropped": recording.topics[_RECORDED_IMAGE].count - frames,
            **{key: float(figures[key]) for key in ("cpu_ms_mean", "cpu_ms_p95")},
        },
        "tf_tree": {"problems": [tree.message] if tree.level else []},
    }
    parents = {k.split()[-1]: v for k, v in tree.values.items() if k.startswith("parent of ")}
    sections = {
        "tracker": results.section(),
        "tf_tree": tree_section(parents),
    }
    notes = [f"{status.node}: {status.message}" for status in statuses.values() if status.level]
    return Outcome(values, summary, sections, {"tracker": results}, notes)


def _play(
    graph: LocalGraph, recording: Source, parameters: Path
) -> tuple[list[Boxes], dict[str, Status]]:
    """The tracker's boxes, and each node's last status."""
    boxes = graph.listen("tracker/target", message_type(Boxes))
    reports = graph.listen("diagnostics", DIAGNOSTICS_TYPE)
    statuses: dict[str, Status] = {}
    common = ("--params-file", str(parameters), "-p", "use_sim_time:=true")
    processes = {
        "tracker": graph.start_node("tracker", *common),
        "tf_tree": graph.start_node("tf_tree", *common),
    }
    nodes = set(processes)

    def all_reported() -> bool:
        _check(graph, processes)
        while reports:
            statuses.update((status.node, status) for status in read_statuses(reports.pop(0)))
        return nodes <= statuses.keys()

    # Hearing from the nodes shows that they know this listener, so no early result is missed.
    if not graph.wait(all_reported, _PATIENCE):
        raise ExpectedError("the nodes cannot be heard over DDS; is the loopback interface up?")
    seconds = (recording.end - recording.start) / SECOND
    with progress("Playing over DDS") as advance:
        player = processes["player"] = graph.start_node(
            "player", "-p", f"source:={recording.name}", "-p", "wait_for:=[tracker, tf_tree]"
        )

        def played() -> bool:
            if all_reported() and "player" in statuses:
                advance(float(statuses["player"].values["position"]) / seconds)
            return player.poll() == 0

        finished = graph.wait(played, seconds + _PATIENCE)
    if not finished:
        said = " | ".join(status.message for status in statuses.values()) or "nothing"
        raise ExpectedError(f"the demo did not finish; the nodes say: {said}")
    # One more report, which counts the last frames.
    del statuses["tracker"]
    if not graph.wait(all_reported, _PATIENCE):
        raise ExpectedError("the tracker stopped publishing diagnostics")
    return [read_boxes(message) for message in boxes], statuses


def _check(graph: LocalGraph, processes: Mapping[str, "Popen[bytes]"]) -> None:
    for name, process in processes.items():
        if process.poll():
            last_words = graph.log(process).strip().rpartition("\n")[2]
            raise ExpectedError(f"{name} stopped with status {process.returncode}: {last_words}")


def _collect(
    recording: Source, published: list[Boxes], parameters: TrackerParameters, folder: Path
) -> TrackerResults:
    """Lays the boxes over their images. A lost target is not published: it keeps its last box."""
    targets: tuple[Target, ...] = ()
    by_stamp = {boxes.stamp: boxes for boxes in published}
    with closing(TrackerResults(folder)) as results, closing(BagWriter(folder / BAG)) as bag:
        for entry in recording.read([_RECORDED_IMAGE]):
            image = entry.decode(Image)
            if boxes := by_stamp.get(image.stamp):
                targets = tuple(
                    Target(one.id, one.label, one.box, one.score, parameters.state(one.score))
                    for one in boxes.detections
                ) or tuple(replace(old, score=math.nan, state=State.LOST) for old in targets)
                step = Step(Bundle(image), Tracked(image.stamp, image.frame, targets))
                for topic, reading in results.add(step).items():
                    bag.write(f"/{topic}", reading, entry.time)
    return results
