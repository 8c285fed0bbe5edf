"""Opens a network with ONNX Runtime, on one thread."""

import os
from typing import Any

from tracking_nodes.core.errors import DataError

_SILENT = 4


def open_session(graph: bytes) -> Any:
    """Raises DataError for bytes that ONNX Runtime cannot load."""
    # Otherwise importing it starts a thread that reports to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _SILENT
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception:  # Its errors have no other base in common.
        raise DataError("it is damaged, or is not an ONNX file") from None
