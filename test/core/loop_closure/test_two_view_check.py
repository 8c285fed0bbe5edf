import numpy as np
from support.pictures import clutter, moved, noisy

from tracking_nodes.core.loop_closure.bag_of_words import BagOfWords
from tracking_nodes.core.loop_closure.two_view_check import check, recognise
from tracking_nodes.core.vision.features import Extractor, Features


def seen(picture):
    return Extractor(picture).detect()


def test_a_loop_match_is_recognised_where_allowed_and_a_new_keyframe_is_not():
    stored, keyframes = [seen(clutter(seed)) for seed in range(8)], BagOfWords()
    for features in stored:
        keyframes.add(features.descriptors)
    view, carry = moved(clutter(5), 25, 1.25)
    query = seen(noisy(view, 3))
    ((keyframe, ia, ib),) = recognise(query, keyframes, stored)
    errors = np.linalg.norm(carry(stored[5].pixels[ib]) - query.pixels[ia], axis=1)
    assert keyframe == 5
    assert (errors < 5).mean() > 0.95
    assert recognise(query, keyframes, stored, np.arange(8) != 5) == []
    assert recognise(seen(clutter(20)), keyframes, stored) == []
    assert recognise(seen(clutter(5) * 0), keyframes, stored) == []
    assert recognise(query, BagOfWords(), []) == []


def test_a_camera_that_has_not_moved_passes():
    features = seen(clutter(0))
    ia, ib = check(features, features)
    assert len(ia) > 900
    assert np.array_equal(ia, ib)


def test_a_scene_with_depth_passes_whole_and_the_same_way_twice():
    a = seen(clutter(0))
    disparity = 15 * np.sin(a.pixels[:, 0] / 150) + 15 * np.cos(a.pixels[:, 1] / 120)
    b = a._replace(pixels=a.pixels + disparity[:, None] * (1, 0))
    assert len(check(a, b)[0]) > 900
    assert np.array_equal(check(a, b), check(a, b))


def test_the_same_corners_in_another_order_along_their_epipolar_lines_fail():
    a = seen(clutter(0))
    shuffled = np.column_stack(
        [np.random.RandomState(0).permutation(a.pixels[:, 0]), a.pixels[:, 1]]
    )
    assert check(a, Features(shuffled, a.levels, a.descriptors)) is None
