from contextlib import closing

from support.lidar_odometry import IMU, LIDAR, START, TOPICS, camera, emptied, samples, sweeps
from support.scenes import write_bag

from tracking_nodes.core.stream.readings import Cloud, Odometry, Transforms
from tracking_nodes.messages.clouds import read_cloud
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.poses import read_odometry
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.tum_file import read_tum


def test_lock_step_equals_replay(graph, cli, tmp_path):
    poses = graph.listen("lidar/odom", message_type(Odometry), 100)
    clouds = graph.listen("lidar/points", message_type(Cloud), 100)
    tf = graph.listen("/tf", TF_TYPE, 100)
    graph.start_node("lidar_odometry")
    readings = (*samples(), *camera(), *emptied(sweeps(), {12, 13}))
    sent = [(TOPICS[type(one)], one) for one in readings]
    mounts = Transforms(min(one.stamp for one in readings), "", (LIDAR, IMU))
    bag = write_bag(tmp_path / "bag", [("/tf_static", mounts), *sent])
    assert cli("replay", bag, "--nodes", "lidar_odometry", "--out", "out")[0] == 0
    assert read_tum(tmp_path / "out/lidar_odometry.tum").stamps[0] == START
    assert "bridging" in (tmp_path / "out/report.html").read_text()
    with closing(open_source(tmp_path / "out/bag")) as source:
        replayed = [entry.decode(Odometry) for entry in source.read(["/lidar/odom"])]
    assert len(replayed) == len(sweeps())

    graph.status("lidar_odometry")
    rules = f"source:={bag}", "lock_step:=true", "rate:=0", "wait_for:=[lidar_odometry]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(poses) == len(replayed) and clouds)
    assert [(one.stamp, one.pose) for one in map(read_odometry, poses)] == [
        (one.stamp, one.pose) for one in replayed
    ]
    graph.until(lambda: sum(len(one.transforms) for one in tf) == len(replayed))
    assert {str(edge) for one in tf for edge in read_transforms(one).edges} == {"odom -> base_link"}
    assert read_cloud(clouds[-1]).frame == LIDAR.child
