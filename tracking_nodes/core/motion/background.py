"""The adaptive background model: a canvas of samples that follows the camera's view."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.motion import samples
from tracking_nodes.core.motion.exposure import match_exposure
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.motion.ghosts import edges_of, find_ghosts
from tracking_nodes.core.motion.lighting import drop_relit
from tracking_nodes.core.motion.method import CHANGED, Method
from tracking_nodes.core.motion.parameters import MotionParameters
from tracking_nodes.core.motion.registration import CameraTracker, realign
from tracking_nodes.core.vision.camera_motion import CameraMotion, moved, outline, warp

_MARGIN = 16
"""The canvas is this much larger all round, so that shake does not make the samples move."""
_CENTRED = np.array([[1.0, 0, _MARGIN], [0, 1, _MARGIN], [0, 0, 1]])
_INNER = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
_RECENT, _SLOW_EVERY = 4, 8
"""The first slots take turns on most frames. The others share every eighth."""
_SETTLE_EVERY, _SETTLE_MOVING = 8, 4
"""Frames between alignments with the model itself, for a still camera and for one that moves."""
_SIGMAS = 3.0
"""The least threshold, in multiples of the picture's noise."""
_SQUARE, _WIDE = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


class BackgroundModel(Method):
    """The samples, the state, the mean and the last colours are planes of flattened pixels."""

    def __init__(self, first: SmallFrame, parameters: MotionParameters) -> None:
        self._parameters = parameters
        self._camera = CameraTracker()
        self._view = first.size
        self._size = width, height = first.size[0] + 2 * _MARGIN, first.size[1] + 2 * _MARGIN
        self._canvas_from_view = _CENTRED
        self._samples = np.zeros((samples.COUNT, 3, height * width), np.uint8)
        self._state = np.zeros((samples.PLANES, height * width), np.float32)
        self._age, self._rested = self._pictures(self._state[: samples.RESTED + 1])
        self._planes = np.empty_like(self._samples[0])
        self._lay(first)
        self._mean = self._planes.astype(np.float32)
        self._last = self._planes.copy()
        self._changed = np.zeros((height, width), np.uint8)
        self._moving = self._changed.copy()
        self._floor = parameters.threshold
        self._count = 0
        self._unrest = 0.0
        """1 when the camera has just moved, fading to 0."""
        self.learn(first, np.zeros_like(first.grey), 1 / 30)

    def track_camera(self, before: SmallFrame, frame: SmallFrame, usable: Array) -> CameraMotion:
        return self._camera.update(before, frame, usable)

    def compare(self, frame: SmallFrame, now_from_before: Array | None, threshold: float) -> Array:
        self._unrest = 0.9 * self._unrest if now_from_before is None else 1.0
        self._register(frame, now_from_before)
        self._lay(frame)
        mean = self._match_exposure(threshold)
        # Blur and imperfect alignment show most at edges.
        edges = edges_of(mean)
        slack = cv2.convertScaleAbs(edges, alpha=0.1 + 0.4 * self._unrest)
        limits = samples.thresholds(self._state, self._seen.ravel(), slack.ravel(), self._floor)
        evidence = samples.compare(self._samples, self._planes, limits, CHANGED).reshape(
            edges.shape
        )
        self._changed = (evidence >= CHANGED).view(np.uint8)
        self._forget_ghosts(evidence, edges)
        drop_relit(evidence, self._colour, mean, self._changed)
        if self._canvas_from_view is _CENTRED:
            return evidence[_INNER]
        return warp(evidence, np.linalg.inv(self._canvas_from_view), self._view)

    def learn(self, frame: SmallFrame, mask: Array, seconds: float) -> None:
        self._moving = cv2.dilate(self._on_canvas(mask, smooth=False), _SQUARE)
        turn, step = divmod(self._count, _SLOW_EVERY)
        slot = self._count % _RECENT if step else _RECENT + turn % (samples.COUNT - _RECENT)
        self._count += 1
        state, mean, colour = self._state, self._mean, self._planes
        seen, changed, moving = self._seen.ravel(), self._changed.ravel(), self._moving.ravel()
        patience, rate = self._parameters.absorb_after, 0.05 + 0.15 * self._unrest
        pixels = np.flatnonzero(samples.unsettled(state, seen, changed & moving))
        samples.time_rest(state, colour, self._last, pixels, seconds, self._floor)
        samples.absorb(self._samples, state, mean, colour, pixels, seconds, patience)
        rates = samples.learning_rates(state, seen, moving, rate, seconds, patience)
        samples.learn_unrest(state, mean, colour, seen, changed, rates)
        samples.learn_colour(self._samples[slot], mean, colour, rates)

    def _pictures(self, planes: Array) -> Array:
        return planes.reshape(-1, self._size[1], self._size[0])

    def _mean_picture(self) -> Array:
        return cv2.merge(list(self._pictures(cv2.convertScaleAbs(self._mean))))

    def _on_canvas(self, picture: Array, smooth: bool = True) -> Array:
        if self._canvas_from_view is not _CENTRED:
            return warp(picture, self._canvas_from_view, self._size, smooth)
        border = cv2.BORDER_REPLICATE if smooth else cv2.BORDER_CONSTANT
        return cv2.copyMakeBorder(picture, _MARGIN, _MARGIN, _MARGIN, _MARGIN, border)

    def _lay(self, frame: SmallFrame) -> None:
        """Puts the frame on the canvas, and notes which pixels it covers."""
        self._colour = self._on_canvas(frame.colour)
        self._seen = self._on_canvas(np.ones_like(frame.grey), smooth=False)
        cv2.split(self._colour, list(self._pictures(self._planes)))

    def _register(self, frame: SmallFrame, now_from_before: Array | None) -> None:
        """Finds where the frame lies on the canvas."""
        if now_from_before is not None:
            self._move_view(self._canvas_from_view @ np.linalg.inv(now_from_before))
        # Small steps add up to drift, and a very slow pan shows in no single step.
        every = _SETTLE_MOVING if self._unrest > 0.5 else _SETTLE_EVERY
        if self._parameters.compensate and self._count % every == 0:
            model = to_grey(self._mean_picture()[_INNER])
            known = cv2.erode((self._age[_INNER] > 0).view(np.uint8), _WIDE)
            better = realign(frame, np.linalg.inv(_CENTRED) @ self._canvas_from_view, model, known)
            if better is not None:
                self._move_view(_CENTRED @ better)

    def _move_view(self, canvas_from_view: Array) -> None:
        """Every warp blurs the samples, so they move only when the view leaves the margin."""
        self._canvas_from_view = canvas_from_view
        corners = outline(self._view)
        if np.abs(moved(corners, canvas_from_view) - corners - _MARGIN).max() <= _MARGIN:
            return
        new_from_old = _CENTRED @ np.linalg.inv(canvas_from_view)
        for planes in (*self._samples, self._mean, self._last):
            pictures = list(self._pictures(planes))
            cv2.split(warp(cv2.merge(pictures), new_from_old, self._size), pictures)
        self._age *= cv2.erode((self._age > 0).view(np.uint8), _SQUARE)
        for plane in (*self._pictures(self._state), self._moving):
            plane[:] = warp(plane, new_from_old, self._size, smooth=False)
        self._canvas_from_view = _CENTRED

    def _match_exposure(self, threshold: float) -> Array:
        """Brings the model to the frame's exposure, and returns its mean picture."""
        mean = self._mean_picture()
        valid = self._seen & (self._age > 0) & (self._moving == 0)
        exposure = match_exposure(mean, self._colour, valid)
        self._floor = max(threshold, _SIGMAS * exposure.noise)
        if exposure.table is None:
            return mean
        # What was burnt out may be any brightness at a shorter exposure.
        after = cv2.LUT(mean, exposure.table)
        clipped = np.flatnonzero((mean > 250) & (self._colour > after)) // 3
        self._state[samples.AGE, clipped] = 0
        for channel, table in enumerate(exposure.table[0].T.copy()):
            for plane in (*self._samples[:, channel], self._last[channel]):
                cv2.LUT(plane, table, plane)
        self._pictures(self._mean)[:] = cv2.split(after)
        return after

    def _forget_ghosts(self, evidence: Array, edges: Array) -> None:
        resting = self._changed & (self._rested > 0.05)
        ghosts = find_ghosts(resting, self._seen, self._moving, edges, self._colour)
        if ghosts is not None:
            self._age[ghosts] = evidence[ghosts] = self._changed[ghosts] = 0
