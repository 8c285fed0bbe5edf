"""Tracks and detections as record arrays, which kernels read and which are cheap to copy."""

import numpy as np

TRACK = np.dtype(
    [
        ("mean", "f8", 4),  # The centre's x and y in pixels, then the log of width and height.
        ("velocity", "f8", 4),
        ("variance", "f8", 4),  # Each axis has its own filter, with this 2x2 covariance.
        ("cross", "f8", 4),
        ("velocity_variance", "f8", 4),
        ("drift", "f8", 4),  # The running mean of the innovations, in sigmas.
        ("key", "i8"),  # Unique from birth.
        ("id", "i8"),  # 0 while the track is tentative.
        ("label", "i8"),
        ("score", "f8"),  # Of its last detection.
        ("raw_score", "f8"),
        ("evidence", "f8"),  # For confirming it.
        ("unseen", "f8"),  # Seconds since its last detection.
        ("misses", "i8"),  # Results of the detector since then.
        ("followed", "?"),  # Whether its correlation filter has found it in this frame.
    ]
)

SCORE, LABEL, RAW_SCORE = 4, 5, 6
"""Columns of a table of detections, after x, y, w and h. `SCORE` is on the common scale."""
