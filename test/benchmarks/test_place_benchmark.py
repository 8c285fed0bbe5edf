import cv2
import pytest
from support.data import real
from support.pictures import clutter, moved

from tracking_nodes.benchmarks.slam.place_recognition import run_places
from tracking_nodes.core.errors import FileError


def test_real_corridors_give_no_false_loop_and_most_true_ones():
    score = run_places(real("visual/loop_places"))
    assert score.false_loops == []
    assert score.recall >= 0.9


def test_loops_are_scored_against_the_truth(tmp_path):
    (tmp_path / "images").mkdir()
    for number, seed in enumerate([0, 1, 2, 2, 3, 4, 5, 6, 0, 1, 7], 1):
        cv2.imwrite(str(tmp_path / "images" / f"{number}.png"), moved(clutter(seed), number)[0])
    (tmp_path / "loops.txt").write_bytes(b"\xef\xbb\xbf9 1\r\n# later earlier\r\n11,3\r\n")
    score = run_places(tmp_path)
    assert (score.images, score.recall) == (11, 0.5)
    assert (score.true_loops, score.false_loops) == ([(9, 1)], [(10, 2)])

    (tmp_path / "loops.txt").write_text("12 1\n")
    with pytest.raises(FileError, match="has 11 pictures"):
        run_places(tmp_path)


@pytest.mark.parametrize("text", [None, "1 2 3\n", "one two\n"])
def test_missing_or_malformed_truth_is_named(tmp_path, text):
    if text:
        (tmp_path / "loops.txt").write_text(text)
    with pytest.raises(FileError, match=r"loops\.txt"):
        run_places(tmp_path)
