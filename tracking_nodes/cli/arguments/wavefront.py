"""The arguments of `tracking-nodes wavefront`."""

import argparse
from pathlib import Path

from tracking_nodes.cli.arguments.common import count


def add_wavefront(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="FITS files, images, a video, a bag or sim:hartmann")
    parser.add_argument("--reference", metavar="SOURCE", help="frames of a flat wavefront")
    parser.add_argument("--topic", help="of the images, in a bag with several")
    parser.add_argument("--terms", type=count, default=15, metavar="N", help="the last Noll index")
    parser.add_argument(
        "--pupil",
        type=float,
        nargs=3,
        metavar=("X", "Y", "RADIUS"),
        help="in the reference's pixels; default: from the spots",
    )
    parser.add_argument("--pixel-size", type=_positive, metavar="UM", help="in micrometres")
    parser.add_argument("--focal-length", type=_positive, metavar="MM", help="the lenslets', in mm")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for tables and a picture")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")


def _positive(text: str) -> float:
    if not 0 < (value := float(text)) < 1e9:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return value
