"""The arguments of `tracking-nodes train`."""

import argparse
import re
from pathlib import Path

from tracking_nodes.cli.arguments.common import count

STEPS = 7200
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*m?\s*"


def add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="a picture of a flat target, cut to its edges or transparent beyond them; an OTMP "
        "folder; another recording, with --truth; sim:sign, sim:pad or chessboard:10x7 (squares)",
    )
    parser.add_argument(
        "--size",
        type=_size,
        action="append",
        default=[],
        metavar="W[xH]",
        help="in metres: once for all targets, or once for each",
    )
    parser.add_argument(
        "--truth",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a row x,y,w,h per frame: once for each recording that has no truth of its own",
    )
    parser.add_argument(
        "--backgrounds",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a recording of your own scenes without the target, against false alarms",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: LABEL.onnx")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    parser.add_argument("--steps", type=count, default=STEPS, help=f"of training ({STEPS})")
    parser.add_argument(
        "--backbone", type=Path, metavar="FILE", help="its weights; default: from Hugging Face"
    )


def _size(text: str) -> tuple[float, ...]:
    found = re.fullmatch(f"{_NUMBER}(?:x{_NUMBER})?", text.lower())
    sides = tuple(float(side) for side in found.groups() if side) if found else ()
    if not sides or not all(0.001 <= side <= 20 for side in sides):
        raise argparse.ArgumentTypeError(
            f"{text} is not a size in metres up to 20, such as 0.4 or 0.25x0.175"
        )
    return sides
