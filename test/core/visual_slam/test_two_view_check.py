import numpy as np
from support.pictures import clutter, moved, noisy

from tracking_nodes.core.visual_slam.features import Extractor, Features
from tracking_nodes.core.visual_slam.places import Places
from tracking_nodes.core.visual_slam.two_view_check import check, recognise


def seen(picture):
    return Extractor(picture).detect()


def test_a_revisit_is_recognised_where_allowed_and_a_new_place_is_not():
    stored, places = [seen(clutter(seed)) for seed in range(8)], Places()
    for features in stored:
        places.add(features.descriptors)
    view, carry = moved(clutter(5), 25, 1.25)
    query = seen(noisy(view, 3))
    ((place, ia, ib),) = recognise(query, places, stored)
    errors = np.linalg.norm(carry(stored[5].pixels[ib]) - query.pixels[ia], axis=1)
    assert place == 5
    assert (errors < 5).mean() > 0.95
    assert recognise(query, places, stored, np.arange(8) != 5) == []
    assert recognise(seen(clutter(20)), places, stored) == []
    assert recognise(seen(clutter(5) * 0), places, stored) == []
    assert recognise(query, Places(), []) == []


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
