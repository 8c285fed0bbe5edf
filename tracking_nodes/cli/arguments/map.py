"""The arguments of `tracking-nodes map`."""

import argparse
from pathlib import Path


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--node", help=argparse.SUPPRESS)
    actions = parser.add_subparsers(dest="action", required=True)
    for action, text in (("save", "save a running node's map"), ("load", "load one into it")):
        one = actions.add_parser(action, help=text)
        one.add_argument("file", type=Path, metavar="FILE", help="on the node's machine")
        one.add_argument(
            "--node",
            default=argparse.SUPPRESS,
            metavar="NAME",
            help="with its namespace; default: the only one with a map",
        )

    merge = actions.add_parser("merge", help="join two laser maps that overlap")
    merge.add_argument("first", type=Path, metavar="A", help="the result has this one's frame")
    merge.add_argument("second", type=Path, metavar="B", help="taken for the newer one")
    merge.add_argument(
        "--out", type=Path, default=Path("merged.yaml"), metavar="FILE", help="default: merged.yaml"
    )
    merge.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    merge.add_argument(
        "--pose", type=pose, metavar="X,Y,YAW", help="roughly B's frame in A's; default: search"
    )


def pose(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]
