"""The parameters of `touch`."""

from dataclasses import dataclass

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import Parameters, parameter

SCREEN_FILE = "~/.ros/tracking_nodes/screen.yaml"
"""Not relative, so that the calibrator and the node agree wherever each is started."""
_LAST_PIXEL = 32767
"""X11's coordinates are signed 16-bit numbers."""


@dataclass(frozen=True)
class TouchParameters(Parameters):
    screen_file: str = parameter(
        SCREEN_FILE, "The calibration. It is read again whenever it changes.", live=True
    )
    drag_distance: float = parameter(
        0.04,
        "A touch that gets this far from its press is a drag, and no click.",
        unit="m",
        limits=(0.001, 1),
        live=True,
    )
    click_time: float = parameter(
        0.8, "A touch that lasts longer is no click.", unit="s", limits=(0, 60), live=True
    )
    timeout: float = parameter(
        0.5,
        "Every touch is released when `gesture/hands` is silent for this long.",
        unit="s",
        limits=(0.05, 60),
        live=True,
    )
    tuio: bool = parameter(False, "Send TUIO 1.1 cursors.")
    tuio_host: str = parameter("127.0.0.1", "The TUIO client's name or IPv4 address.")
    tuio_port: int = parameter(3333, "Its UDP port.", limits=(1, 65535))
    mouse: bool = parameter(False, "Drive the pointer and the left button of the X display.")
    mouse_area: tuple[int, ...] = parameter(
        (),
        "x, y, w, h of the part of the desktop that the screen shows. Empty is all of it.",
        unit="px",
        limits=(0, _LAST_PIXEL),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (area := self.mouse_area) and (len(area) != 4 or not all(area[2:])):
            raise ParameterError(f"mouse_area must be [x, y, w, h] with a size, not {list(area)}")
        if not self.screen_file.strip():
            raise ParameterError(f"screen_file must name a file, such as {SCREEN_FILE}")
