import pytest
from support.scenes import read_rows, row_boxes, true_box, write_video


def test_another_node_of_the_replay_supplies_the_detections(cli, tmp_path):
    video = write_video(tmp_path / "clip.avi", 30)
    nodes = "--nodes", "motion_detector,multi_tracker", "-r", "detections:=motion/detections"
    assert cli("replay", video, *nodes, "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/tracks.csv")
    assert len({row["stamp"] for row in rows}) == 30 and rows[-1]["label"] == "motion"
    assert row_boxes(rows[-1:])[0] == pytest.approx(true_box(29), abs=12)


def test_the_detector_feeds_it_without_a_remap(cli, tmp_path):
    assert (
        cli(
            "replay",
            "sim:sign",
            "--nodes",
            "detector,multi_tracker",
            "--start",
            "4",
            "--out",
            "out",
        )[0]
        == 0
    )
    rows = read_rows(tmp_path / "out/tracks.csv")
    assert {(row["id"], row["label"]) for row in rows} == {("1", "sign")}


def test_images_alone_are_refused(cli, tmp_path):
    status, _, error = cli("replay", write_video(tmp_path / "a.avi", 3), "--nodes", "multi_tracker")
    assert status and "add detector to --nodes" in error
