"""Parses the command line, and turns an expected error into one line and exit status 1."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from tracking_nodes.core.errors import ExpectedError

INTERRUPTED = 130

_SOURCE = (
    "a ROS 2 or ROS 1 bag, a video, a folder of images, a TUM, KITTI or EuRoC folder, "
    "sim:room, sim:ring, sim:twins, sim:chessboard or sim:wall"
)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Idle BLAS threads spin, and would be counted as a node's CPU time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    try:
        # Imported late, so that --help is instant.
        return importlib.import_module(f"tracking_nodes.cli.{options.command}").run(options)
    except (ExpectedError, OSError) as error:
        print(f"tracking-nodes: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tracking-nodes", description="ROS 2 perception nodes, run on recordings."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    demo = commands.add_parser("demo", help="run the nodes in a simulated room and at a touch wall")
    demo.add_argument("--live", action="store_true", help="run real nodes over DDS, on loopback")
    _add_output(demo)

    info = commands.add_parser("info", help="list what a source or a map holds")
    info.add_argument("source", help=f"{_SOURCE}; or a map file")

    replay = commands.add_parser("replay", help="run nodes on a source, without ROS")
    replay.add_argument("source", help=_SOURCE)
    _add_nodes(replay)
    _add_output(replay)
    _add_parameters(replay)
    replay.add_argument(
        "-r",
        dest="remaps",
        action="append",
        default=[],
        metavar="INPUT:=TOPIC",
        help="choose an input's topic, such as image:=/cam/raw",
    )
    replay.add_argument("--start", type=_seconds, default=0.0, help="seconds to leave out")
    replay.add_argument(
        "--skip-frames",
        type=_names,
        default=[],
        metavar="FRAMES",
        help="child frames whose recorded TF edges are left out",
    )
    replay.add_argument(
        "--truth", type=Path, metavar="FILE", help="score the tracker: a row x,y,w,h per frame"
    )

    maps = commands.add_parser("map", help="save or load the map of a running loop_closure")
    maps.add_argument("action", choices=["save", "load"])
    maps.add_argument("file", type=Path, metavar="FILE", help="on the machine that runs the node")
    maps.add_argument("--node", default="loop_closure", metavar="NAME", help="with its namespace")

    _add_calibrations(commands.add_parser("calibrate", help="find where sensors are mounted"))
    _add_suites(commands.add_parser("bench", help="measure accuracy, speed and memory"))
    return parser


def _add_calibrations(calibrate: argparse.ArgumentParser) -> None:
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
    _add_parameters(screen)


def _add_suites(bench: argparse.ArgumentParser) -> None:
    suites = bench.add_subparsers(dest="suite", required=True)

    tracking = suites.add_parser("tracking", help="the tracker beside OpenCV's")
    tracking.add_argument("data", type=Path, metavar="DATA_DIR")
    tracking.add_argument(
        "--parts", type=_names, help="of peers, papers, recovery and cost; default: all"
    )
    tracking.add_argument("--seed", type=_count, default=1, help="of the painted occlusions")
    tracking.add_argument("--frames", type=_count, default=50_000, help="for the memory's growth")
    _add_parameters(tracking)

    slam = suites.add_parser("slam", help="visual_odometry and loop_closure against truth")
    slam.add_argument(
        "data", nargs="+", metavar="DATA", help="a data set, a folder that holds some, or sim:NAME"
    )
    slam.add_argument("--modes", type=_names, help="of rgbd, stereo and mono; default: all")
    slam.add_argument("--out", type=Path, metavar="DIR", help="keep the trajectories and truth")
    slam.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")

    fusion = suites.add_parser("fusion", help="its objects against labels, and beside Open3D")
    fusion.add_argument("data", nargs="+", metavar="DATA_DIR", help="holds KITTI raw drives")

    motion = suites.add_parser("motion", help="motion_detector beside OpenCV's MOG2 and KNN")
    motion.add_argument("data", type=Path, metavar="DATA_DIR", help="holds CDnet sequences")
    _add_parameters(motion)

    gesture = suites.add_parser(
        "gesture", help="gesture and touch, on real people and at a simulated wall"
    )
    gesture.add_argument(
        "data", type=Path, metavar="DATA_DIR", help="holds clips/ and hand_paths.csv.gz"
    )
    gesture.add_argument("--walking", metavar="BAG", help="scans of people who only walk")
    gesture.add_argument(
        "--parts", type=_names, help="of people, wall, occlusion, touch and latency; default: all"
    )
    gesture.add_argument("--trials", type=_count, default=100, help="of each kind (100)")

    live = suites.add_parser("live", help="whether real nodes keep up with a source, over DDS")
    live.add_argument("source", help=_SOURCE)
    _add_nodes(live)
    _add_parameters(live)

    soak = suites.add_parser("soak", help="their time and memory over a long simulated drive")
    for name, default, meaning in (
        ("frames", 10_000, "to drive"),
        ("parked", 3600, "seconds to stand still"),
        ("places", 1000, "in the map whose size is measured"),
    ):
        soak.add_argument(f"--{name}", type=_count, default=default, help=f"{meaning} ({default})")


def _add_nodes(parser: argparse.ArgumentParser) -> None:
    nodes = (
        "of tracker, motion_detector, gesture, touch, fusion, visual_odometry, loop_closure "
        "and tf_tree"
    )
    parser.add_argument("--nodes", required=True, type=_names, help=nodes)


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder in results/")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")


def _add_parameters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--params", type=Path, metavar="FILE", help="a ROS 2 parameter file")
    parser.add_argument(
        "-p",
        dest="assignments",
        action="append",
        default=[],
        metavar="NODE.NAME:=VALUE",
        help="set one parameter",
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.strip(", ").split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def _grid(text: str) -> tuple[int, int]:
    across, _, down = text.lower().partition("x")
    if not (across.isdecimal() and down.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text} is not two counts of inner corners, such as 8x6")
    return int(across), int(down)


def _seconds(text: str) -> float:
    if not 0 <= (value := float(text)) < 1e9:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds from 0 up")
    return value


if __name__ == "__main__":
    sys.exit(main())
