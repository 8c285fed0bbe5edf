"""One short rclpy node per capability."""
