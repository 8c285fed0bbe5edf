import pytest
from support.scenes import write_bag

from tracking_nodes.sources.simulator import room
from tracking_nodes.sources.simulator.drive import Drive
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.sources.simulator.simulation import Simulation


@pytest.fixture(scope="session")
def lap(tmp_path_factory):
    """A bag of a lap of the room and a little more, in RGB-D and with wheels."""
    rig = Rig(size=(320, 240), rate=10)
    simulation = Simulation(Drive(lambda time: room.path(2 * time), 14, rig, movers=False))
    entries = simulation.read(["/tf_static", "/tf", "/camera_info", "/depth", "/image"])
    readings = [(entry.topic.name, entry.decode(entry.topic.kind)) for entry in entries]
    return write_bag(tmp_path_factory.mktemp("lap") / "bag", readings)
