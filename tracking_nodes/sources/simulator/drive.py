"""What is simulated: a scene, a path through it and a camera."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tracking_nodes.sources.simulator import block, chessboard, ring, room, tunnel, twins
from tracking_nodes.sources.simulator.lidar import USUAL, Pattern, Rosette, Spinning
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
    wheels: bool = True
    """Whether TF has wheel odometry."""


def _in_ring(name: str, pattern: Pattern = USUAL, path: Motion = ring.path) -> Drive:
    """The first 54 m of `sim:ring`, with two corners and without wheels."""
    return Drive(path, 45, Rig(lidar_pattern=pattern), scene=ring.Ring, name=name, wheels=False)


def _in_block(name: str, path: Motion, seconds: float) -> Drive:
    return Drive(path, seconds, scene=block.Block, name=name, wheels=False)


DRIVES = {
    drive.name: drive
    for drive in (
        Drive(),
        Drive(ring.path, ring.SECONDS, scene=ring.Ring, name="sim:ring"),
        Drive(ring.there_and_back, ring.BACK_SECONDS, scene=ring.Ring, name="sim:back"),
        Drive(twins.path, twins.SECONDS, scene=twins.Twins, name="sim:twins"),
        _in_ring("sim:beams16", Spinning(16, -15, 15, 1800)),
        _in_ring("sim:beams32"),
        _in_ring("sim:beams128", Spinning(128, -22.5, 22.5, 1020)),
        _in_ring("sim:rosette", Rosette()),
        _in_ring("sim:handheld", path=ring.carried),
        _in_block("sim:block", block.lap, block.LAP_SECONDS),
        _in_block("sim:return", block.there_and_back, block.RETURN_SECONDS),
        Drive(tunnel.path, tunnel.SECONDS, scene=tunnel.Tunnel, name="sim:tunnel", wheels=False),
        Drive(
            chessboard.path,
            chessboard.Showing().seconds,
            Rig(rate=6),
            scene=chessboard.Showing(),
            name="sim:chessboard",
        ),
    )
}
