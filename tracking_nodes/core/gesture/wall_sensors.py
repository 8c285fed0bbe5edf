"""Joins scanners and a camera to one wall through TF, or says why one cannot be used."""

from collections.abc import Iterator
from contextlib import suppress

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.lens import camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.gesture.parameters import GestureParameters
from tracking_nodes.core.gesture.scanner import WallScanner
from tracking_nodes.core.gesture.wall_hands import WallHands
from tracking_nodes.core.gesture.wall_layout import WallCamera, require_in_plane, wall_from_scanner
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import CameraInfo, Image, Scan


class WallSensors:
    def __init__(
        self, parameters: GestureParameters, tree: TransformTree, ids: Iterator[str]
    ) -> None:
        self._parameters, self._tree, self._ids = parameters, tree, ids
        self.frame = ""
        """The first scanner's."""
        self.camera_frame = ""
        self.hands: WallHands | None = None
        """None until a scanner is known, and for one that is level."""
        self.scanners: dict[str, WallScanner] = {}
        self._frames: dict[str, str] = {}
        self._wall_from_first: Pose | None = None

    def scan(self, name: str, scan: Scan) -> None:
        first = name == "scan"
        if self._frames.setdefault(name, scan.frame) != scan.frame:
            raise DataError(
                f"{name} carries both {self._frames[name]} and {scan.frame}; "
                "give the second scanner a topic of its own, and remap scan2 to that"
            )
        if first:
            self.frame = scan.frame
            self._lay_out(scan.stamp)
        if not self.hands or not self._wall_from_first:
            return
        pose = self._wall_from_first
        if not first:
            if scan.frame == self.frame:
                raise DataError(
                    f"both scanners are called {scan.frame}; give each its own frame_id"
                )
            pose = pose @ self._tree.lookup(self.frame, scan.frame, scan.stamp)
            require_in_plane(pose, scan.frame)
        if name not in self.scanners:
            self.scanners[name] = WallScanner(
                self._parameters.absorb_after, self._parameters.max_range
            )
        self.hands.scan(self.scanners[name], self.scanners[name].see(scan), pose)

    def look(self, image: Image, pixels: Array, info: CameraInfo | None, rectified: bool) -> None:
        """`pixels` are the image's, unmirrored and at 8 bits."""
        assert self.hands and self._wall_from_first
        if info is None:
            raise DataError("it has no calibration; calibrate its driver, or set camera_info.file")
        lens = lens_of(info, rectified, pixels)
        pose = self._wall_from_first @ self._tree.lookup(self.frame, self.camera_frame, image.stamp)
        pose = pose @ camera_from_view(info, rectified)
        self.hands.look(pixels, WallCamera(lens, pose), image.stamp / SECOND)

    def _lay_out(self, stamp: int) -> None:
        """Mounts may arrive after the first scans. The hands then start again."""
        root_from_scanner = side = None
        root = self._tree.ancestry(self.frame)[-1]
        # A tree of only the sensors says nothing of where up is.
        if root not in (self.frame, self.camera_frame, *self._frames.values()):
            # Odometry trails the scans, and any recent moment tells where up is.
            with suppress(TransformError):
                root_from_scanner = self._tree.lookup_nearest(root, self.frame, stamp)
            if root_from_scanner is None and self._wall_from_first:
                return
        with suppress(TransformError):
            side = self._tree.lookup(self.frame, self.camera_frame, stamp).translation[2]
        known = self._wall_from_first
        pose = wall_from_scanner(self._parameters, root_from_scanner, side)
        if pose is None:
            self._wall_from_first = self.hands = None
        elif known is None or known.distance(pose)[1] > 0.1:
            self._wall_from_first = pose
            self.hands = WallHands(self._parameters.limits, self._ids, pose.inverse())
        if self.hands:
            self.hands.assumed = not root_from_scanner and self._parameters.scan_heading == "auto"
