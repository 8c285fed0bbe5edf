import numpy as np
import pytest
from support.probe import Probe

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.cpu_times import CpuTimes
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.stream.timeline import Timeline

MS = 1_000_000


class Feed:
    """Times are in milliseconds. `got` holds (image, depth) times."""

    def __init__(self, kind=Probe, **values):
        self.pipeline = Pipeline(kind, values)
        self.got, self.results = [], []
        self.send("camera_info", 0)

    def send(self, name, time, work=True):
        self.pipeline.add(name, Reading(time * MS, "camera"))
        if work:
            self.work()

    def pairs(self, times, skew=0):
        for time in times:
            self.send("image", time)
            self.send("depth", time + skew)

    def tf(self, time):
        edge = Edge("odom", "camera", Pose((time, 0, 0)), time * MS, static=False)
        self.pipeline.matcher.tree.add(edge)
        self.work()

    def work(self, **options):
        for step in self.pipeline.steps(**options):
            inputs, result = step.inputs, step.result
            depth = inputs.readings.get("depth")
            self.got.append((inputs.trigger.stamp // MS, depth and depth.stamp // MS))
            self.results.append(result)

    @property
    def said(self):
        return " | ".join(diagnostic.text for diagnostic in self.pipeline.input_diagnostics())


@pytest.mark.parametrize("seed", range(10))
def test_matches_the_nearest_stamp_whatever_the_order_of_arrival(seed):
    random = np.random.default_rng(seed)
    images, depths = range(1000, 3000, 33), range(990, 3100, 10)
    lag = int(random.integers(-200, 200))
    arrivals = [(t, "image", t) for t in images] + [(t + lag, "depth", t) for t in depths]
    feed = Feed()
    for _, name, time in sorted(arrivals):
        feed.send(name, time)
    assert feed.got == [(t, min(depths, key=lambda d: abs(d - t))) for t in images]


def test_a_slightly_earlier_partner_costs_no_frame_of_delay():
    feed = Feed()
    feed.pairs([100, 200, 300], skew=-5)
    assert feed.got[-1] == (300, 295)


def test_a_lost_partner_costs_only_its_own_frame():
    feed = Feed()
    feed.pairs([100])
    feed.send("image", 200)
    feed.pairs([300])
    assert feed.got == [(100, 100), (300, 300)]
    assert feed.pipeline.summary()["dropped"] == 1


def test_skew_is_measured_and_the_named_parameter_cures_it():
    feed = Feed()
    feed.pairs(range(1000, 3000, 100), skew=40)
    assert not feed.got
    assert "depth (10.0 Hz) is stamped 0.040 s ahead of image" in feed.said
    assert "match_tolerance" in feed.said
    feed.pipeline.reconfigure({"match_tolerance": 0.045})
    feed.pairs([3000], skew=40)
    assert feed.got == [(3000, 3040)]
    assert feed.said == ""


@pytest.mark.parametrize("sign", [1, -1])
def test_clocks_that_differ_are_named_with_the_offset(sign):
    start, skew = (3_000_000, 1_700_000_000_000) if sign > 0 else (1_700_003_000_000, -17 * 10**11)
    feed = Feed()
    feed.pairs(range(start, start + 2000, 100), skew)
    assert "the clocks differ" in feed.said
    offset = float(feed.said.split(" add ")[1].split()[0])
    assert offset == pytest.approx(-skew / 1000, abs=0.11)
    feed.pipeline.reconfigure({"depth.offset": -skew / 1000})
    feed.pairs(range(start + 2000, start + 3000, 100), skew)
    assert feed.got[-1] == (start + 2900, start + 2900)


def test_zero_stamps_are_named():
    feed = Feed()
    for time in range(100, 1000, 100):
        feed.pairs([time], skew=-time)
    assert "depth has zero stamps" in feed.said
    assert not feed.got


def test_data_is_held_for_late_tf():
    feed = Feed(fixed_frame="odom")
    for time in range(1000, 2000, 50):
        feed.pairs([time])
        feed.tf(time - 110)
    assert [result.detections[0].box.x for result in feed.results] == pytest.approx(
        list(range(1000, 1850, 50))
    )
    assert feed.pipeline.summary()["dropped"] == 0


def test_missing_tf_names_both_frames():
    feed = Feed(fixed_frame="odom")
    feed.pairs(range(1000, 2000, 100))
    assert "no transform from 'camera' to 'odom'" in feed.said


@pytest.mark.parametrize("first", ["image", "depth"])
def test_every_pass_of_a_loop_gives_every_frame(first):
    feed, times = Feed(fixed_frame="odom"), range(1000, 4000, 100)
    for _ in range(3):
        for time in times:
            for name in sorted(("image", "depth"), key=lambda name: name != first):
                feed.send(name, time)
            feed.tf(time)
    assert feed.got == 3 * [(time, time) for time in times]
    assert feed.pipeline.rewinds == 2


def test_a_very_short_loop_recovers_too():
    feed = Feed()
    feed.pairs(3 * list(range(1000, 1400, 50)))
    assert feed.got.count((1350, 1350)) == 3


def test_one_late_message_is_no_rewind():
    feed = Feed()
    feed.pairs([1000, 1100, 1050, 1200])
    assert [image for image, _ in feed.got] == [1000, 1100, 1200]
    assert feed.pipeline.rewinds == 0


def test_live_work_skips_to_the_newest_but_never_the_first_of_a_pass():
    feed = Feed()
    for burst in ((100, 200, 300), (900, 1000, 1100), (100, 200, 300)):
        for time in burst:
            feed.send("image", time, work=False)
            feed.send("depth", time, work=False)
        feed.work(newest_only=True)
    assert [image for image, _ in feed.got] == [100, 300, 1100, 100, 300]
    assert feed.pipeline.summary()["dropped"] == 4


def test_an_optional_partner_is_awaited_only_while_it_is_alive():
    class Optional(Probe):
        INPUTS = (*Probe.INPUTS[::2], Input("depth", "depth", Reading, Role.MATCHED, False))

        def process(self, inputs):
            return None

    feed = Feed(Optional)
    feed.send("image", 1000)
    feed.send("depth", 1000)
    feed.pairs([1100])
    for time in range(1200, 2200, 100):
        feed.send("image", time)
    assert feed.got == [(1000, None), (1100, 1100), *((t, None) for t in range(1200, 2200, 100))]


@pytest.mark.parametrize("period", [10, 400])
def test_loss_is_judged_by_the_inputs_own_rate(period):
    feed = Feed()
    feed.pairs(range(period, 100 * period, period))
    assert feed.said == ""
    kept = np.random.default_rng(0).random(300) > 0.3
    feed.pairs((100 + np.flatnonzero(kept)) * period)
    assert "image has gaps" in feed.said
    assert feed.pipeline.matcher.timelines["image"].loss == pytest.approx(0.3, abs=0.07)


def test_cpu_percentile():
    times = CpuTimes()
    for milliseconds in range(1, 101):
        times.add(milliseconds / 1000)
    assert (times.mean_ms, times.p95_ms) == pytest.approx((50.5, 95), rel=0.01)


def test_stamps_that_come_in_bursts_are_no_loss():
    timeline = Timeline()
    for stamp in np.cumsum(np.random.default_rng(0).exponential(2e8, 100)):
        timeline.add(Reading(int(stamp), ""))
    assert timeline.loss == 0
