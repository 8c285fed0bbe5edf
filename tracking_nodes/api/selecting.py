"""Lets the user draw the tracker's box on an image with the mouse."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.widgets import RectangleSelector

from tracking_nodes.core.arrays import Array, to_8bit
from tracking_nodes.core.errors import DataError, ExpectedError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.replay.plan import parse_any_remaps, sensors_by_input
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.playback import Playback

_SMALLEST = 4
"""Pixels each way. A shorter drag is a click, and selects nothing."""
_REFRESH = 0.05
"""Seconds between looks for a newer image."""


def select_in_source(name: str, remaps: Sequence[str] = (), start: float = 0.0) -> Box:
    """On the first image that a replay with these options would get."""
    with open_source(name) as source:
        topics = sensors_by_input(source, parse_any_remaps(remaps)).get("image", [])[:1]
        entry = next(iter(Playback(source, topics, start, ())), None) if topics else None
        if entry is None:
            raise DataError(f"{source.name} has no image to select a box in")
        image = entry.decode(Image)
    assert isinstance(image, Image)
    return select_box(lambda: image)[1]


def select_box(newest: Callable[[], Image]) -> tuple[Image, Box]:
    """Shows the newest image, holds it while the button is down, and returns it with the box."""
    figure, axes = pyplot.subplots(num="Drag a box round the target", layout="constrained")
    try:
        if not figure.canvas.required_interactive_framework:
            raise ExpectedError(
                "no window can be opened: that needs a display, and Tk or Qt (python3-tk); or "
                'give the box as "initial_box:=[x,y,w,h]"'
            )
        image, boxes, pressed = newest(), list[Box](), list[object]()
        height, width = image.pixels.shape[:2]
        picture = axes.imshow(_rgb(image), extent=(0, width, height, 0))
        axes.set_axis_off()

        def take(*_: object) -> None:
            left, right, top, bottom = selector.extents
            if min(right - left, bottom - top) >= _SMALLEST:
                boxes.append(Box(*map(float, (left, top, right - left, bottom - top))))

        selector = RectangleSelector(axes, take)
        figure.canvas.mpl_connect("button_press_event", pressed.append)
        figure.canvas.mpl_connect("button_release_event", lambda _: pressed.clear())
        # Drawing lays the axes out, which must be done before the first click.
        figure.canvas.draw()
        figure.show()
        while not boxes:
            if not pyplot.fignum_exists(figure.number):
                raise ExpectedError("the window was closed before a box was drawn")
            if not pressed and (fresh := newest()) is not image:
                picture.set_data(_rgb(image := fresh))
                figure.canvas.draw_idle()
            figure.canvas.start_event_loop(_REFRESH)
        return image, boxes[0]
    finally:
        pyplot.close(figure)


def _rgb(image: Image) -> Array:
    pixels = np.atleast_3d(to_8bit(image.pixels))
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3))[..., ::-1]
