import numpy as np

from tracking_nodes.core.stream.readings import Scan, Transforms
from tracking_nodes.sources.repeated import Repeated
from tracking_nodes.sources.simulator.simulation import Simulation


def test_stamps_run_on_evenly_and_the_counts_hold():
    source = Repeated(Simulation(seconds=0.3), 3)
    scans = [entry.decode(Scan) for entry in source.read(["/scan"])]
    assert len(scans) == source.topics["/scan"].count == 10
    assert set(np.diff([scan.stamp for scan in scans])) == {10**8}
    assert np.array_equal(scans[1].ranges, scans[7].ranges)
    edges = [entry.decode(Transforms).edges[0] for entry in source.read(["/tf"], source.end - 1)]
    assert [edge.stamp for edge in edges] == [source.end]
