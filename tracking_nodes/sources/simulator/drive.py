"""What is simulated: a scene, a path through it and a camera."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tracking_nodes.sources.simulator import chessboard, ring, room, twins
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.route import Motion
from tracking_nodes.sources.simulator.scene import Scene


@dataclass(frozen=True)
class Drive:
    """The defaults are `sim:room`."""

    path: Motion = room.path
    """`scene_from_base`, where the base is `base_footprint`."""
    seconds: float = room.LAP
    rig: Rig = field(default_factory=Rig)
    movers: bool = True
    """Whether the scene's own people and things are there."""
    walkers: tuple[Motion, ...] = ()
    """More people, each given by the pose of their feet."""
    scene: Callable[[], Scene] = room.Room
    name: str = "sim:room"


DRIVES = {
    drive.name: drive
    for drive in (
        Drive(),
        Drive(ring.path, ring.SECONDS, scene=ring.Ring, name="sim:ring"),
        Drive(twins.path, twins.SECONDS, scene=twins.Twins, name="sim:twins"),
        Drive(
            chessboard.path,
            chessboard.Showing().seconds,
            Rig(rate=6),
            scene=chessboard.Showing(),
            name="sim:chessboard",
        ),
    )
}
