"""Field lists of the standard messages that neither the ROS wheels nor rosbags all carry.

Names, types and order are the wire format. This file imports nothing: the environment set-up
reads it before any library is installed.
"""

DEFINITIONS: dict[str, dict[str, list[str]]] = {
    "tf2_msgs": {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]},
    "vision_msgs": {
        "Point2D": ["float64 x", "float64 y"],
        "Pose2D": ["Point2D position", "float64 theta"],
        "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
        "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
        "ObjectHypothesis": ["string class_id", "float64 score"],
        "ObjectHypothesisWithPose": [
            "ObjectHypothesis hypothesis",
            "geometry_msgs/PoseWithCovariance pose",
        ],
        "Detection2D": [
            "std_msgs/Header header",
            "ObjectHypothesisWithPose[] results",
            "BoundingBox2D bbox",
            "string id",
        ],
        "Detection3D": [
            "std_msgs/Header header",
            "ObjectHypothesisWithPose[] results",
            "BoundingBox3D bbox",
            "string id",
        ],
        "Detection2DArray": ["std_msgs/Header header", "Detection2D[] detections"],
        "Detection3DArray": ["std_msgs/Header header", "Detection3D[] detections"],
    },
}
