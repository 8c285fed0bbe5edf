"""`tracking-nodes info`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

import numpy as np

from tracking_nodes.core.imports import deferred, long_lived

FOR_RUNNING = (
    *("filterpy", "gtsam", "jinja2", "matplotlib", "PIL", "scipy"),
    *("multiprocessing", "tracking_nodes.storage.bag_writer"),
)
"""To say what can run, `info` imports every capability. It runs none, so it needs none of these."""

with deferred(*FOR_RUNNING):
    from tracking_nodes.core.laser_slam.planar import Planar
    from tracking_nodes.core.stamps import SECOND, seconds_text
    from tracking_nodes.replay.commands import launch_line, replay_line
    from tracking_nodes.replay.plan import plan
    from tracking_nodes.replay.runner import replayable, values_of
    from tracking_nodes.sources.open_source import open_source
    from tracking_nodes.sources.source import Source
    from tracking_nodes.storage import laser_map
    from tracking_nodes.storage.occupancy_map import describe, is_grid_file
    from tracking_nodes.storage.visual_map import is_map_file, read_map
    from tracking_nodes.terminal import print_table, say


@long_lived()
@deferred(*FOR_RUNNING)
def run(options: Namespace) -> int:
    if is_map_file(path := Path(options.source).expanduser()):
        _describe_map(path)
        return 0
    if is_grid_file(path):
        _describe_grid(path)
        return 0
    with closing(open_source(options.source)) as source:
        source.require_messages()
        seconds = (source.end - source.start) / SECOND
        total = sum(topic.count for topic in source.topics.values())
        rows = [
            (
                topic.name,
                topic.type,
                topic.kind.__name__ if topic.kind else "",
                topic.count,
                f"{(topic.count - 1) / seconds:.1f}" if topic.count > 2 and seconds else "",
            )
            for topic in source.topics.values()
        ]
        title = (
            f"{source.name}: {source.format}, {total} messages, "
            f"{seconds:.1f} s from {seconds_text(source.start, 3)}"
        )
        print_table(title, rows, ("Topic", "Type", "Read as", "Messages", "Hz"), left=3)
        _suggest(source, options.source)
        for note in source.notes:
            say(f"Note: {note}")
    return 0


def _suggest(source: Source, name: str) -> None:
    if not any(topic.kind for topic in source.topics.values()):
        say("No node reads any of these types.")
        return
    found = plan(source, values_of({node: {} for node in replayable()}))
    rows = [(node, f"runs on {topics}") for node, topics in found.reasons().items()]
    rows += [(node, "can run too, if added to --nodes") for node in found.on_request]
    for node, text in (*rows, *found.missing.items()):
        say(f"{node:<16} {text}")
    source.notes += found.notes
    if found.usable:
        for line in ("", replay_line(name, found), launch_line(found)):
            say(line)


def _describe_map(path: Path) -> None:
    global_map = read_map(path)
    stamps, poses = global_map.path()
    kept = [loop.kept for loop in global_map.loops()]
    ids = np.concatenate([place.view.observations["id"] for place in global_map.keyframes])
    rows = {
        "Places": len(global_map.keyframes),
        "Landmarks": len(np.unique(ids)),
        "Loops kept": sum(kept),
        "Loops dropped": len(kept) - sum(kept),
        "Unit": "metres" if global_map.metric else "unknown",
        "Extent of the path": " x ".join(f"{side:.2f}" for side in np.ptp(poses[:, :3, 3], 0)),
        "First stamp": seconds_text(int(stamps.min()), 3),
        "Last stamp": seconds_text(int(stamps.max()), 3),
    }
    print_table(f"{path}: visual map, {path.stat().st_size / 1e6:.1f} MB", rows.items())


def _describe_grid(path: Path) -> None:
    grid, graph, note, damage, _ = laser_map.read_map(path)
    rows = describe(grid) | {"Origin": ", ".join(f"{value:g}" for value in Planar.of(grid.origin))}
    rows["Pose graph"] = (
        f"{len(graph.keyframes)} keyframes, {len(graph.views)} scans" if graph else "none"
    )
    print_table(f"{path}: occupancy map", rows.items())
    if note or damage:
        say(f"Note: {note or damage}")
