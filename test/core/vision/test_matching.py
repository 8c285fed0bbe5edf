import numpy as np

from tracking_nodes.core.vision.matching import match, match_near

WORDS = np.random.RandomState(0).randint(0, 256, (50, 32)).astype(np.uint8)


def spoilt(descriptors, bits):
    return descriptors ^ np.packbits(np.arange(256) < bits)


def pairs(indices):
    return np.column_stack(indices).tolist()


def test_like_descriptors_pair_up_and_unlike_ones_do_not():
    assert pairs(match(WORDS[:30], spoilt(WORDS[:19:-1], 40))) == [
        [index, 49 - index] for index in range(20, 30)
    ]


def test_only_the_nearer_of_two_claims_stands():
    a, pixels = np.stack([spoilt(WORDS[0], bits) for bits in (20, 10, 30)]), np.zeros((3, 2))
    assert pairs(match(a, WORDS)) == [[1, 0]]
    assert pairs(match_near(a, pixels, WORDS[:3], pixels, 5)) == [[1, 0]]


def test_a_twin_spoils_a_match_unless_it_is_the_same_corner():
    a, b = WORDS[:1], np.stack([spoilt(WORDS[0], 21), spoilt(WORDS[0], 20)])
    apart, together = np.array([[0.0, 0], [20, 0]]), np.array([[0.0, 0], [2, 0]])
    assert pairs(match(a, b)) == pairs(match(a, b, apart)) == []
    assert pairs(match_near(a, apart[:1], b, apart, 30)) == []
    assert pairs(match(a, b, together)) == [[0, 1]]
    assert pairs(match_near(a, apart[:1], b, together, 30)) == [[0, 1]]


def test_guided_matching_keeps_to_the_radius_and_skips_nan():
    pixels = np.array([[90.0, 10], [50, 10], [10, 10], [30, 60]])
    expected = pixels + np.array([[3, 3], [0, 6], [np.nan, np.nan], [-5, 0]])
    assert pairs(match_near(WORDS[:4], expected, WORDS[:4], pixels, 5)) == [[0, 0], [3, 3]]


def test_an_empty_side_matches_nothing():
    for a, b in [(WORDS[:0], WORDS), (WORDS, WORDS[:0])]:
        assert pairs(match(a, b)) == []
        assert pairs(match_near(a, np.zeros((len(a), 2)), b, np.zeros((len(b), 2)), 5)) == []
