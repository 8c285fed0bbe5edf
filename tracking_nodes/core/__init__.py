"""The algorithms: arrays and dataclasses in and out; no ROS, no files, no printing."""
