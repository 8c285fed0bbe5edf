"""Related topics, calibration files, own TF edges and workers, live."""

import itertools
import json
import signal
import sys
from dataclasses import replace

import numpy as np
from support import probe
from support.scenes import PERIOD, START, write_bag

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image
from tracking_nodes.messages.payloads import PAYLOAD_TYPE, read_payload
from tracking_nodes.messages.transforms import TF_TYPE
from tracking_nodes.ros.distro import TfBroadcaster, latched, to_ros

PIXELS = np.zeros((4, 4), np.uint8)


def start_rig(graph, *arguments):
    return graph.start("rig", [sys.executable, probe.__file__, "rig", "--ros-args", *arguments])


def said(message):
    return json.loads(read_payload(message).data)


def test_a_played_stereo_pair_is_found_from_its_left_image(graph, tmp_path):
    stamps = [START + index * PERIOD for index in range(3)]
    readings = [("/odom", probe.odometry(stamps[-1]))]
    for side in ("left", "right"):
        readings += [(f"/s/{side}/raw", Image(stamp, side, PIXELS)) for stamp in stamps]
        readings += [(f"/s/{side}/camera_info", replace(probe.calibration(), stamp=START))]
    out = graph.listen("rig/keyframe", PAYLOAD_TYPE)
    start_rig(graph, "-r", "image:=/s/left/raw")
    assert "/s/left/raw" in graph.status("rig", "idle: image: nothing publishes").message
    bag = write_bag(tmp_path / "bag", readings)
    player = graph.start_node("player", "-p", f"source:={bag}", "-p", "wait_for:=[rig]")
    graph.until(lambda: len(out) == 3 and f"after {len(readings)} messages" in graph.log(player))
    topics = {
        "image": "/s/left/raw/compressed",
        "camera_info": "/s/left/camera_info",
        "right": "/s/right/raw/compressed",
        "right_info": "/s/right/camera_info",
    }
    expected = {"topics": topics, "got": ["camera_info", "right", "right_info"], "real_time": False}
    assert list(map(said, out)) == 3 * [expected]


def test_a_file_own_edges_a_latched_output_and_sigint_during_a_job(graph, tmp_path):
    file = tmp_path / "c.yaml"
    file.write_text(
        "{image_width: 4, image_height: 4, distortion_coefficients: [0, 0, 0, 0, 0],"
        " camera_matrix: [500, 0, 2, 0, 500, 2, 0, 0, 1]}"
    )
    settings = (f"camera_info.file:={file}", "busy:=3600", "ignore:=[depth]")
    process = start_rig(graph, *(word for one in settings for word in ("-p", one)))
    unused, edges = graph.publisher("camera_info", CameraInfo), graph.listen("/tf", TF_TYPE)
    rival = TfBroadcaster(graph.node, static=False)
    image, depth = graph.connected("image", Image), graph.connected("depth", Depth)
    # Not a depth encoding, so decoding it would be reported.
    depth.publish(to_ros(Image(START, "camera", PIXELS)))
    stamps = itertools.count(START, PERIOD)
    graph.until(lambda: image.publish(to_ros(Image(next(stamps), "c", PIXELS))) or len(edges) > 3)
    status = graph.status("rig", lambda status: status.values["depth.received"] == "1")
    assert (status.message, unused.get_subscription_count()) == ("ok", 0)

    late = graph.listen("rig/keyframe", PAYLOAD_TYPE, latched(1))
    graph.until(lambda: late)
    topics = {"camera_info": str(file), "image": "/image", "depth": "/depth"}
    assert said(late[0]) == {"topics": topics, "got": ["camera_info"], "real_time": True}

    assert graph.call("rig/newest").message == "None"
    stamp = read_payload(late[0]).stamp
    rival.send([replace(probe.own_edge(stamp), parent_from_child=Pose())])
    graph.until(lambda: graph.call("rig/newest").message == str(stamp))
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
