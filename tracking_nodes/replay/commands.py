"""The command lines that run a plan: at the desk, and on the robot that made the recording."""

import shlex

from tracking_nodes import registry
from tracking_nodes.messages.topic_names import uncompressed
from tracking_nodes.replay.plan import Plan


def replay_line(source: str, found: Plan) -> str:
    remaps = [rule for rule in found.rules if rule.partition(":=/")[0] != rule.partition(":=/")[2]]
    words = [word for rule in remaps for word in ("-r", rule)]
    for (node, name), value in found.switched_off().items():
        words += "-p", f"{node}.{name}:={str(value).lower()}"
    return shlex.join(
        ["tracking-nodes", "replay", source, "--nodes", ",".join(found.nodes), *words]
    )


def launch_line(found: Plan) -> str:
    """With what differs from the defaults of `robot.launch.xml`."""
    arguments = {
        node: str(node in found.nodes).lower()
        for node in registry.CAPABILITIES
        if (node in found.nodes) != (node in registry.ON_A_ROBOT)
    }
    for node in (one for one in registry.CAPABILITIES if one in found.nodes):
        for name, topic in found.nodes[node].items():
            if topic != f"/{name}":
                arguments[registry.launch_argument(name)] = uncompressed(topic)
    words = (f"{name}:={value}" for name, value in arguments.items())
    return shlex.join(["ros2", "launch", "tracking_nodes", "robot.launch.xml", *words])
