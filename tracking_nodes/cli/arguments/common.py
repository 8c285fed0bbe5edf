"""Arguments that several commands take."""

import argparse
from pathlib import Path

from tracking_nodes import registry

SOURCE = (
    "a ROS 2 or ROS 1 bag, a video, a folder of images, FITS files, a CARMEN log, a TUM, KITTI, "
    "EuRoC or OTMP folder, or a simulation such as sim:room"
)


def add_nodes(parser: argparse.ArgumentParser, required: bool = True) -> None:
    nodes = f"of {', '.join(registry.CAPABILITIES)} and tf_tree"
    nodes += "" if required else "; default: those that the source can feed"
    parser.add_argument("--nodes", required=required, type=names, help=nodes)


def add_output(
    parser: argparse.ArgumentParser, help: str = "default: a new folder in results/"
) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=help)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")


def add_parameters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--params", type=Path, metavar="FILE", help="a ROS 2 parameter file")
    parser.add_argument(
        "-p",
        dest="assignments",
        action="append",
        default=[],
        metavar="NODE.NAME:=VALUE",
        help="set one parameter",
    )


def add_playback(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-r",
        dest="remaps",
        action="append",
        default=[],
        metavar="INPUT:=TOPIC",
        help="choose an input's topic, such as image:=/cam/raw",
    )
    parser.add_argument("--start", type=seconds, default=0.0, help="seconds to leave out")
    parser.add_argument(
        "--skip-frames",
        type=names,
        default=[],
        metavar="FRAMES",
        help="child frames whose recorded TF edges are left out",
    )


def names(text: str) -> list[str]:
    return [name.strip() for name in text.strip(", ").split(",")]


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def seconds(text: str) -> float:
    if not 0 <= (value := float(text)) < 1e9:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds from 0 up")
    return value
