"""The trained network, run by ONNX Runtime."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.heads import HEADS
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision.onnx_session import open_session

IMAGE = "image"
SWITCHES = [f"run_head_{index}" for index in range(len(HEADS))]
MAPS = [f"head_{index}" for index in range(len(HEADS))]

_FLAGS = np.array(False), np.array(True)


class Network:
    """Raises DataError for bytes that ONNX Runtime cannot load or run."""

    def __init__(self, graph: bytes | Path) -> None:
        self.session = open_session(graph)
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map

    def run(self, pixels: Array, heads: Collection[int]) -> list[Array]:
        """Each head's map for a BGR image. Only the stages that `heads` need are computed."""
        switches = {name: _FLAGS[index in heads] for index, name in enumerate(SWITCHES)}
        try:
            return self.session.run(MAPS, {IMAGE: pixels[None], **switches})
        except Exception as error:
            raise DataError(f"the network does not run ({type(error).__name__})") from None
