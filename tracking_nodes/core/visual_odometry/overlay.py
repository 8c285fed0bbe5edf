"""Draws odometry's landmarks and state on its picture."""

import cv2

from tracking_nodes.core.drawing import AMBER, GREEN, RED, canvas_of
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.visual_odometry.result import OdometryEstimate, OdometryState

COLOURS = {
    OdometryState.STARTING: AMBER,
    OdometryState.TRACKING: GREEN,
    OdometryState.INERTIAL: AMBER,
    OdometryState.LOST: RED,
    OdometryState.WITHHELD: RED,
}


def draw_landmarks(estimate: OdometryEstimate, frame: str) -> Image:
    canvas = canvas_of(estimate.grey)
    colour, width = COLOURS[estimate.state], canvas.shape[1]
    radius = max(round(width / 240), 1)
    for x, y in estimate.pixels.round().astype(int).tolist():
        cv2.circle(canvas, (x, y), radius, colour, cv2.FILLED)
    text = estimate.state.value
    if estimate.state is OdometryState.TRACKING:
        text += f", {len(estimate.pixels)} landmarks"
    font, size = cv2.FONT_HERSHEY_SIMPLEX, max(width / 1000, 0.35)
    weight = max(round(size * 1.5), 1)
    (length, height), descent = cv2.getTextSize(text, font, size, weight)
    cv2.rectangle(canvas, (0, 0), (length + 8, height + descent + 6), colour, cv2.FILLED)
    cv2.putText(canvas, text, (4, height + 4), font, size, (0, 0, 0), weight, cv2.LINE_AA)
    return Image(estimate.stamp, frame, canvas)
