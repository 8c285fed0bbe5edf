"""ROS messages to and from core types, written once for nodes and bags alike."""
