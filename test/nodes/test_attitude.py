import numpy as np
import pytest
from support.inertial import EDGE, START, felt, seen, weaving
from support.scenes import read_rows, write_bag

from tracking_nodes.core.stream.readings import Imu, Transforms
from tracking_nodes.messages.imu import IMU_TYPE, read_imu
from tracking_nodes.messages.poses import ESTIMATE_TYPE, read_estimate
from tracking_nodes.ros.distro import to_ros


def test_lock_step_equals_replay_and_a_burst_loses_no_sample(graph, cli, tmp_path):
    heard = graph.listen("attitude/imu", IMU_TYPE, 1000)
    shown = graph.listen("attitude/pose", ESTIMATE_TYPE)
    graph.start_node("attitude")
    samples = felt(weaving, 3)
    readings = [("/tf_static", Transforms(START, "", (EDGE,)))]
    readings += [("/imu/data_raw", one) for one in samples]
    readings += [("/vo/odom", one) for one in seen(weaving, 3)]
    bag = write_bag(tmp_path / "bag", readings)
    assert cli("replay", bag, "--nodes", "attitude", "--out", "out")[0] == 0
    assert '"heading": "odometry"' in (tmp_path / "out/summary.json").read_text()
    rows = read_rows(tmp_path / "out/attitude.csv")
    assert list(rows[0]) == ["stamp", "qx", "qy", "qz", "qw"]

    graph.status("attitude")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[attitude]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(heard) == len(samples))
    live = [[one.stamp / 1e9, *one.orientation] for one in map(read_imu, heard)]
    assert np.array([list(row.values()) for row in rows], float) == pytest.approx(
        np.array(live), abs=1e-8
    )
    assert np.linalg.eigvalsh(read_imu(heard[-1]).orientation_covariance).min() > 0
    assert read_estimate(shown[-1]).frame == "level"

    publisher, burst = graph.connected("imu/data_raw", Imu, 1000), felt(weaving, 2, rate=400)
    heard.clear()
    for sample in burst:
        publisher.publish(to_ros(sample))
    graph.until(lambda: heard and read_imu(heard[-1]).stamp == burst[-1].stamp)
    assert [read_imu(one).stamp for one in heard] == [one.stamp for one in burst]
