import re

from support.scenes import read_rows, write_video

from tracking_nodes.sources.recording import record
from tracking_nodes.sources.simulator.wall.scripts import gesture_trial
from tracking_nodes.sources.simulator.wall.wall import Wall


def test_a_gesture_that_ends_with_the_recording_is_written(cli, tmp_path):
    stage = gesture_trial("swipe_right", 0)
    stage.seconds = stage.people[0].contacts[0].end - 0.05
    record(Wall(stage), ["/scan"], tmp_path / "bag")
    assert cli("replay", "bag", "--nodes", "gesture", "--out", "out")[0] == 0
    assert [row["gesture"] for row in read_rows(tmp_path / "out/gestures.csv")] == ["swipe_right"]
    assert "The path that led to each gesture" in (tmp_path / "out/report.html").read_text()


def test_a_source_without_the_chosen_sensor_is_refused(cli, tmp_path):
    video = write_video(tmp_path / "clip.avi", 3)
    status, _, error = cli("replay", video, "--nodes", "gesture", "-p", "gesture.sensors:=scanner")
    assert status == 1
    assert "has no Scan topic for scan;" in error


def test_bench_measures_taps_and_names_what_it_lacks(cli, tmp_path):
    status, out, _ = cli("bench", "gesture", tmp_path, "--parts", "touch", "--trials", "2")
    assert status == 0
    assert float(re.search(r"1 +click +8 for 8 +(\S+)", out)[1]) < 10
    assert "12 s of an empty wall: 0 touches" in out
    assert "holds neither clips" in cli("bench", "gesture", tmp_path)[2]
    assert "did you mean wall?" in cli("bench", "gesture", tmp_path, "--parts", "wal")[2]
