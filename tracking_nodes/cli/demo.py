"""`tracking-nodes demo`: runs the nodes on simulated recordings, and scores them."""

import importlib.util
from argparse import Namespace
from contextlib import closing

import numpy as np

from tracking_nodes.benchmarks.attitude.metrics import truth_table
from tracking_nodes.benchmarks.fusion.target_metrics import cart_errors
from tracking_nodes.benchmarks.slam.report import add_paths
from tracking_nodes.benchmarks.tracking.report import add_truth
from tracking_nodes.cli import demo_laser, demo_target, demo_wall
from tracking_nodes.cli.replay import conclude, run_with_progress
from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.replay.capabilities import CAPABILITIES
from tracking_nodes.replay.outcome import AGAINST_TRUTH
from tracking_nodes.replay.results import attitude
from tracking_nodes.replay.results.fusion import FusionResults
from tracking_nodes.replay.results.tracker import TrackerResults
from tracking_nodes.replay.results_folder import fresh_folder, staged
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator import imu, room
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC, Simulation
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import deferred_interrupt

_NODES = ("tracker", "visual_odometry", "loop_closure", "fusion", "attitude")
_TOPICS = ("/tf_static", "/camera_info", "/depth", IMAGE_TOPIC, "/points", "/imu/data_raw")
"""Without the wheels' TF, so that visual odometry owns `odom`."""
_OVERLAP = 3.0
"""Seconds past the lap, in which the loop is closed."""
_PARTS = (demo_target, demo_laser, demo_wall)
"""Each has a recording and a folder of its own."""
_TITLE = "A room with a cart, a flying sign, an office and a touch wall"


def run(options: Namespace) -> int:
    if options.live and importlib.util.find_spec("rclpy") is None:
        raise ExpectedError("--live needs ROS 2: source a distro, use `make demo`, or leave it out")
    simulation = Simulation(seconds=room.LAP + _OVERLAP)
    # The one thing taken from truth is the box that a user would draw in the first image.
    given = {"tracker": {"initial_box": [round(v) for v in simulation.true_box(simulation.start)]}}
    values = values_of({node: given.get(node, {}) for node in (*_NODES, "tf_tree")})
    files = [file for node in _NODES for file in CAPABILITIES[node].FILES]
    folder = options.out or fresh_folder("demo")
    with (
        staged(
            folder, [*files, "logs", *(part.FOLDER for part in _PARTS)], options.overwrite
        ) as staging,
        draft_folder() as scratch,
    ):
        stage = staging.path
        record(simulation, _TOPICS, (scratch / "recording"))
        with closing(open_source(scratch / "recording")) as recording:
            if options.live:
                from tracking_nodes.cli.live_demo import run_live

                outcome = run_live(recording, values, stage)
            else:
                with deferred_interrupt() as stop:
                    outcome = run_with_progress(Replay(recording, values), stage, stop)
        results = outcome.results["tracker"]
        assert isinstance(results, TrackerResults)
        if results.stamps:
            truth = np.array([simulation.true_box(stamp) for stamp in results.stamps])
            add_truth(outcome, truth)
        objects = outcome.results["fusion"]
        assert isinstance(objects, FusionResults)
        outcome.add_table("fusion", AGAINST_TRUTH, cart_errors(objects.targets, simulation))
        add_paths(outcome, simulation)
        if true := simulation.truth(imu.FRAME):
            table = truth_table(stage / attitude.TABLE, true)
            outcome.add_table("attitude", AGAINST_TRUTH, table)
        for part in _PARTS:
            if not outcome.interrupted:
                part.add_to(outcome, stage, scratch, options.live)
        how = "live, as separate processes over DDS" if options.live else "offline"
        outcome.write(stage, _TITLE, f"Simulated data; nodes run {how}")
        staging.complete = not outcome.interrupted
    return conclude(outcome, staging.destination)
