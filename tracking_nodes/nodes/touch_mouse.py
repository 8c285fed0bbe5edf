"""Drives the pointer and the left button of an X display."""

import importlib.util
import os
from collections.abc import Sequence
from contextlib import closing

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.touch.events import DRAG, MOVE, PRESS, RELEASE, TouchEvent, TouchFrame
from tracking_nodes.core.touch.screen import Place


class MouseOutput:
    """A touch that lands while the button is up has the mouse until it is released.

    The pointer stays where it was pressed until a drag begins: programs take a few pixels of
    movement for a drag, and a finger on a wall wavers by more.
    """

    def __init__(self, area: Sequence[int]) -> None:
        if importlib.util.find_spec("pynput") is None:
            raise ParameterError(
                "mouse needs pynput; run `pip install pynput`, or set mouse:=false"
            )
        try:
            from pynput.mouse import Button, Controller
        except ImportError:
            raise ParameterError(
                f"mouse cannot open the X display {os.environ.get('DISPLAY', '')!r}; set DISPLAY "
                "and XAUTHORITY to those of the screen's desktop, or set mouse:=false"
            ) from None
        from Xlib.display import Display
        from Xlib.error import ConnectionClosedError

        # pynput does not tell the desktop's size.
        with closing(Display()) as display:
            width, height = display.screen().width_in_pixels, display.screen().height_in_pixels
        self._area = x, y, w, h = area or (0, 0, width, height)
        if x + w > width or y + h > height:
            raise ParameterError(
                f"mouse_area {list(area)} is not inside the {width}x{height} desktop"
            )
        self.problem = ""
        self._mouse, self._button = Controller(), Button.left
        self._closed = ConnectionClosedError
        self._owner: int | None = None
        self._pinned = True

    def send(self, moment: TouchFrame) -> None:
        try:
            for event in () if self.problem else moment.events:
                self._act(event)
        except self._closed:
            self.problem = "the X display has closed, so the mouse is off; restart the node"

    def _act(self, event: TouchEvent) -> None:
        if event.kind == PRESS and self._owner is None:
            self._owner, self._pinned = event.touch, True
            self._move(event.place)
            self._mouse.press(self._button)
        elif event.touch != self._owner:
            return
        elif event.kind == DRAG:
            self._pinned = False
        elif event.kind == MOVE and not self._pinned:
            self._move(event.place)
        elif event.kind == RELEASE:
            self._owner = None
            self._mouse.release(self._button)

    def _move(self, place: Place) -> None:
        x, y, w, h = self._area
        self._mouse.position = x + min(int(place[0] * w), w - 1), y + min(int(place[1] * h), h - 1)
