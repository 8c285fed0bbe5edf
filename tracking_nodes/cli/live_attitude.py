"""Makes attitude's results from what its node published."""

from collections.abc import Iterator

from tracking_nodes.core.attitude.attitude import Oriented
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, SyncedInputs
from tracking_nodes.core.stream.pipeline import Step
from tracking_nodes.core.stream.readings import Imu, Reading
from tracking_nodes.messages.imu import IMU_TYPE, read_imu
from tracking_nodes.replay.results.attitude import AttitudeResults
from tracking_nodes.ros.local_graph import LocalGraph
from tracking_nodes.sources.source import Source

RECORDED_IMU = "/imu/data_raw"


class AttitudeListener:
    def __init__(self, graph: LocalGraph) -> None:
        self._messages = graph.listen("attitude/imu", IMU_TYPE, EVENT_QUEUE)

    def collect(self, recording: Source, results: AttitudeResults) -> Iterator[tuple[str, Reading]]:
        """The bias is what the node took from the recorded rate."""
        heard = {one.stamp: one for one in map(read_imu, self._messages)}
        for entry in recording.read([RECORDED_IMU]):
            raw = entry.decode(Imu)
            assert isinstance(raw, Imu)
            if imu := heard.get(raw.stamp):
                yield from results.add(
                    Step(SyncedInputs(raw), Oriented(imu, raw.rate - imu.rate))
                ).items()
