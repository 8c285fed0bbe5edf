"""Draws hands, their recent paths and their gestures on a picture."""

from collections import deque

import cv2
import numpy as np

from tracking_nodes.core.drawing import AMBER, GREEN, canvas_of, draw_caption
from tracking_nodes.core.geometry.pose import Vector
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.hand import NO_BOX, Gestured
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Marker, Markers

COLOURS = {labels.TOUCHING: GREEN, labels.SEEN: (255, 190, 60), labels.HIDDEN: AMBER}
"""Blue, green, red."""
_EVENT = (255, 255, 255)


class Trails:
    """Keeps the last second of results."""

    def __init__(self) -> None:
        self._recent: deque[Gestured] = deque(maxlen=200)

    def add(self, result: Gestured) -> None:
        while self._recent and abs(result.stamp - self._recent[0].stamp) > SECOND:
            self._recent.popleft()
        self._recent.append(result)

    def picture(self, image: Image) -> Image:
        canvas = canvas_of(image.pixels)
        weight = max(round(canvas.shape[1] / 400), 1)
        for hand in self._recent[-1].present:
            if hand.box == NO_BOX:
                continue
            boxes = [h.box for one in self._recent for h in one.present if h.id == hand.id]
            path = np.array([box.centre for box in boxes if box != NO_BOX]).round().astype(np.int32)
            colour = COLOURS[hand.state]
            cv2.polylines(canvas, [path], False, colour, weight, cv2.LINE_AA)
            x, y, w, h = (round(value) for value in hand.box)
            cv2.rectangle(canvas, (x, y), (x + w, y + h), colour, weight)
            draw_caption(canvas, f"{hand.id} {hand.state}", x, y - 4, colour)
        names = [f"{e.hand.id}: {e.name}" for one in self._recent for e in one.events]
        names += [
            f"{p.hand.id}: {p.name} {p.direction}".strip()
            for one in self._recent
            for p in one.poses
        ]
        if names:
            draw_caption(canvas, ", ".join(names), 0, 0, _EVENT)
        return Image(image.stamp, image.frame, canvas)

    def markers(self) -> Markers:
        """Of hands on a wall."""
        last = self._recent[-1]
        paths: dict[str, list[Vector]] = {}
        for hand in (hand for one in self._recent for hand in one.present):
            if hand.position:
                paths.setdefault(hand.id, []).append(hand.position)
        green = (0.1, 0.8, 0.35)
        markers = [
            Marker("paths", "points", np.array(p), green, 0.08, int(i)) for i, p in paths.items()
        ]
        # One name a hand, since RViz reports two markers of one name and number as an error.
        latest = {event.hand.id: event.name for one in self._recent for event in one.events}
        markers += [
            Marker("gestures", "text", np.array(paths[i][-1:]), (1, 1, 1), 0.15, int(i), name)
            for i, name in latest.items()
            if i in paths
        ]
        return Markers(last.stamp, last.frame, tuple(markers), complete=True)
