"""Loop closure's state, for diagnostics."""

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.loop_closure.back_end import BackEnd

_MOST_MISSES = 3
"""Views in a row that a localising robot may fail to recognise without a warning."""


def state_of(back_end: BackEnd, located: bool) -> Diagnostic:
    global_map = back_end.global_map
    loops = sum(one.kept for one in global_map.constraints if one.matches)
    size = f"{len(global_map.keyframes)} keyframes, {loops} loops"
    if located and not back_end.mapping and back_end.misses > _MOST_MISSES:
        text = f"nothing recognised in the last {back_end.misses} views; going by odometry"
        return Diagnostic(Level.WARN, "state", text)
    if located:
        return Diagnostic(
            Level.OK, "state", f"{'mapping' if back_end.mapping else 'localised'}: {size}"
        )
    if global_map.keyframes:
        text = f"not yet localised ({size}); show it a mapped place, or give initialpose"
        return Diagnostic(Level.WARN, "state", text, f"no place of the map ({size}) was recognised")
    return Diagnostic(Level.OK, "state", "waiting for the first keyframe")
