"""The share of a node's CPU time that its checks take, by sampling the call stack."""

import re
import signal
import traceback
from collections import Counter
from types import FrameType

from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.benchmarks.faults.watching import watch

_CHECKS = re.compile(r"core.*(_check|frozen|range_unit|calibration_size|stereo_order)\.py")
_STEP = re.compile(r"stream.pipeline\.py")
_SAMPLES = 1500
"""They give a share of 5% to within 0.6 points, 1 sigma."""
_PERIOD = 0.002
"""Seconds of CPU time between samples, or the system's tick if that is longer."""


def check_share(recording: InputRecording) -> float:
    counts: Counter[bool] = Counter()

    def sample(number: int, frame: FrameType | None) -> None:
        frames = [one for one, _ in traceback.walk_stack(frame)]
        files = "\n".join(one.f_code.co_filename for one in frames)
        if _STEP.search(files) and any(one.f_code.co_name in ("steps", "add") for one in frames):
            counts[bool(_CHECKS.search(files))] += 1

    before = signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _PERIOD, _PERIOD)
    try:
        while counts.total() < _SAMPLES:
            watch(recording)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    return counts[True] / counts.total()
