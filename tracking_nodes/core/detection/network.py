"""The trained network, run by ONNX Runtime."""

import os
from collections.abc import Collection

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.detection.heads import HEADS
from tracking_nodes.core.errors import DataError

IMAGE = "image"
SWITCHES = [f"run_head_{index}" for index in range(len(HEADS))]
MAPS = [f"head_{index}" for index in range(len(HEADS))]

_LOG_FATAL_ONLY = 4
"""ONNX Runtime's log level. Its errors are reported as DataError instead."""
_FLAGS = np.array(False), np.array(True)


class Network:
    """Raises DataError for bytes that ONNX Runtime cannot load or run."""

    def __init__(self, graph: bytes) -> None:
        # Otherwise importing it starts a thread that reports to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _LOG_FATAL_ONLY
        try:
            self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception:  # Its errors have no other base in common.
            raise DataError("it is damaged, or is not an ONNX file") from None
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map

    def run(self, pixels: Array, heads: Collection[int]) -> list[Array]:
        """Each head's map for a BGR image. Only the stages that `heads` need are computed."""
        switches = {name: _FLAGS[index in heads] for index, name in enumerate(SWITCHES)}
        try:
            return self.session.run(MAPS, {IMAGE: pixels[None], **switches})
        except Exception as error:
            raise DataError(f"the network does not run ({type(error).__name__})") from None
