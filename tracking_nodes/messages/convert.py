"""Which message types carry which reading, in both directions."""

from collections.abc import Callable
from typing import Any

from tracking_nodes.core.stream.readings import (
    Boxes,
    Boxes3D,
    CameraInfo,
    Cloud,
    Depth,
    Grid,
    Image,
    Imu,
    Markers,
    Odometry,
    Path,
    Payload,
    Point,
    PoseEstimate,
    PoseStamped,
    Reading,
    Scan,
    Text,
    Transforms,
    Twist,
    TwistStamped,
)
from tracking_nodes.messages import (
    boxes,
    boxes_3d,
    camera_info,
    clouds,
    commands,
    compressed,
    grids,
    images,
    imu,
    markers,
    payloads,
    poses,
    scans,
    transforms,
)
from tracking_nodes.messages.fields import Message

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"

READERS: dict[type[Reading], dict[str, Callable[[Any], Reading]]] = {
    Image: {IMAGE: images.read_image, COMPRESSED: compressed.read_compressed_image},
    Depth: {IMAGE: images.read_depth, COMPRESSED: compressed.read_compressed_depth},
    CameraInfo: {"sensor_msgs/msg/CameraInfo": camera_info.read_camera_info},
    Scan: {"sensor_msgs/msg/LaserScan": scans.read_scan},
    Cloud: {"sensor_msgs/msg/PointCloud2": clouds.read_cloud},
    Path: {poses.PATH_TYPE: poses.read_path},
    Boxes: {"vision_msgs/msg/Detection2DArray": boxes.read_boxes},
    Boxes3D: {boxes_3d.BOXES_3D_TYPE: boxes_3d.read_boxes_3d},
    Point: {poses.POINT_TYPE: poses.read_point},
    Transforms: {transforms.TF_TYPE: transforms.read_transforms},
    Odometry: {poses.ODOMETRY_TYPE: poses.read_odometry},
    PoseEstimate: {poses.ESTIMATE_TYPE: poses.read_estimate},
    PoseStamped: {poses.POSE_TYPE: poses.read_stamped_pose},
    Imu: {imu.IMU_TYPE: imu.read_imu},
    Grid: {grids.GRID_TYPE: grids.read_grid},
    Payload: {payloads.PAYLOAD_TYPE: payloads.read_payload},
}
"""By kind of reading, then by message type. The first type is the one that is written."""

_ONLY_WRITTEN: dict[type[Reading], str] = {
    Markers: markers.MARKERS_TYPE,
    Text: commands.TEXT_TYPE,
    Twist: commands.TWIST_TYPE,
    TwistStamped: commands.TWIST_STAMPED_TYPE,
}
"""No source offers these, so `player` never sends a bag's commands or goals to a robot."""

_WRITERS: dict[type[Reading], Callable[[Any], Message]] = {
    Image: images.image_message,
    Depth: images.image_message,
    CameraInfo: camera_info.camera_info_message,
    Scan: scans.scan_message,
    Cloud: clouds.cloud_message,
    Boxes: boxes.boxes_message,
    Boxes3D: boxes_3d.boxes_3d_message,
    Point: poses.point_message,
    Transforms: transforms.transforms_message,
    Odometry: poses.odometry_message,
    PoseEstimate: poses.estimate_message,
    Imu: imu.imu_message,
    Grid: grids.grid_message,
    Path: poses.path_message,
    Markers: markers.markers_message,
    Payload: payloads.payload_message,
    PoseStamped: poses.pose_message,
    Text: commands.text_message,
    Twist: commands.twist_message,
    TwistStamped: commands.twist_message,
}


def message_type(kind: type[Reading]) -> str:
    return _ONLY_WRITTEN.get(kind) or next(iter(READERS[kind]))


def kind_of(type_name: str) -> type[Reading] | None:
    """The reading that is written as this type of message."""
    return next((kind for kind in _WRITERS if message_type(kind) == type_name), None)


def to_message(reading: Reading) -> Message:
    return _WRITERS[type(reading)](reading)


def topic_variants(topic: str, kind: type[Reading]) -> list[str]:
    """`topic`, then the names under which image_transport offers it compressed."""
    suffixes = {Image: ["compressed", "zstd"], Depth: ["compressedDepth", "zstd", "compressed"]}
    return [topic, *(f"{topic}/{suffix}" for suffix in suffixes.get(kind, ()))]
