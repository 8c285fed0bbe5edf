"""A user's camera driver: 640x480 at 30 Hz, reliable, with Fast DDS's own defaults."""

import itertools
import time
from contextlib import suppress

import numpy as np
import rclpy
from sensor_msgs.msg import Image as Message

from tracking_nodes.core.stream.readings import Image
from tracking_nodes.ros.distro import to_ros

if __name__ == "__main__":
    rclpy.init()
    publisher = rclpy.create_node("driver").create_publisher(Message, "image", 10)
    pixels = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    with suppress(KeyboardInterrupt, RuntimeError):
        for number in itertools.count(30):
            publisher.publish(to_ros(Image(number * 10**9 // 30, "camera", pixels)))
            time.sleep(1 / 30)
