"""Parses the command line, and turns an expected error into one line and exit status 1."""

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import argcomplete

from tracking_nodes.cli.arguments.batch import add_batch
from tracking_nodes.cli.arguments.bench import add_suites
from tracking_nodes.cli.arguments.calibrate import add_calibrations
from tracking_nodes.cli.arguments.check import add_check
from tracking_nodes.cli.arguments.common import (
    SOURCE,
    add_nodes,
    add_output,
    add_parameters,
    add_playback,
    count,
    names,
    seconds,
)
from tracking_nodes.cli.arguments.map import add_map
from tracking_nodes.cli.arguments.results import add_compare, add_view
from tracking_nodes.cli.arguments.train import add_train
from tracking_nodes.cli.arguments.wavefront import add_wavefront
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.imports import long_lived, skip_numpy_tools
from tracking_nodes.core.text import printable

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A folder unzipped from Windows may have a name that is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    argcomplete.autocomplete(parser := _parser())
    options = parser.parse_args(arguments)
    # Idle BLAS threads spin, and would be counted as a node's CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    # So that a command that is told to stop removes its unfinished files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Collecting the libraries' objects on the way out would take 0.3 s.
    atexit.register(gc.freeze)
    try:
        # Imported late, so that --help is instant.
        with long_lived():
            skip_numpy_tools()
            command = importlib.import_module(f"tracking_nodes.cli.{options.command}")
        return command.run(options)
    except (ExpectedError, OSError) as error:
        print(f"tracking-nodes: {printable(' '.join(str(error).splitlines()))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        # Imported late, as it takes longer than all the rest of --help.
        from importlib.metadata import version

        print(parser.prog, version("tracking_nodes"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tracking-nodes", description="ROS 2 perception nodes, run on recordings."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)

    demo = commands.add_parser("demo", help="run the nodes on simulated recordings")
    demo.add_argument("--live", action="store_true", help="run real nodes over DDS, on loopback")
    add_output(demo)

    compile_ = commands.add_parser("compile", help="compile the nodes' kernels, after an install")
    compile_.add_argument("--nodes", type=names, help="default: all, and the simulator")

    info = commands.add_parser("info", help="list what a source or a map holds")
    info.add_argument("source", help=f"{SOURCE}; or a map file")

    add_check(commands.add_parser("check", help="find out if a rig is what its messages say"))

    replay = commands.add_parser("replay", help="run nodes on a source, without ROS")
    replay.add_argument("sources", nargs="+", metavar="source", help=SOURCE)
    add_nodes(replay, required=False)
    add_output(replay)
    add_parameters(replay)
    add_playback(replay)
    add_batch(replay)
    replay.add_argument("--duration", type=seconds, metavar="SECONDS", help="stop after so long")
    replay.add_argument(
        "--truth",
        metavar="FILE|TOPIC",
        help="score the poses against a TUM file or a pose topic; "
        "or the tracker against a row x,y,w,h per frame",
    )
    replay.add_argument("--video", action="store_true", help="write annotated MP4 files")
    replay.add_argument("--select", action="store_true", help="draw the tracker's box by mouse")
    select = commands.add_parser("select", help="draw the box of a running tracker by mouse")
    select.add_argument("--image", default="image", metavar="TOPIC", help="the tracker's (image)")
    select.add_argument("--namespace", default="/", help="the tracker's")

    add_map(commands.add_parser("map", help="save or load a node's map, or merge two maps"))

    add_compare(commands.add_parser("compare", help="put the results of replays side by side"))
    add_view(commands.add_parser("view", help="scrub through a replay's results in Rerun"))
    add_calibrations(commands.add_parser("calibrate", help="find where sensors are mounted"))
    simulate = commands.add_parser("simulate", help="write a flight after a target as a data set")
    simulate.add_argument("target", choices=["sign", "pad"])
    simulate.add_argument("--out", required=True, type=Path, metavar="DIR", help="new or empty")
    simulate.add_argument("--seed", type=count, default=1, help="of the course and the light (1)")
    simulate.add_argument("--seconds", type=seconds, default=12.0, help="at 15 frames each (12)")

    add_train(commands.add_parser("train", help="make a model of your target for detector"))
    add_wavefront(commands.add_parser("wavefront", help="Zernike terms from Hartmann spots"))
    add_suites(commands.add_parser("bench", help="measure accuracy, speed and memory"))
    return parser


if __name__ == "__main__":
    sys.exit(main())
