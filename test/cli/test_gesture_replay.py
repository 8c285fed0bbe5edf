import re
import sys

import cv2
from support.hands import film, performer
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


def test_bench_scores_clips_and_footage(cli, tmp_path):
    for folder, name in (("data/clips", "swipe_left"), ("more", "swipe_up"), ("more", "wave")):
        (tmp_path / folder / name).mkdir(parents=True)
        path = str(tmp_path / folder / name / "clip.avi")
        video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 20, (320, 240))
        for image in film(performer(name), rate=20):
            video.write(cv2.flip(image.pixels, 1))
        video.release()
    options = "--clips", "more", "--hand-model", "built_in", "--footage", "more/swipe_up/clip.avi"
    status, out, _ = cli(
        "bench", "gesture", "data", "--parts", "clips,degraded,cross,false", *options
    )
    assert status == 0
    assert len(re.findall(r"/more +built-in\D*(?:40%\D*)?1 of 1 \S+ +1 of 1", out)) == 6
    assert 0.1 < float(re.search(r"data/clips +built-in.* (\S+) +100%", out)[1]) <= 0.3
    assert re.search(r"All 1 +\d+ +1 +0", out)
    error = cli("bench", "gesture", "data", "--parts", "clips", "--mediapipe", sys.executable)[2]
    assert "cannot run MediaPipe 0.10.21: ModuleNotFoundError" in error
