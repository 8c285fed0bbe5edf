"""Run by check_hosts.py in a new network namespace. It makes a second, and plays across them."""

import json
import os
import pickle
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from support import suite

from tracking_nodes.ros.private_node import PrivateNode

FAR = ("tracker", "loop_closure", "fusion", "tf_tree")
"""So sensor data, keyframes, odometry, TF and receipts all cross, and in both directions."""


def ip(*words, enter=()):
    said = subprocess.check_output([*enter, "ip", "-json", *words], text=True)
    return json.loads(said or "[]")


def second_host():
    """The words that run a command there."""
    assert not ip("route"), "this must run in a network namespace of its own"
    holder = subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE
    )
    holder.stdout.readline()
    far = "nsenter", "--net", "--target", str(holder.pid)
    ip("link", "add", "near", "type", "veth", "peer", "name", "far", "netns", str(holder.pid))
    for enter, name, address in (((), "near", "192.0.2.1/30"), (far, "far", "192.0.2.2/30")):
        ip("address", "add", address, "dev", name, enter=enter)
        for link in ("lo", name):
            ip("link", "set", link, "up", enter=enter)
    while ip("link", "show", "near")[0]["operstate"] != "UP":
        pass
    return far


def main(folder, box):
    far = second_host()
    for name in list(os.environ):
        if name.startswith(("FASTDDS_", "FASTRTPS_", "ROS_")) and name != "ROS_DISTRO":
            del os.environ[name]
    os.environ.update(
        FASTDDS_BUILTIN_TRANSPORTS="UDPv4",
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET",
        ROS_HOME=str(folder / "ros"),
    )
    settings = {"bag": folder / "bag", "initial_box": box, "lock_step": "true", "rate": 0}
    with closing(PrivateNode("watcher")) as watcher:
        heard, processes = suite.listen(watcher.node), {}
        for node, command in suite.commands("replay.launch.xml", folder, **settings).items():
            with (folder / f"{node}.log").open("wb") as log:
                enter = far if node in FAR else ()
                processes[node] = subprocess.Popen([*enter, *command], stdout=log, stderr=log)
        player = processes.pop("player")
        watcher.wait(lambda: player.poll() is not None, 240)
        assert player.poll() == 0
        watcher.wait(lambda: False, 1)
    maps = (Path(f"/proc/{one.pid}/maps").read_text() for one in processes.values())
    facts = {
        "routes": [route["dst"] for enter in ((), far) for route in ip("route", enter=enter)],
        "shared_memory": any("/dev/shm/fast" in one for one in maps),
        "bytes_across": ip("-stats", "link", "show", "near")[0]["stats64"]["tx"]["bytes"],
    }
    (folder / "heard.pickle").write_bytes(pickle.dumps((heard, facts)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
