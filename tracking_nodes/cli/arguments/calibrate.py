"""The arguments of `tracking-nodes calibrate`."""

import argparse
from pathlib import Path

from tracking_nodes.cli.arguments.common import add_parameters


def add_calibrations(calibrate: argparse.ArgumentParser) -> None:
    kinds = calibrate.add_subparsers(dest="kind", required=True)
    pair = kinds.add_parser("lidar-camera", help="from a chessboard held still in several poses")
    pair.add_argument("source", help="a recording of both sensors, or sim:chessboard")
    pair.add_argument(
        "--board", required=True, type=_grid, metavar="8x6", help="inner corners, across and down"
    )
    pair.add_argument(
        "--square", required=True, type=float, metavar="METRES", help="the side of one square"
    )
    pair.add_argument(
        "--out", type=Path, default=Path("mounts.yaml"), metavar="FILE", help="default: mounts.yaml"
    )
    pair.add_argument(
        "--overwrite", action="store_true", help="update FILE if it exists; its other mounts stay"
    )
    pair.add_argument(
        "-r",
        dest="remaps",
        action="append",
        default=[],
        metavar="INPUT:=TOPIC",
        help="choose the topic of image, camera_info, and points or scan",
    )
    pair.add_argument(
        "-p",
        dest="assignments",
        action="append",
        default=[],
        metavar="calibrate.NAME:=VALUE",
        help="set one parameter, such as calibrate.camera_info.file:=camera.yaml",
    )

    screen = kinds.add_parser("screen", help="from a finger held on each of its corners")
    screen.add_argument(
        "source", nargs="?", help="a recording of scans or hands, or sim:wall; default: live"
    )
    screen.add_argument("--out", type=Path, metavar="FILE", help="default: the one touch reads")
    screen.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    screen.add_argument("--node", default="touch", metavar="NAME", help="live: with its namespace")
    screen.add_argument(
        "-r",
        dest="remaps",
        action="append",
        default=[],
        metavar="INPUT:=TOPIC",
        help="choose the topic of gesture/hands, or of scan and scan2",
    )
    add_parameters(screen)


def _grid(text: str) -> tuple[int, int]:
    across, _, down = text.lower().partition("x")
    if not (across.isdecimal() and down.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text} is not two counts of inner corners, such as 8x6")
    return int(across), int(down)
