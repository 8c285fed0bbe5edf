"""The arguments of `tracking-nodes check`."""

import argparse
from pathlib import Path

from tracking_nodes.cli.arguments.common import (
    SOURCE,
    add_output,
    add_parameters,
    add_playback,
    seconds,
)


def add_check(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("source", nargs="?", help=SOURCE)
    what.add_argument("--live", action="store_true", help="listen to the running robot instead")
    parser.add_argument(
        "--duration",
        type=seconds,
        metavar="SECONDS",
        help="default: until the robot has moved for 60 s; with --live, 60 s",
    )
    parser.add_argument(
        "--mounts", type=Path, metavar="FILE", help="a mounts file, whose edges replace TF's"
    )
    add_output(parser, "write a report with plots, and the rows as JSON")
    add_parameters(parser)
    add_playback(parser)
