"""Loop closure's state, for diagnostics."""

from collections.abc import Mapping, Sequence

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.loop_closure.back_end import BackEnd
from tracking_nodes.core.loop_closure.front_ends import FRONT_ENDS, LIDAR, FrontEndKind
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.relocalisation import KeyframeRelocaliser, LostReason

_MOST_MISSES = 3
"""Views in a row that a localising robot may fail to recognise without a warning."""


def state_of(back_end: BackEnd, relocaliser: KeyframeRelocaliser | None) -> Diagnostic:
    global_map = back_end.global_map
    loops = sum(one.kept for one in global_map.constraints if one.matches)
    size = f"{len(global_map.keyframes)} keyframes, {loops} loops"
    if problem := place_problem(back_end, relocaliser):
        text = f"not localised: {problem}"
        sensor = "LiDAR" if global_map.lidar else "camera"
        live = f"{text}; show the {sensor} a mapped place, give initialpose, or check map_file"
        return Diagnostic(
            Level.ERROR, "state", live, f"{text}; check that map_file is of this place"
        )
    if relocaliser and relocaliser.lost_reason:
        guessed = relocaliser.lost_reason is LostReason.GUESS
        cure = "no view has confirmed initialpose" if guessed else "initialpose narrows the search"
        text = f"not yet localised ({size}); show it a mapped place: {cure}"
        recorded = f"the place has not been recognised in the map ({size})"
        return Diagnostic(Level.WARN, "state", text, recorded)
    if not global_map.keyframes:
        return Diagnostic(Level.OK, "state", "waiting for the first keyframe")
    if not back_end.mapping and back_end.misses > _MOST_MISSES:
        text = f"nothing recognised in the last {back_end.misses} views; going by odometry"
        return Diagnostic(Level.WARN, "state", text)
    return Diagnostic(
        Level.OK, "state", f"{'mapping' if back_end.mapping else 'localised'}: {size}"
    )


def input_problems(
    heeded: Sequence[FrontEndKind], connected: Mapping[str, str], global_map: GlobalMap, begun: bool
) -> list[Diagnostic]:
    """`heeded` are the odometries that can go on with the map, and `begun` is whether one has."""
    found, made = [], f"the map was made with a {heeded[0].sensor}"
    sending = [one for one in FRONT_ENDS if one.odometry.name in connected]
    usable = [one for one in sending if one in heeded]
    if not (usable or begun):
        topics = " or ".join(one.odometry.topic for one in heeded)
        nodes = " or ".join(one.node for one in heeded)
        text = f"nothing publishes {topics}; start {nodes}, or remap it"
        text = f"{made}, and {text}" if global_map.keyframes else text
        found.append(Diagnostic(Level.ERROR, "odometry publisher", text, silence=not sending))
    elif not begun:
        text = f"no pose has come on {' or '.join(one.odometry.topic for one in usable)}"
        found.append(Diagnostic(Level.WARN, "poses", text, silence=True))
    elif LIDAR.keyframe.name in connected and LIDAR not in heeded:
        text = f"{LIDAR.odometry.topic} is not used, since {made}; a new map would use the LiDAR"
        found.append(Diagnostic(Level.OK, "sensor", text, past=True))
    if usable and not (
        global_map.keyframes or any(one.keyframe.name in connected for one in usable)
    ):
        text = (
            f"nothing publishes {usable[-1].keyframe.topic}; start {usable[-1].node}, or remap it"
        )
        found.append(Diagnostic(Level.ERROR, "keyframe publisher", text, silence=True))
    return found


def place_problem(back_end: BackEnd, relocaliser: KeyframeRelocaliser | None) -> str:
    """Empty while the place is known, or may well be recognised in the next views."""
    if not (relocaliser and relocaliser.lost_reason):
        return ""
    views = back_end.misses
    if relocaliser.lost_reason is LostReason.CARRIED:
        return (
            "tracking broke off, as if the robot had been carried, and the place has not been "
            f"recognised in the {views} views since"
        )
    if relocaliser.lost_reason is LostReason.MISMATCH:
        return (
            f"{relocaliser.failures} views that should match the map did not, and the place has "
            f"not been recognised in the {views} views since"
        )
    if views <= _MOST_MISSES:
        return ""
    near = ", so initialpose is unconfirmed" if relocaliser.lost_reason is LostReason.GUESS else ""
    return f"the place has not been recognised in {views} views{near}"
