"""The most that a message may hold, well above real sensors. Checked before it is decoded."""

from tracking_nodes.core.errors import DataError

MOST_PIXELS = 128_000_000
"""Nearly four times an 8K frame; 384 MB as 8-bit colour."""
LONGEST_SIDE = 32_000
"""OpenCV warps with 16-bit coordinates."""
MOST_POINTS = 10_000_000
"""In one cloud. A sweep of 128 beams by 2,048 columns has 262,144."""
MOST_RAYS = 100_000
"""In one scan: a full turn in steps of 0.0036 degrees."""
MOST_BOXES = 10_000
"""In one message. More suggests a detector without a score threshold."""
MOST_TRACKS = 2_000
"""Objects at once in `fusion`. So many take over a third of the time between sweeps at 10 Hz."""
MOST_BYTES = 1 << 30
"""In one message, or one chunk of a bag, once it is unpacked."""


def check_image(width: int, height: int, what: str = "image") -> None:
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise DataError(
            f"the {what} is {width}x{height}, past the limit of {MOST_PIXELS:,} pixels and "
            f"{LONGEST_SIDE:,} a side; bin, crop or shrink it"
        )


def check_points(count: int) -> None:
    _check(count, MOST_POINTS, "cloud", "points", "send single sweeps, or thin it")


def check_rays(count: int) -> None:
    _check(count, MOST_RAYS, "scan", "rays", "check its driver")


def check_boxes(count: int) -> None:
    _check(count, MOST_BOXES, "message", "boxes", "raise the detector's threshold")


def _check(count: int, most: int, whole: str, parts: str, cure: str) -> None:
    if count > most:
        raise DataError(f"the {whole} has {count:,} {parts}, past the limit of {most:,}; {cure}")
