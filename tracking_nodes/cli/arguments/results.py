"""The arguments of `tracking-nodes compare` and `view`, which read results."""

import argparse
from pathlib import Path

from tracking_nodes.cli.arguments.common import add_output, seconds


def add_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="+", type=Path, help="folders of results, or folders that hold such"
    )
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="NODE.FIGURE<=LIMIT",
        help="exit with 1 unless every run meets this; also <, >, >= and ==. "
        "A limit such as 1.1x is relative to the first run on the same source",
    )
    add_output(parser)


def add_view(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the folder of a replay or of the demo")
    parser.add_argument("--start", type=seconds, default=0.0, help="seconds to leave out")
    parser.add_argument("--duration", type=seconds, metavar="SECONDS", help="show only so much")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--port", type=_port, help="on loopback; default: 9090, or any if taken")
    where.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="write an .rrd file for Rerun's own viewer instead",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)
