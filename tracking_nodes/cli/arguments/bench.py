"""The arguments of `tracking-nodes bench`."""

import argparse
from pathlib import Path

from tracking_nodes.cli.arguments.common import SOURCE, add_nodes, add_parameters, count, names


def add_suites(bench: argparse.ArgumentParser) -> None:
    suites = bench.add_subparsers(dest="suite", required=True)

    tracking = suites.add_parser("tracking", help="the tracker beside OpenCV's")
    tracking.add_argument("data", type=Path, metavar="DATA_DIR")
    tracking.add_argument(
        "--parts", type=names, help="of peers, papers, recovery, score, cost, targets; default: all"
    )
    tracking.add_argument("--seed", type=count, default=1, help="of the painted occlusions")
    tracking.add_argument("--frames", type=count, default=50_000, help="for the memory's growth")
    add_parameters(tracking)

    people = suites.add_parser("people", help="multi_tracker beside ByteTrack and OC-SORT")
    people.add_argument("data", type=Path, metavar="DATA_DIR", help="holds MOTChallenge sequences")
    people.add_argument("--parts", type=names, help="of given and slow; default: both")
    people.add_argument(
        "--every", type=count, default=5, help="the slow detector sees one frame in so many (5)"
    )
    slow = people.add_mutually_exclusive_group()
    slow.add_argument("--model", help="of the slow detector; default: each sequence's det.txt")
    slow.add_argument(
        "--detections", type=Path, metavar="DIR", help="holds its boxes as SEQUENCE.txt"
    )
    add_parameters(people)

    slam = suites.add_parser("slam", help="visual_odometry and loop_closure against truth")
    slam.add_argument(
        "data", nargs="+", metavar="DATA", help="a data set, a folder that holds some, or sim:NAME"
    )
    slam.add_argument(
        "--lidar-odometry", action="store_true", help="score lidar_odometry, beside KISS-ICP"
    )
    slam.add_argument(
        "--sensors",
        type=names,
        help="for that: of lidar, lidar_imu, camera, lidar_camera, all, dark, silent and "
        "silent_imu; default: each",
    )
    slam.add_argument(
        "--imu",
        nargs="?",
        const="sound",
        choices=("sound", "faults", "starts"),
        help="score only odometry, with the IMU beside without; faults also spoils the IMU, "
        "and starts also begins later",
    )
    slam.add_argument(
        "--disparity-offset",
        action="store_true",
        help="score only stereo odometry with disparities a pixel off, with a LiDAR and without",
    )
    slam.add_argument("--modes", type=names, help="of rgbd, stereo and mono; default: all")
    slam.add_argument(
        "--truth-sigma",
        type=float,
        nargs=2,
        metavar=("METRES", "DEGREES"),
        help="the truth's own error, for judging covariances; default: by the data set's format",
    )
    slam.add_argument(
        "--lidar-loops", action="store_true", help="score only loop_closure on lidar_odometry"
    )
    slam.add_argument(
        "--lidars",
        type=names,
        help="for those loops in simulation: of beams16, beams32, beams128, rosette and handheld",
    )
    slam.add_argument("--out", type=Path, metavar="DIR", help="keep the trajectories and truth")
    slam.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")

    fusion = suites.add_parser("fusion", help="its objects against labels, and beside Open3D")
    fusion.add_argument(
        "data",
        nargs="+",
        metavar="DATA_DIR",
        help="holds KITTI raw drives, or scans.bag with people.csv; or is any bag or log",
    )

    fusion.add_argument(
        "--model", default="", help="also score with this detector of COCO's classes"
    )
    motion = suites.add_parser("motion", help="motion_detector beside OpenCV's MOG2 and KNN")
    motion.add_argument("data", type=Path, metavar="DATA_DIR", help="holds CDnet sequences")
    add_parameters(motion)

    gesture = suites.add_parser(
        "gesture", help="gesture and touch, on real people and at a simulated wall"
    )
    gesture.add_argument(
        "data", type=Path, metavar="DATA_DIR", help="holds clips/ and hand_paths.csv.gz"
    )
    gesture.add_argument(
        "--clips",
        type=Path,
        nargs="+",
        default=[],
        metavar="DIR",
        help="more sets of GESTURE/*.mp4, mirrored",
    )
    gesture.add_argument("--footage", nargs="+", metavar="SOURCE", help="in which nobody gestures")
    gesture.add_argument("--hand-model", default="", metavar="DIR", help="as gesture's hand_model")
    gesture.add_argument(
        "--mediapipe", type=Path, metavar="PYTHON", help="an interpreter that has the peer, 0.10.21"
    )
    gesture.add_argument("--walking", metavar="BAG", help="scans of people who only walk")
    gesture.add_argument(
        "--parts",
        type=names,
        help="of people, clips, degraded, cross, false, wall, occlusion, touch and latency; "
        "default: all",
    )
    gesture.add_argument("--trials", type=count, default=100, help="of each kind (100)")

    target = suites.add_parser("target", help="detector and target_locator against truth")
    target.add_argument(
        "data", nargs="*", type=Path, metavar="DATA_DIR", help="OTMP folders, or the real data"
    )
    target.add_argument("--parts", type=names, help="of detection, pose, station and photos")
    target.add_argument("--model", type=Path, metavar="FILE", help="default: the one shipped")
    target.add_argument("--board-model", type=Path, metavar="FILE", help="for the chessboard")

    laser = suites.add_parser("laser", help="laser_slam against relations and truth")
    laser.add_argument("data", nargs="+", metavar="DATA", help="CARMEN logs, or their folder")
    laser.add_argument("--parts", type=names, help="default: all")
    laser.add_argument("--starts", type=count, default=100, help="of global localisation (100)")
    laser.add_argument("--out", type=Path, metavar="DIR", help="keep the maps and paths")
    laser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    add_parameters(laser)

    dense = suites.add_parser("dense", help="dense_map against truth, and beside Open3D's TSDF")
    dense.add_argument(
        "data", nargs="+", metavar="DATA", help="sim:NAME for the grid, a data set for the cost"
    )
    add_parameters(dense)

    attitude = suites.add_parser("attitude", help="attitude beside VQF, and on a turntable")
    attitude.add_argument(
        "data", type=Path, metavar="DATA", help="BROAD trials, their folder, or a EuRoC folder"
    )
    add_parameters(attitude)

    faults = suites.add_parser(
        "faults", help="whether the nodes name faults that are put into a rig"
    )
    faults.add_argument(
        "data",
        nargs="?",
        type=Path,
        metavar="DATA_DIR",
        help="the real data; default: simulated only",
    )
    faults.add_argument(
        "--parts", type=names, help="of faults, accuracy, sound, cost and places; default: all"
    )
    faults.add_argument(
        "--rigs", type=names, help="of scanner, camera, gyro and objects; default: all"
    )
    faults.add_argument("--seed", type=count, default=1, help="of the faults and their places")
    faults.add_argument("--rounds", type=count, default=2, help="of faults in each recording (2)")
    sky = suites.add_parser("sky", help="sky and wavefront beside SEP")
    sky.add_argument("data", type=Path, metavar="DATA_DIR", help="holds the real frames")
    sky.add_argument("--parts", type=names, help="default: all")
    add_parameters(sky)

    live = suites.add_parser("live", help="whether real nodes keep up with a source, over DDS")
    live.add_argument("source", help=SOURCE)
    add_nodes(live)
    add_parameters(live)
    live.add_argument("--topics", type=names, help="those that are played; default: all")
    live.add_argument("--passes", type=count, default=1, help="times to play it, stamps running on")
    live.add_argument("--composed", action="store_true", help="run the nodes in one process")
    live.add_argument("--parts", type=names, help="of play and idle; default: both")
    live.add_argument("--camera-rate", type=count, metavar="HZ", help="for a simulated drive")

    speed = suites.add_parser("speed", help="every capability as a whole process, beside its peer")
    speed.add_argument("--nodes", type=names, help="default: every capability")
    speed.add_argument(
        "--parts", type=names, help="of python, replay, live, peer, start and info; default: all"
    )
    speed.add_argument("--sizes", type=names, help="of small and large; default: both")
    speed.add_argument(
        "--bags", type=Path, metavar="DIR", help="keep the simulated inputs here, and reuse them"
    )

    batch = suites.add_parser("batch", help="24 replays on one worker, on two, and on a cluster")
    batch.add_argument(
        "sources", nargs="*", metavar="SOURCE", help="with scans; default: three simulated floors"
    )
    batch.add_argument("--parts", type=names, help="of speed and cluster; default: both")

    view = suites.add_parser("view", help="how soon a long result opens in a browser")
    view.add_argument("results", type=Path, metavar="RESULTS", help="its bag is repeated")
    view.add_argument("--minutes", type=count, default=10, help="to this length at least (10)")
    view.add_argument("--browser", default="chromium", metavar="PROGRAM", help="(chromium)")

    soak = suites.add_parser("soak", help="their time and memory over a long simulated drive")
    for name, default, meaning in (
        ("frames", 10_000, "to drive"),
        ("parked", 3600, "seconds to stand still"),
        ("places", 1000, "in the map whose size is measured"),
    ):
        soak.add_argument(f"--{name}", type=count, default=default, help=f"{meaning} ({default})")
    soak.add_argument("--sweeps", type=count, help="instead, so many through lidar_odometry")

    follow = suites.add_parser("follow", help="fusion and follower in simulated closed-loop runs")
    follow.add_argument(
        "data", nargs="?", type=Path, metavar="DATA_DIR", help="scans.bag and people.csv instead"
    )
    follow.add_argument(
        "--scanner", choices=("fine", "coarse"), default="fine", help="720 beams, or 360 and dust"
    )
    follow.add_argument("--runs", type=count, default=100, help="each with its own seed (100)")
    follow.add_argument("--seed", type=count, default=1001, help="of the first run (1001)")
    follow.add_argument(
        "--together", action="store_true", help="a look-alike goes out of sight with the person"
    )
    add_parameters(follow)
