import pytest
from support.people import write_sequence
from support.scenes import PERIOD, true_box

from tracking_nodes.core.errors import FileError
from tracking_nodes.sources.open_source import open_source


def test_each_frames_boxes_precede_its_picture_and_the_truth_is_no_topic(tmp_path):
    source = open_source(write_sequence(tmp_path, 3))
    assert set(source.topics) == {"/tf_static", "/detections", "/image"}
    readings = list(source)[1:]
    assert [(topic, one.stamp) for topic, one in readings] == [
        (topic, n * PERIOD) for n in range(3) for topic in ("/detections", "/image")
    ]
    (found,) = readings[4][1].detections
    assert (found.label, found.score, found.id) == ("person", 0.9, "")
    assert found.box == pytest.approx(true_box(2), abs=0.01)


def test_boxes_alone_are_a_source_with_an_array_for_every_frame(tmp_path):
    (tmp_path / "det").mkdir()
    (tmp_path / "det/det.txt").write_text("3,-1,1,2,3,4,0.5\n")
    source = open_source(tmp_path)
    assert [len(one.detections) for _, one in source.readings(["/detections"])] == [0, 0, 1]
    assert "/image" not in source.topics and "30 Hz" in source.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("det/det.txt", "1,-1,2,3", "line 1: found 4 values"),
        ("det/det.txt", "0,-1,1,2,3,4,1", "0 is not a frame"),
        ("det/det.txt", "1e12,-1,1,2,3,4,1", "1e12 is not a frame"),
        ("det/det.txt", "1,-1,nan,2,3,4,1", "not a finite number"),
        ("det/det.txt", "1,-1,,2,3,4,1,-1,-1,-1", "'' is not a finite number"),
        ("det/det.txt", "", "no pictures in img1 and no boxes"),
        ("seqinfo.ini", "frameRate=7", "must have a .Sequence."),
        ("seqinfo.ini", "[Sequence]\nframeRate=0", "frameRate from"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, text, cause):
    (write_sequence(tmp_path, 3, pictures=False) / name).write_text(text)
    with pytest.raises(FileError, match=cause):
        open_source(tmp_path)
