"""`tracking-nodes calibrate lidar-camera`."""

import math
from argparse import Namespace
from contextlib import closing

import numpy as np

from tracking_nodes.core.calibration.holds import HoldFinder
from tracking_nodes.core.calibration.lidar_camera import Calibration, calibrate
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.rotations import roll_pitch_yaw
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.replay.calibration_input import read_holds
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.mounts import read_mounts, write_mount
from tracking_nodes.terminal import print_table, say

# The board is still, so an image need only be near a sweep in time.
_UNSYNCHRONISED = {"match_tolerance": 0.3, "max_wait": 1.0}
_LOOSE_METRES, _LOOSE_RADIANS, _LOOSE_SCALE = 0.007, math.radians(0.35), 0.005


def run(options: Namespace) -> int:
    out, name = options.out.expanduser(), HoldFinder.NAME
    if out.exists() and not options.overwrite:
        raise FileError(
            f"{out} exists; add --overwrite to update this one mount in it, or choose another --out"
        )
    mounts = read_mounts(out) if out.exists() else []
    columns, rows = options.board
    given = {"columns": columns, "rows": rows, "square": options.square, **_UNSYNCHRONISED}
    assignments = [f"{name}.{key}:={value}" for key, value in given.items()] + options.assignments
    values = gather({name: HoldFinder.specs()}, None, assignments)[name]
    with closing(open_source(options.source)) as source:
        finder, frames = read_holds(source, values, options.remaps)
    print_table("Inputs", finder.topics.items(), left=2)
    for note in source.notes:
        say(f"Note: {note}")
    calibration = calibrate(finder.holds, finder.board, finder.planar)
    _print_poses(finder, calibration, source.start)

    camera, lidar = finder.camera_frame, finder.lidar_frame
    recorded = frames.between(lidar, camera)
    # The file's mounts will be published with the new one, so it has to fit them.
    for mount in mounts:
        frames.add(mount)
    edge = frames.edge_for(camera, lidar, calibration.camera_from_lidar)
    write_mount(out, edge)
    difference = "does not join the sensors"
    if recorded:
        difference = (
            f"differs by {_size(*recorded.distance(calibration.camera_from_lidar.inverse()))}"
        )
    _print_result(calibration, edge, difference)
    say(f"Wrote the pose of {edge.child} in {edge.parent} to {out.resolve()}")
    if frames.has_parent(edge.child) and all(mount.child != edge.child for mount in mounts):
        say(f"Note: {edge.child} has a parent in the recording; change or stop that publisher")
    return 0


def _print_poses(finder: HoldFinder, calibration: Calibration, start: int) -> None:
    rows = []
    for index, hold in enumerate(finder.holds):
        distance = np.linalg.norm(hold.observation.camera_from_board[:3, 3])
        row = [index + 1, seconds_text(hold.stamp - start, 1), f"{distance:.2f}"]
        row.append(f"{hold.observation.pixels:.2f}")
        if index in calibration.used:
            patch, residual = calibration.used[index]
            rows.append([*row, patch.points, f"{1000 * patch.noise:.1f}", f"{1000 * residual:.1f}"])
        else:
            rows.append([*row, "", "", "dropped"])
    columns = "Pose", "At s", "Range m", "Corners px", "Points", "Noise mm", "Residual mm"
    print_table("Poses", rows, columns)
    for index, reason in sorted(calibration.dropped.items()):
        say(f"Note: pose {index + 1} was dropped: {reason}")


def _print_result(calibration: Calibration, edge: Edge, difference: str) -> None:
    pose, (square, uncertainty) = edge.parent_from_child, calibration.square
    rows = {
        "Parent -> child": edge,
        "xyz": ", ".join(f"{value:.4f}" for value in pose.translation),
        "rpy_degrees": ", ".join(f"{math.degrees(value):.2f}" for value in roll_pitch_yaw(pose)),
        "Residual": f"{1000 * calibration.residual:.1f} mm over {len(calibration.used)} poses",
        "Standard deviation": _size(calibration.metres, calibration.radians),
        "Square, by the LiDAR": f"{square:.4f} m, standard deviation {uncertainty:.4f} m",
        "Recorded TF": difference,
    }
    print_table("Mount", rows.items(), left=2)
    if calibration.metres > _LOOSE_METRES or calibration.radians > _LOOSE_RADIANS:
        say("Note: the mount is loosely fixed; more poses, turned further, would improve it")
    if uncertainty > _LOOSE_SCALE * square:
        say("Note: these poses cannot check --square; measure it, or add poses near and far")


def _size(metres: float, radians: float) -> str:
    return f"{1000 * metres:.1f} mm and {math.degrees(radians):.2f} degrees"
