"""The simulations by name. Those beyond the room's drives are imported when asked for."""

from tracking_nodes.core.errors import FileError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source

_FLIGHTS = ("sim:sign", "sim:pad")
_FLOORS = ("sim:office", "sim:corridor", "sim:aisles")
_SKIES = ("sim:sidereal", "sim:gaze", "sim:hartmann")
NAMES = (
    *DRIVES,
    "sim:wall",
    "sim:gestures",
    *_FLIGHTS,
    *_FLOORS,
    "sim:turntable",
    *_SKIES,
    "sim:follow",
)


def open_simulation(name: str) -> Source:
    if name in DRIVES:
        return Simulation(DRIVES[name])
    if name == "sim:wall":
        from tracking_nodes.sources.simulator.wall.scripts import show
        from tracking_nodes.sources.simulator.wall.wall import Wall

        return Wall(show())
    if name == "sim:gestures":
        from tracking_nodes.sources.simulator.figures.performance import Performance

        return Performance()
    if name in _FLIGHTS:
        from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight

        return TargetFlight(FlightTrial(name.removeprefix("sim:")))
    if name in _FLOORS:
        from tracking_nodes.sources.simulator.floor.floors import open_floor

        return open_floor(name)
    if name == "sim:turntable":
        from tracking_nodes.sources.simulator.turntable import Turntable

        return Turntable()
    if name in _SKIES:
        from tracking_nodes.sources.simulator.sky.skies import open_sky

        return open_sky(name)
    if name == "sim:follow":
        from tracking_nodes.sources.simulator.follow.corridor import Corridor
        from tracking_nodes.sources.simulator.follow.scenario import scenario

        return Corridor(scenario(0))
    raise FileError(f"there is no simulation {name}; {suggest(name, NAMES)}")
