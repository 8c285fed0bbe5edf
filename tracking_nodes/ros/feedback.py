"""Finds a filter, such as robot_localization's, that turns a node's odometry back into TF."""

from rclpy.node import Node

from tracking_nodes.ros.lock_step import capability_nodes, owner

_OTHER_ODOMETRY = {"nav_msgs/msg/Odometry", "geometry_msgs/msg/TwistWithCovarianceStamped"}


def filter_fed_only_by(node: Node, odometry: str, image: str) -> str:
    """The name of a node that sends TF, and has no measure of distance but `odometry`."""
    odometry = node.resolve_topic_name(odometry)
    senders = set(map(owner, node.get_publishers_info_by_topic(node.resolve_topic_name("/tf"))))
    # What also sends the images is a simulator, which knows where the robot is.
    senders -= capability_nodes(node) | set(map(owner, node.get_publishers_info_by_topic(image)))
    suspects = senders & set(map(owner, node.get_subscriptions_info_by_topic(odometry)))
    for topic, types in node.get_topic_names_and_types() if suspects else ():
        if topic != odometry and _OTHER_ODOMETRY.intersection(types):
            suspects -= set(map(owner, node.get_subscriptions_info_by_topic(topic)))
    return min(suspects, default="")
