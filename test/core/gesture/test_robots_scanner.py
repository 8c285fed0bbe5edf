import pytest
from support.laser import room

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.stream.pipeline import Pipeline


@pytest.mark.parametrize("topics", [("/tf_static", "/tf", "/scan"), ("/scan",)])
def test_a_scanner_on_a_moving_robot_makes_no_hands(topics):
    """Its odometry is late, as on a real one, or there is no TF to say that it is level."""
    sent = room(rate=10).readings(topics)
    late = sorted(sent, key=lambda pair: pair[1].stamp + 10**8 * (pair[0] == "/tf"))
    pipeline = Pipeline(Gesture, {"sensors": "scanner"})
    pipeline.connect("scan", "/scan")
    results = [step.result for _, one in late for step in feed(pipeline, "scan", one)]
    assert len(results) > 60
    assert not any(result.present for result in results)
