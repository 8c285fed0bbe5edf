"""The adaptive background model: a canvas of samples that follows the camera's view."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.motion import samples
from tracking_nodes.core.motion.exposure import match_exposure
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.motion.lighting import drop_relit
from tracking_nodes.core.motion.method import CHANGED, Method
from tracking_nodes.core.motion.parameters import MotionParameters
from tracking_nodes.core.vision.camera_motion import find_motion, moved, outline, texture, warp

_MARGIN = 16
"""The canvas is this much larger all round, so that shake does not make the samples move."""
_CENTRED = np.array([[1.0, 0, _MARGIN], [0, 1, _MARGIN], [0, 0, 1]])
_RECENT, _SLOW_EVERY = 4, 8
"""The first slots take turns on most frames. The others share every eighth."""
_SIGMAS = 3.0
_SQUARE, _WIDE = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


class BackgroundModel(Method):
    def __init__(self, first: SmallFrame, parameters: MotionParameters) -> None:
        self._parameters = parameters
        self._view = first.size
        self._size = width, height = first.size[0] + 2 * _MARGIN, first.size[1] + 2 * _MARGIN
        self._canvas_from_view = _CENTRED
        self._samples = np.zeros((samples.COUNT, height, width, 3), np.uint8)
        self._state = np.zeros((samples.PLANES, height, width), np.float32)
        self._colour, self._seen = self._lay(first)
        self._mean = self._colour.astype(np.float32)
        self._last = self._colour.copy()
        self._changed = np.zeros((height, width), np.uint8)
        self._moving = self._changed.copy()
        self._floor = parameters.threshold
        self._count = 0
        self._unrest = 0.0
        """1 when the camera has just moved, fading to 0."""
        self.learn(first, np.zeros_like(first.grey), 1 / 30)

    def compare(self, frame: SmallFrame, now_from_before: Array | None, threshold: float) -> Array:
        self._unrest *= 0.9
        if now_from_before is not None:
            self._follow(np.linalg.inv(now_from_before))
            self._unrest = 1.0
        self._colour, self._seen = self._lay(frame)
        # Small steps add up to drift, and a very slow pan shows in no single step.
        if self._parameters.compensate and (self._unrest > 0.5 or self._count % 8 == 0):
            self._settle(frame)
        mean = self._match_exposure(threshold)
        # Blur and imperfect alignment show most at edges.
        edges = cv2.morphologyEx(to_grey(mean), cv2.MORPH_GRADIENT, _SQUARE)
        slack = cv2.convertScaleAbs(edges, alpha=0.1 + 0.4 * self._unrest)
        evidence = samples.compare(
            self._samples, self._state, self._colour, self._seen, slack, self._floor, CHANGED
        )
        self._changed = (evidence >= CHANGED).view(np.uint8)
        self._forget_ghosts(evidence, edges)
        drop_relit(evidence, self._colour, mean, self._changed)
        if self._canvas_from_view is _CENTRED:
            return evidence[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        return warp(evidence, np.linalg.inv(self._canvas_from_view), self._view)

    def learn(self, frame: SmallFrame, mask: Array, seconds: float) -> None:
        self._moving = cv2.dilate(self._on_canvas(mask, smooth=False), _SQUARE)
        turn, step = divmod(self._count, _SLOW_EVERY)
        slot = self._count % _RECENT if step else _RECENT + turn % (samples.COUNT - _RECENT)
        self._count += 1
        shared = self._state, self._mean, self._colour
        patience, rate = self._parameters.absorb_after, 0.05 + 0.15 * self._unrest
        masks = self._seen, self._changed & self._moving
        samples.absorb(self._samples, *shared, self._last, *masks, seconds, patience, self._floor)
        layers = self._seen, self._changed, self._moving
        samples.learn(self._samples[slot], *shared, *layers, rate, seconds, patience)

    def _on_canvas(self, picture: Array, smooth: bool = True) -> Array:
        if self._canvas_from_view is not _CENTRED:
            return warp(picture, self._canvas_from_view, self._size, smooth)
        border = cv2.BORDER_REPLICATE if smooth else cv2.BORDER_CONSTANT
        return cv2.copyMakeBorder(picture, _MARGIN, _MARGIN, _MARGIN, _MARGIN, border)

    def _lay(self, frame: SmallFrame) -> tuple[Array, Array]:
        """The frame on the canvas, and which pixels it covers."""
        return self._on_canvas(frame.colour), self._on_canvas(np.ones_like(frame.grey), False)

    def _known(self) -> Array:
        return self._seen & (self._state[samples.AGE] > 0)

    def _follow(self, before_from_now: Array) -> None:
        """Every warp blurs the samples, so they move only when the view leaves the margin."""
        self._canvas_from_view = self._canvas_from_view @ before_from_now
        corners = outline(self._view)
        if np.abs(moved(corners, self._canvas_from_view) - corners - _MARGIN).max() <= _MARGIN:
            return
        new_from_old = _CENTRED @ np.linalg.inv(self._canvas_from_view)
        for picture in (*self._samples, self._mean, self._last):
            picture[:] = warp(picture, new_from_old, self._size)
        known = cv2.erode((self._state[samples.AGE] > 0).view(np.uint8), _SQUARE)
        self._state[samples.AGE] *= known
        for plane in (*self._state, self._moving):
            plane[:] = warp(plane, new_from_old, self._size, smooth=False)
        self._canvas_from_view = _CENTRED

    def _settle(self, frame: SmallFrame) -> None:
        """Aligns the frame with the model itself."""
        known, present = self._known(), to_grey(self._colour)
        model = np.where(known, to_grey(cv2.convertScaleAbs(self._mean)), present)
        usable = cv2.erode(known, _WIDE)
        rest = find_motion(texture(model), texture(present), usable).now_from_before
        if rest is not None:
            self._canvas_from_view = np.linalg.inv(rest) @ self._canvas_from_view
            self._follow(np.eye(3))
            self._colour, self._seen = self._lay(frame)

    def _match_exposure(self, threshold: float) -> Array:
        """Brings the model to the frame's exposure, and returns its mean picture."""
        mean = cv2.convertScaleAbs(self._mean)
        exposure = match_exposure(mean, self._colour, self._known() & (self._moving == 0))
        self._floor = max(threshold, _SIGMAS * exposure.noise)
        if exposure.table is not None:
            # What was burnt out may be any brightness at a shorter exposure.
            after = cv2.LUT(mean, exposure.table)
            clipped = ((mean > 250) & (self._colour > after)).any(axis=2)
            self._state[samples.AGE][clipped] = 0
            for picture in (*self._samples, self._last):
                picture[:] = cv2.LUT(picture, exposure.table)
            mean, self._mean = after, after.astype(np.float32)
        return mean

    def _forget_ghosts(self, evidence: Array, edges: Array) -> None:
        """A resting patch whose outline is in the model and not in the frame is a thing gone."""
        resting = self._changed & (self._state[samples.RESTED] > 0.05)
        if cv2.countNonZero(resting) < 20:
            return
        resting = cv2.morphologyEx(resting, cv2.MORPH_CLOSE, _SQUARE)
        count, labels = cv2.connectedComponents(resting)
        border = (resting & cv2.erode(self._seen, _WIDE)) > cv2.erode(resting, _SQUARE)
        rim = border & (cv2.erode(self._moving, _WIDE) == 0)
        present = cv2.morphologyEx(to_grey(self._colour), cv2.MORPH_GRADIENT, _SQUARE)
        then, now = (np.bincount(labels[rim], one[rim], count) for one in (edges, present))
        # A plain part of a mover rests too, but most of its border lies inside the mover.
        outer, whole = (np.bincount(labels[one], minlength=count) for one in (rim, border))
        gone = (then > 1.5 * now + 3 * outer) & (outer > 0.4 * whole + 10)
        if gone.any():
            ghosts = gone[labels]
            self._state[samples.AGE][ghosts] = evidence[ghosts] = self._changed[ghosts] = 0
