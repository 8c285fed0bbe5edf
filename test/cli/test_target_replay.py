import re

from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight


def test_the_trackers_boxes_serve_as_well_as_the_detectors(cli):
    assert cli("simulate", "sign", "--seconds", 0.8, "--out", "flight")[0] == 0
    box = [round(value) for value in TargetFlight(FlightTrial("sign", 1)).target.boxes()[0]]
    rules = "-p", f"tracker.initial_box:={box}", "-r", "detections:=tracker/target"
    replay = "replay", "flight", "--nodes", "tracker,target_locator", *rules
    status, _, error = cli(*replay)
    assert status == 1 and "size must be" in error

    status, out, _ = cli(*replay, "-p", "target_locator.size:=0.4")
    assert status == 0 and "12 of 12" in out
    assert float(re.search(r"3D RMSE \(cm\) +(\S+)", out)[1]) < 2

    _, out, _ = cli(*replay, "-p", "target_locator.size:=0.4", "--duration", 0.35, "--out", "part")
    assert "6 of 6" in out
