"""The inputs and outputs of `target_locator`."""

from tracking_nodes.core.stream.common_inputs import camera_info
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.outputs import FOR_DISPLAY, Output, tf_output
from tracking_nodes.core.stream.readings import Boxes, Image, Odometry, Path, PoseEstimate
from tracking_nodes.core.target.display import draw_located
from tracking_nodes.core.target.result import TargetEstimate

DETECTIONS = Input(
    "detections",
    "detections",
    Boxes,
    Role.TRIGGER,
    help="Boxes with the image's stamp, from a detector or from `tracker/target`.",
)
IMAGE = Input("image", "image", Image, Role.MATCHED, help="The image that the boxes are in.")
CAMERA_INFO = camera_info()
ODOMETRY = Input(
    "odometry",
    "vo/odom",
    Odometry,
    Role.EVENTS,
    required=False,
    help="If TF carries its poses, its covariance gives odometry's drift. It is never waited for.",
)
INPUTS = (DETECTIONS, IMAGE, CAMERA_INFO, ODOMETRY)

POSE: Output[TargetEstimate] = Output(
    "target/pose",
    PoseEstimate,
    lambda step: step.result.estimate,
    "The target's pose. The detector reads it too, for its depth.",
)
PATH: Output[TargetEstimate] = Output(
    "target/path",
    Path,
    lambda step: step.capability.trail.path() if step.result.path_due else None,
    "Twice a second: up to 500 poses, a tenth of a second apart.",
    FOR_DISPLAY,
)
OVERLAY: Output[TargetEstimate] = Output(
    "target/image",
    Image,
    lambda step: draw_located(step.inputs[IMAGE], step.result, step.capability.shape),
    "The outline and the axes, or why there is no pose.",
    FOR_DISPLAY,
)
EDGE: Output[TargetEstimate] = tf_output(
    lambda step: [step.result.edge], "From the poses' frame to `target_frame`."
)
OUTPUTS = (POSE, PATH, OVERLAY, EDGE)
