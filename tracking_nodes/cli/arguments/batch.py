"""The arguments that make `tracking-nodes replay` a batch."""

import argparse

from tracking_nodes.cli.arguments.common import count


def add_batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="NODE.NAME:=A,B",
        help="run with each of these values; several sweeps give every combination",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=count, metavar="N", help="runs at a time; default: one for each core"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
