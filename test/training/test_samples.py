import numpy as np
import pytest

from tracking_nodes.core.detection.heads import HEADS, decode
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.training.cells import assign
from tracking_nodes.training.samples import Shown, Studio, TrainingSample
from tracking_nodes.training.subjects import gather_subjects


@pytest.fixture(scope="module")
def subjects():
    return gather_subjects(["sim:sign", "sim:pad", "chessboard:10x7"], [(0.4,)], [])


@pytest.mark.parametrize("side", [20, 70, 200])
def test_a_box_is_the_bounds_of_what_is_drawn(subjects, side):
    random, white = np.random.default_rng(side), np.c_[np.zeros((3, 3)), np.ones(3)]
    for view in [subject.views[0] for subject in subjects] * 4:
        canvas, placement = np.zeros((260, 260, 3), np.uint8), view.place(random, side)
        view.draw(canvas, placement.moved(30, 20), white)
        y, x = np.nonzero(canvas[..., 0] > 60)
        w, h = placement.box[2:]
        assert max(w, h) == pytest.approx(side)
        edges = x.min(), y.min(), x.max() + 1, y.max() + 1
        assert edges == pytest.approx((30, 20, 30 + w, 20 + h), abs=1.6 + side / 200)


def test_a_fine_pattern_is_not_taught_at_a_size_that_hides_it(subjects):
    random = np.random.default_rng(0)
    legible = [sum(s.views[0].place(random, 20).legible for _ in range(20)) for s in subjects]
    assert min(legible[:2]) > 15
    assert legible[2] == 0


def test_samples_follow_their_seed(subjects):
    def draw(seed):
        studio = Studio(subjects, [np.zeros((40, 60, 3), np.uint8)], seed)
        return [studio.sample((96, 64), (14, 50), 2) for _ in range(30)]

    first, again, other = (np.array([one.pixels for one in draw(seed)]) for seed in (1, 1, 2))
    assert first.shape == (30, 64, 96, 3)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("box", "heads"),
    [
        (Box(33.3, 50, 18, 6), {0}),
        (Box(100, 61, 30, 40), {0, 1}),
        (Box(-30, 20, 80, 60), {1}),
        (Box(10, 5, 200, 130), {2}),
        (Box(-60, 20, 80, 60), set()),
    ],
)
def test_what_the_cells_are_taught_decodes_to_the_box(box, heads):
    sample = TrainingSample(np.zeros((240, 320, 3)), [Shown(1, box, 0)])
    taught = [assign([sample], head, 2) for head in HEADS]
    found = decode([np.hstack([10 * one.labels - 5, one.boxes]) for one in taught], 0.5)
    expected = [(pytest.approx(box, abs=1e-3), 1, heads)] if heads else []
    assert [(one.box, one.label, set(one.heads)) for one in found] == expected
