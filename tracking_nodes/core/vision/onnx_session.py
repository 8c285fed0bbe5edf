"""Opens a network with ONNX Runtime."""

import os
import re
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import DataError

CPU = "CPUExecutionProvider"
_GPUS = ("CUDA", "MIGraphX", "ROCM", "Dml")
"""Best first. TensorRT is left out, because it compiles a network for minutes on each start."""
_SILENT = 4
"""ONNX Runtime's log level for fatal errors only."""


def open_session(graph: bytes | Path, threads: int = 1, provider: str = CPU) -> Any:
    """Raises DataError for what ONNX Runtime cannot load."""
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Idle threads would otherwise keep their cores busy between images.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = _SILENT
    if provider.startswith("CUDA") and hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()  # Finds the CUDA libraries that pip has installed.
    source = graph if isinstance(graph, bytes) else str(graph)
    try:
        return runtime.InferenceSession(source, options, list(dict.fromkeys((provider, CPU))))
    except Exception as error:  # Its errors have no other base in common.
        raise DataError(_cause(error)) from None


def run_options() -> Any:
    """Setting its `terminate` ends the runs that were given it."""
    options = _runtime().RunOptions()
    options.log_severity_level = _SILENT
    return options


def gpu_providers() -> list[str]:
    """Those that this build of ONNX Runtime has, best first. They may still lack a driver."""
    built = _runtime().get_available_providers()
    return [name for gpu in _GPUS if (name := f"{gpu}ExecutionProvider") in built]


def _runtime() -> Any:
    # Otherwise importing it starts a thread that reports to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _cause(error: Exception) -> str:
    text = str(error).lower()
    if re.search("external ?data|external initializer|file_size", text):
        return "the file that holds its weights is not beside it, or is damaged"
    if re.search("model ir version|official support|not a registered|not_implemented", text):
        return "it needs an operator or a version of ONNX that this ONNX Runtime does not have"
    return "it is damaged, or is not an ONNX file"
