import http.client
import json
import sys
from collections import defaultdict
from contextlib import closing

import numpy as np
import pytest
from support.scenes import FIRST_BOX, START, camera_bag

import tracking_nodes as tn
from tracking_nodes import registry
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream import readings
from tracking_nodes.replay.run_file import RunFile
from tracking_nodes.storage.bag_writer import BagWriter

rr = pytest.importorskip("rerun")

from tracking_nodes.replay.view.displays import DISPLAYS  # noqa: E402
from tracking_nodes.replay.view.recording import Recording  # noqa: E402


def contents(path):
    """By entity and component, each row's seconds and value."""
    found = defaultdict(list)
    for chunk in rr.chunk.RrdReader(path).stream():
        table = chunk.to_record_batch()
        names = table.schema.names
        times = table["time"].cast("int64").to_pylist() if "time" in names else [0] * len(table)
        for name in names:
            for time, value in zip(times, table[name].to_pylist(), strict=True):
                if ":" in name and value is not None:
                    found[str(chunk.entity_path), name].append((time / SECOND, value))
    return {key: sorted(rows, key=lambda row: row[0]) for key, rows in found.items()}


def viewed(folder, **options):
    Recording(folder).save(folder / "a.rrd", **options)
    return contents(folder / "a.rrd")


def unknown_nodes_results(folder, steps):
    """`steps` gives the seconds, and the readings by topic."""
    with closing(BagWriter(folder / "bag")) as bag:
        for seconds, by_topic in steps:
            for topic, reading in by_topic.items():
                bag.write(f"/{topic}", reading, START + round(seconds * SECOND))
    RunFile(outputs={"new_node": list(by_topic)}).write(folder)
    return folder


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    box = {"tracker.initial_box": FIRST_BOX}
    return tn.replay(camera_bag(folder / "lap", 5), ["tracker"], box, folder / "out")


def test_a_replay_shows_its_images_boxes_scores_and_diagnostics(cli, tracked, tmp_path):
    assert cli("view", tracked.folder, "--save=a.rrd")[0] == 0
    shown = contents(tmp_path / "a.rrd")
    assert [time for time, _ in shown["/tracker/image", "EncodedImage:blob"]] == pytest.approx(
        np.arange(5) / 20
    )
    table = tracked.table("target")
    centres = [value[0][0] for _, value in shown["/tracker/target", "Boxes2D:centers"]]
    assert centres == pytest.approx(table["x"] + table["w"] / 2, abs=0.02)
    scores = [value[0] for _, value in shown["/series/scores/tracker/target", "Scalars:scalars"]]
    assert scores == pytest.approx(table["score"], abs=0.01)
    assert "tracking" in shown["/log/tracker", "TextLog:text"][0][1][0]
    assert "add --overwrite" in cli("view", tracked.folder, "--save=a.rrd")[2]

    layout = json.loads((tracked.folder / "foxglove.json").read_text())
    images = [one["imageMode"] for one in layout["configById"].values() if "imageMode" in one]
    assert images == [{"imageTopic": "/tracker/image/compressed"}]
    assert all(f'"{panel}"' in json.dumps(layout["layout"]) for panel in layout["configById"])


def test_every_declared_output_has_a_display():
    kinds = {
        one.kind for name in registry.CAPABILITIES for one in registry.capability(name).OUTPUTS
    }
    assert kinds - set(DISPLAYS) == {readings.Payload, readings.Transforms}


def test_a_new_nodes_outputs_appear_by_their_types(tmp_path):
    pose, head = Pose((1.0, 2.0, 0.0)), (START, "map")
    points = np.array([(1, 2, 3), (np.nan, 0, 0)], [(axis, "f4") for axis in "xyz"])
    line = readings.Marker("a", "lines", np.eye(3)[:2], (1, 0, 0), 0.1)
    label = readings.Marker("b", "text", np.ones((1, 3)), (1, 0, 0), 0.1, text="two\nlines")
    step = {
        "tf": readings.Transforms(START, "", (Edge("map", "a robot/[1]", pose, START, False),)),
        "cloud": readings.Cloud(*head, points),
        "grid": readings.Grid(*head, np.array([[0, 1], [100, -1]], np.int8), 0.5, pose),
        "path": readings.Path(*head, np.array([START] * 2), np.array([np.eye(4), pose.matrix])),
        "pose": readings.PoseStamped(*head, pose),
        "objects": readings.Boxes3D(*head, (readings.Box3D(pose, (2, 4, 6), 0.5, "car", "7"),)),
        "none": readings.Boxes3D(*head, ()),
        "markers": readings.Markers(*head, (line, label)),
        "depth": readings.Depth(*head, np.ones((2, 2), np.float32)),
        "command": readings.Twist(0, "", 0.5, 0.25),
        "state": readings.Text(0, "", "waiting"),
    }
    shown = {
        key: rows[-1][1]
        for key, rows in viewed(unknown_nodes_results(tmp_path, [(0, step)])).items()
    }
    assert shown["/cloud", "Points3D:positions"] == [[1, 2, 3]]
    assert shown["/cloud", "CoordinateFrame:frame"] == ["map"]
    assert shown["/grid", "GridMap:data"] == [[100, 255, 0, 1]]
    assert shown["/path", "LineStrips3D:strips"] == [[[0, 0, 0], [1, 2, 0]]]
    assert shown["/pose/trail", "LineStrips3D:strips"][0][-1] == [1, 2, 0]
    assert shown["/objects", "Boxes3D:half_sizes"] == [[1, 2, 3]]
    assert shown["/none", "Boxes3D:half_sizes"] == []
    assert shown["/markers", "LineStrips3D:strips"] == [[[1, 0, 0], [0, 1, 0]]]
    assert shown["/markers/text", "Points3D:labels"] == [r"two\nlines"]
    assert bytes(shown["/depth", "EncodedDepthImage:blob"][0][:4]) == b"\x89PNG"
    assert shown["/series/command/turn_rate", "Scalars:scalars"] == [0.25]
    assert shown["/state", "StateChange:state"] == ["waiting"]
    frames = [value for (_, name), value in shown.items() if name == "Transform3D:child_frame"]
    assert frames == [["a robot/[1]"]]


def test_a_long_recording_is_thinned_but_keeps_its_scores_and_its_end(tmp_path):
    step = {
        "boxes": readings.Boxes(START, "camera", (readings.Detection(Box(1, 1, 2, 2)),)),
        "image": readings.Image(START, "camera", np.zeros((8, 8), np.uint8)),
    }
    folder = unknown_nodes_results(tmp_path, [(seconds, step) for seconds in range(101)])
    times = {key: {time for time, _ in rows} for key, rows in viewed(folder, budget=4000).items()}
    images = times["/image", "EncodedImage:blob"]
    assert 5 < len(images) < 30 and {0, 100} < images
    assert times["/boxes", "Boxes2D:centers"] == images
    assert len(times["/series/scores/boxes", "Scalars:scalars"]) == 101
    assert len(viewed(folder, budget=None)["/image", "EncodedImage:blob"]) == 101


def test_the_page_keeps_to_loopback(tracked):
    def get(path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", viewer.port)) as connection:
            connection.request("GET", path, headers=headers)
            return (response := connection.getresponse()), response.read()

    with tn.view(tracked, port=0) as viewer:
        response, page = get("/")
        assert b'analytics: "off"' in page and b"://" not in page
        assert response.headers["Content-Security-Policy"].startswith("default-src 'self' ")
        response, program = get("/re_viewer_bg.wasm")
        assert program.startswith(b"\0asm")
        assert get("/re_viewer_bg.wasm", **{"If-None-Match": response.headers["ETag"]})[1] == b""
        sent = get("/recording.rrd")[1]
        assert sent.startswith(b"RRF") and b"Boxes2D" in sent
        assert get("/recording.rrd", Host="another.name")[0].status == 403
        assert get("/summary.json")[0].status == 404
        with pytest.raises(tn.Error, match="cannot use port"):
            tn.view(tracked, port=viewer.port)


def test_results_from_before_run_json_open(tmp_path):
    step = {"laser/pose": readings.PoseEstimate(START, "map", Pose(), np.eye(6))}
    (unknown_nodes_results(tmp_path, [(0, step)]) / "run.json").unlink()
    assert ("/laser/pose", "Arrows3D:origins") in viewed(tmp_path)


def test_a_mistake_is_one_line(cli, tracked, tmp_path, monkeypatch):
    assert "holds no bag/" in cli("view", tmp_path)[2]
    assert "past the end of the 0.2 s" in cli("view", tracked.folder, "--start=9")[2]
    for name in [name for name in sys.modules if ".view" in name and "tracking_nodes" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "rerun", None)
    assert "pip install '.[view]'" in cli("view", tracked.folder)[2]
