import numpy as np
import pytest
from support.people import write_sequence
from support.scenes import read_rows, row_boxes, true_box

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.messages.boxes import read_boxes

COUNT = 20


@pytest.mark.parametrize("pictures", [True, False])
def test_lock_step_equals_replay(graph, cli, tmp_path, pictures):
    tracks = graph.boxes("tracks")
    graph.start_node("multi_tracker")
    folder = write_sequence(tmp_path / "walk", COUNT, pictures)
    assert cli("replay", folder, "--nodes", "multi_tracker", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/tracks.csv")

    graph.status("multi_tracker")
    rules = f"source:={folder}", "lock_step:=true", "rate:=0", "wait_for:=[multi_tracker]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(tracks) == COUNT)
    live = [(boxes.stamp, one) for boxes in map(read_boxes, tracks) for one in boxes.detections]
    assert [(seconds_text(stamp), one.id, one.label) for stamp, one in live] == [
        (row["stamp"], "1", "person") for row in rows
    ]
    assert np.array([one.box for _, one in live]) == pytest.approx(row_boxes(rows), abs=0.00051)
    assert live[-1][1].box == pytest.approx(true_box(COUNT - 1), abs=4)
