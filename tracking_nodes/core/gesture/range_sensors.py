"""Joins a depth camera or a LiDAR to a camera that works alone, or says why one cannot be used."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level, unused_input
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens, camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose, Vector
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.gesture import hand_positions, topics
from tracking_nodes.core.lidar.sweep import read_sweep
from tracking_nodes.core.lidar.timing import OFF
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Cloud, Depth, Image

_OLDEST = SECOND // 4
"""The largest gap to the picture's stamp. It allows for a LiDAR at 10 Hz that arrives late."""


class RangeSensors:
    """For one picture."""

    def __init__(
        self, inputs: SyncedInputs, tree: TransformTree, rectified: bool, mirrored: bool
    ) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._tree, self._mirrored = tree, mirrored
        self._sources: list[Callable[[Box], Array]] = []
        image, info = inputs[topics.IMAGE], inputs.get(topics.CAMERA_INFO)
        for name, reading in (
            ("depth", inputs.get(topics.DEPTH)),
            ("points", inputs.get(topics.POINTS)),
        ):
            if reading is None:
                continue
            try:
                if info is None:
                    raise DataError("the camera has no calibration; set camera_info.file")
                self._lens = lens_of(info, rectified, image.pixels)
                self._camera_from_view = camera_from_view(info, rectified)
                self._sources.append(self._source(reading, image, self._lens))
            except (DataError, TransformError) as error:
                # Gestures need no positions, so this is no warning.
                self.diagnostics.append(unused_input(name, error)._replace(level=Level.OK))

    def position(self, box: Box) -> Vector | None:
        """In the camera's frame, for a hand's box in the unmirrored picture."""
        for depths_round in self._sources:
            if found := hand_positions.position_of(depths_round(box), self._lens, box):
                return (self._camera_from_view @ Pose(found)).translation
        return None

    def _source(self, reading: Depth | Cloud, image: Image, lens: Lens) -> Callable[[Box], Array]:
        if abs(gap := image.stamp - reading.stamp) > _OLDEST:
            raise DataError(f"its last stamp is {seconds_text(abs(gap), 2)} s from the image's")
        if isinstance(reading, Cloud):
            mount = self._tree.lookup(image.frame, reading.frame, reading.stamp)
            pose, points = (
                self._camera_from_view.inverse() @ mount,
                cache(lambda: read_sweep(reading, OFF).points),
            )
            return lambda box: hand_positions.depths_in_cloud(points(), pose, lens, box)
        size, apart = (image.pixels.shape[1], image.pixels.shape[0]), 0.0
        with suppress(TransformError):
            apart = self._tree.lookup(image.frame, reading.frame, reading.stamp).distance(Pose())[0]
        hand_positions.require_registered(reading.metres, size, apart)
        metres = reading.metres[:, ::-1] if self._mirrored else reading.metres
        return lambda box: hand_positions.depths_in_image(metres, box, size)
