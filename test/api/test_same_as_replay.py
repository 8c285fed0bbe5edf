"""Each class gives what `replay` writes, and is right by the simulator's truth.

These are also the accuracy gates that need no recorded data.
"""

import pickle
from collections import defaultdict

import numpy as np
import pytest

import tracking_nodes as tn
from tracking_nodes.benchmarks.gesture.touch_benchmark import calibrated, hands_at
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.sources.simulator.wall.scripts import show, touch_trial
from tracking_nodes.sources.simulator.wall.wall import Wall
from tracking_nodes.storage.screen_file import write_screen


class Recording:
    def __init__(self, source, topics, folder):
        self.source, self.folder, self._runs = source, folder, 0
        record(source, topics, folder / "in", compress=False)
        self.readings = defaultdict(list)
        with tn.open_source(folder / "in") as bag:
            for topic, reading in bag:
                self.readings[topic].append(reading)

    def __getitem__(self, topic):
        return self.readings[topic]

    def replay(self, *nodes, **parameters):
        self._runs += 1
        return tn.replay(self.folder / "in", nodes, parameters, self.folder / str(self._runs))

    def mounted(self, stepper):
        for reading in self["/tf_static"]:
            stepper.add_transforms(reading)
        return stepper


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    topics = "/tf_static", "/camera_info", "/image", "/depth"
    return Recording(Simulation(seconds=2), topics, tmp_path_factory.mktemp("room"))


def plain(results):
    return pickle.loads(pickle.dumps(results))


def columns(table, names):
    return np.column_stack([table[name] for name in names])


def boxes_of(frames):
    return np.array([one.box for found in frames for one in found])


def error_of(stamps, poses, truth):
    return compare(Trajectory(np.array(stamps), np.array(poses)), truth, False).ate


def test_tracker(room):
    box = room.source.true_box(room.source.start)
    first, *rest = room["/image"]
    tracker = tn.Tracker(algorithm="auto")
    targets = [tracker.start(first.pixels, box, stamp=0)]
    targets += [tracker.update(one.pixels, stamp=(one.stamp - first.stamp) / 1e9) for one in rest]
    table = room.replay("tracker", **{"tracker.initial_box": np.array(box)}).table("target")
    found = boxes_of([plain(targets)])
    assert found == pytest.approx(columns(table, "xywh"), abs=1e-3)
    assert [one.state for one in targets] == list(table["state"])
    assert found[-1] == pytest.approx(room.source.true_box(room["/image"][-1].stamp), abs=8)


def test_visual_odometry_and_loop_closure(room, tmp_path):
    odometry = room.mounted(tn.VisualOdometry(room["/camera_info"][0]))
    with room.mounted(tn.LoopClosure()) as closure:
        estimates = [
            odometry.update(image, depth=depth)
            for image, depth in zip(room["/image"], room["/depth"], strict=True)
        ]
        located = plain([closure.update(one) for one in plain(estimates)])
        closure.finish()
        saved = closure.save(tmp_path / "map.npz")
    run = plain(room.replay("visual_odometry", "loop_closure"))
    poses = np.array([one.pose for one in estimates])
    assert poses == pytest.approx(run.trajectory("visual_odometry").poses, abs=1e-5)
    assert located[-1].pose == pytest.approx(run.trajectory("loop_closure").poses[-1], abs=0.01)
    with np.load(saved) as ours, np.load(run.folder / "visual_map.npz") as replays:
        assert ours["places"].tobytes() == replays["places"].tobytes()
    stamps = [image.stamp for image in room["/image"]]
    assert error_of(stamps, poses, room.source.truth("base_footprint")) < 0.005


def test_motion_detector(room):
    detector = tn.MotionDetector()
    found = plain([detector.update(image) for image in room["/image"]])
    table = room.replay("motion_detector").table("motion")
    written = columns(table, "xywh")[table["id"] != ""]
    assert len(written) and boxes_of(one.detections for one in found) == pytest.approx(
        written, abs=1e-3
    )
    assert found[-1].mask.shape == (480, 640)


def test_fusion_and_attitude(tmp_path):
    topics = "/tf_static", "/points", "/imu/data_raw"
    drive = Recording(Simulation(seconds=1), topics, tmp_path)
    fusion, attitude = drive.mounted(tn.Fusion()), tn.Attitude()
    sweeps = plain([fusion.update(cloud) for cloud in drive["/points"]])
    turns = plain([attitude.update(sample) for sample in drive["/imu/data_raw"]])
    run = drive.replay("fusion", "attitude")
    centres = np.array([one.centre for sweep in sweeps for one in sweep.objects])
    assert centres == pytest.approx(columns(run.table("objects"), "xyz"), abs=1e-3)
    written = columns(run.table("attitude"), ("qx", "qy", "qz", "qw"))
    assert np.array([one.quaternion for one in turns]) == pytest.approx(written, abs=1e-8)
    stamp = drive["/points"][-1].stamp
    cart = (
        drive.source.true_pose("base_footprint", stamp)
        .inverse()
        .apply(np.array(drive.source.true_cart(stamp).centre))
    )
    assert min(np.linalg.norm(one.centre - cart) for one in sweeps[-1].objects) < 0.3


def test_detector_and_target_locator(tmp_path):
    flight = Recording(
        TargetFlight(FlightTrial("sign", seconds=1)), ("/camera_info", "/image"), tmp_path
    )
    detector = tn.Detector(depth_assist=False)
    locator = tn.TargetLocator(flight["/camera_info"][0], size=0.4, label="sign")
    found = plain([detector.update(image) for image in flight["/image"]])
    located = plain(list(map(locator.update, found, flight["/image"])))
    given = {
        "detector.depth_assist": False,
        "target_locator.size": 0.4,
        "target_locator.label": "sign",
    }
    run = flight.replay("detector", "target_locator", **given)
    assert boxes_of(found) == pytest.approx(columns(run.table("detections"), "xywh"), abs=1e-3)
    poses = np.array([one.pose for one in located])
    assert poses == pytest.approx(run.trajectory("target_locator").poses, abs=1e-5)
    truth = flight.source.target
    true_range = np.linalg.norm(truth.targets.poses[-1, :3, 3] - truth.cameras.poses[-1, :3, 3])
    assert np.linalg.norm(poses[-1, :3, 3]) == pytest.approx(true_range, abs=0.03)


def test_gesture_and_touch(tmp_path):
    wall = Recording(Wall(show(corners=False)), ("/tf_static", "/scan"), tmp_path)
    write_screen(screen := tmp_path / "screen.yaml", calibrated(hands_at(Wall(touch_trial(0, 0)))))
    gesture, touch = wall.mounted(tn.Gesture()), tn.Touch(screen_file=screen)
    steps = plain([gesture.update(scan=scan) for scan in wall["/scan"]])
    events = plain([event for hands in steps for event in touch.update(hands)])
    names = [one.name for hands in steps for one in hands.gestures]
    names += [one.name for one in gesture.finish()]
    run = wall.replay("gesture", "touch", **{"touch.screen_file": screen})
    assert names == list(run.table("gestures")["gesture"]) and len(names) == 8
    assert [one.kind for one in events] == list(run.table("touches")["event"])
    assert [one.kind for one in events].count("click") == 2


def test_laser_slam(tmp_path):
    with tn.open_source("sim:office") as office:
        floor = Recording(office, ("/tf_static", "/scan"), tmp_path)
    with floor.mounted(tn.LaserSlam()) as slam:
        estimates = plain([slam.update(scan) for scan in floor["/scan"]])
        slam.finish()
        slam.save(tmp_path / "office")
    run = floor.replay("laser_slam")
    assert (tmp_path / "office.pgm").read_bytes() == (run.folder / "map.pgm").read_bytes()
    stamps, poses = [scan.stamp for scan in floor["/scan"]], [one.pose for one in estimates]
    assert error_of(stamps, poses, office.truth("base_link")) < 0.02


def test_lidar_odometry(tmp_path):
    drive = Simulation(seconds=1.5)
    room = Recording(drive, ("/tf_static", "/imu/data_raw", "/points"), tmp_path)
    odometry, samples, estimates = room.mounted(tn.LidarOdometry()), room["/imu/data_raw"], []
    for index, cloud in enumerate(room["/points"]):
        # Ten samples fall into each sweep. The first step takes the one at its end too.
        new = samples[10 * index + (index == 1) : 10 * index + 10 + (index == 0)]
        estimates.append(plain(odometry.update(cloud, imu=new)))
    poses = np.array([one.pose for one in estimates])
    assert room.replay("lidar_odometry").trajectory("lidar_odometry").poses == pytest.approx(
        poses, abs=1e-6
    )
    stamps = [cloud.stamp for cloud in room["/points"]]
    assert error_of(stamps, poses, drive.truth("base_footprint")) < 0.005
    assert len(estimates[-1].points) == len(room["/points"][-1].points)


def test_sky(tmp_path):
    sky = tn.Sky()
    with tn.open_source("sim:sidereal") as source:
        found = plain([one for _, image in source for one in sky.update(image)])
    table = tn.replay("sim:sidereal", ["sky"], out=tmp_path / "out").table("sky")
    assert [one.id for one in found] == list(table["id"]) != []
    centres = np.array([one.box.centre for one in found])
    assert centres - 0.5 == pytest.approx(columns(table, "xy"), abs=1e-3)
