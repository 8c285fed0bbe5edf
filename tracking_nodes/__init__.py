"""ROS 2 perception nodes that run the same live and from a recording."""
