"""The names that `gesture` publishes as class ids."""

TOUCHING = "touching"
"""A hand in the scanners' plane, or one that was there and is now in another's shadow."""
SEEN = "seen"
"""A hand that only the camera sees."""
HIDDEN = "hidden"
"""A hand that nothing sees at present. Its place is predicted."""

SWIPE_LEFT, SWIPE_RIGHT = "swipe_left", "swipe_right"
SWIPE_UP, SWIPE_DOWN = "swipe_up", "swipe_down"
CIRCLE_CW, CIRCLE_CCW = "circle_cw", "circle_ccw"
GESTURES = (SWIPE_LEFT, SWIPE_RIGHT, SWIPE_UP, SWIPE_DOWN, CIRCLE_CW, CIRCLE_CCW)
WAVE = "wave"

OPEN_PALM, FIST, POINT, THUMBS_UP = "open_palm", "fist", "point", "thumbs_up"
POSES = (OPEN_PALM, FIST, POINT, THUMBS_UP)
"""Held poses, which need landmarks."""
DIRECTIONS = ("left", "right", "up", "down", "forward")
"""In which the user may point."""
