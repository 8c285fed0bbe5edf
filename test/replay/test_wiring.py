import pytest
from support.probe import Follower, Rig

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import CameraInfo, Depth, Image, Odometry, Payload
from tracking_nodes.core.visual_odometry.odometry import VisualOdometry
from tracking_nodes.messages.convert import message_type
from tracking_nodes.replay.wiring import Wiring
from tracking_nodes.sources.source import Entry, Source, Topic

KINDS = {"camera_info": CameraInfo, "depth": Depth, "odom": Odometry, "keyframe": Payload}


class Names(Source):
    """Topics whose kinds follow from their names, and whose messages are all unreadable."""

    def __init__(self, names):
        super().__init__("lap", "bag")
        for name in names.split():
            kind = next((kind for word, kind in KINDS.items() if word in name), Image)
            self.topics[name] = Topic(name, message_type(kind), 1, kind)

    def read(self, topics, start=0):
        def refuse(kind):
            raise DataError("foreign")

        return (Entry(self.topics[name], 0, refuse) for name in topics)


def wire(names, remaps=None, kind=Rig, **values):
    pipeline = Pipeline(kind, values)
    Wiring(Names(names), pipeline, remaps or {}).connect()
    return " ".join(f"{name}={topic}" for name, topic in pipeline.capability.topics.items())


@pytest.mark.parametrize(
    ("left", "right"), [("/s/left", "/s/right"), ("/infra1", "/infra2"), ("/c_left", "/c_right")]
)
@pytest.mark.parametrize("image", ["raw", "raw/compressed"])
def test_a_stereo_pair_and_its_calibrations_are_found_by_name(left, right, image):
    names = f"{right}/{image} {right}/camera_info {left}/{image} {left}/camera_info /x/camera_info"
    assert wire(names) == (
        f"image={left}/{image} camera_info={left}/camera_info "
        f"right={right}/{image} right_info={right}/camera_info"
    )


@pytest.mark.parametrize(
    ("names", "remaps", "others"),
    [
        ("/image /rear /camera_info /other/camera_info", {}, ""),
        ("/image /image/compressed /camera_info /right/camera_info", {}, ""),
        ("/a /b /camera_info /d/camera_info", {"right/image": "/b"}, " right=/b"),
        ("/a /right/image /camera_info", {}, " right=/right/image"),
        ("/a /camera_info /c/depth /c/aligned_depth", {}, " depth=/c/aligned_depth"),
    ],
)
def test_the_right_half_is_never_guessed_and_aligned_depth_wins(names, remaps, others):
    assert wire(names, remaps) == f"image={names.split()[0]} camera_info=/camera_info{others}"


def test_the_right_image_alone_is_no_pair():
    chosen = wire("/right/image /right/camera_info /camera_info", {"image": "/right/image"})
    assert chosen == "image=/right/image camera_info=/right/camera_info"


@pytest.mark.parametrize(
    ("names", "remaps", "chosen"),
    [
        ("/fusion/depth", {}, "lidar_depth=/fusion/depth"),
        ("/fusion/depth/compressedDepth", {}, "lidar_depth=/fusion/depth/compressedDepth"),
        ("/r/fusion/depth/compressedDepth", {}, "lidar_depth=/r/fusion/depth/compressedDepth"),
        ("/depth", {"fusion/depth": "/depth"}, "lidar_depth=/depth"),
        ("/c/depth", {}, "depth=/c/depth"),
        ("/c/depth /fusion/depth", {}, "depth=/c/depth"),
    ],
)
def test_sparse_and_dense_depth_are_not_taken_for_each_other(names, remaps, chosen):
    found = wire(f"/a /camera_info {names}", remaps, VisualOdometry)
    assert found == f"image=/a camera_info=/camera_info {chosen}"


def test_an_optional_input_needs_no_choice():
    assert "depth" not in wire("/a /camera_info /a/depth /b/unaligned_depth")
    assert "depth" not in wire("/a /camera_info /a/depth /b/depth", ignore=["depth"])


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ("/left/a /right/a /colour /camera_info", {}, "2 topics fit image: /left/a, /colour"),
        ("/left/a /right/a /right/camera_info", {}, "-p rig.camera_info.file:=FILE"),
        ("/a /camera_info", {"remaps": {"right/image": "/a"}}, "that topic is already image"),
        ("/wheels/odom", {"kind": Follower}, "no Odometry topic for rig/odom"),
        ("/rig/odom /rig/keyframe", {"kind": Follower}, "no Payload topic for rig/keyframe"),
    ],
)
def test_what_cannot_be_chosen_is_named(names, options, cause):
    with pytest.raises(ParameterError, match=cause):
        wire(names, **options)
