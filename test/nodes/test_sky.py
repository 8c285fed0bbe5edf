import numpy as np
import pytest
from astropy.io import fits
from support.scenes import read_rows

from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.messages.boxes import read_boxes
from tracking_nodes.messages.convert import IMAGE
from tracking_nodes.messages.images import read_image
from tracking_nodes.sources.simulator.sky.star_field import StarField

COUNT = 10


def test_lock_step_equals_replay(graph, cli, tmp_path):
    found, pictures = graph.boxes("sky/detections"), graph.listen("sky/image", IMAGE)
    graph.start_node("sky")
    field, path = StarField("gaze", 2, 256, 125, 4, frames=COUNT), tmp_path / "night.fits"
    cube = np.array([field.image(index) for index in range(COUNT)], np.float32)
    cube[:, 5, 5] = np.nan
    fits.writeto(path, cube)
    assert cli("replay", path, "--nodes", "sky", "--out", "out")[0] == 0
    rows = read_rows(tmp_path / "out/sky.csv")
    assert {row["id"] for row in rows} == {"1", "2", "3", "4"}

    graph.status("sky")
    rules = f"source:={path}", "lock_step:=true", "rate:=0", "wait_for:=[sky]"
    player = graph.start_node("player", *(word for rule in rules for word in ("-p", rule)))
    graph.until(lambda: player.poll() == 0 and len(found) == COUNT and pictures)
    live = [(boxes.stamp, one) for boxes in map(read_boxes, found) for one in boxes.detections]
    assert [(seconds_text(stamp), one.id, one.label) for stamp, one in live] == [
        (row["stamp"], row["id"], row["label"]) for row in rows
    ]
    places = np.array([(row["x"], row["y"]) for row in rows], float)
    assert np.array([one.box.centre for _, one in live]) == pytest.approx(places + 0.5, abs=0.001)
    assert read_image(pictures[-1]).pixels.shape == (256, 256, 3)
