import contextlib

import numpy as np
import pytest

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND

FRAMES = [f"frame{number}" for number in range(8)]
STAMPS = [1_700_000_000 * SECOND + tenth * SECOND // 10 for tenth in range(6)]


@pytest.fixture
def edges(random, any_pose):
    """A tree under the first frame, half of it moving, in any order of arrival."""
    found = []
    for index, child in enumerate(FRAMES[1:], start=1):
        parent, static = FRAMES[random.integers(index)], index % 2 == 0
        found += [Edge(parent, child, any_pose(), at, static) for at in ([0] if static else STAMPS)]
    return [found[index] for index in random.permutation(len(found))]


def tree_of(edges):
    tree = TransformTree()
    for edge in edges:
        tree.add(edge)
    return tree


def root_from(frame, edges, stamp):
    above = sorted((edge for edge in edges if edge.child == frame), key=lambda edge: edge.stamp)
    if not above:
        return np.eye(4)
    pose = above[0].parent_from_child
    if not above[0].static:
        index, rest = divmod(stamp - STAMPS[0], SECOND // 10)
        before, after = (edge.parent_from_child for edge in above[index : index + 2])
        pose = before.towards(after, 10 * rest / SECOND)
    return root_from(above[0].parent, edges, stamp) @ pose.matrix


def test_a_lookup_is_the_product_along_the_way(edges, random):
    tree = tree_of(edges)
    for _ in range(40):
        target, source = random.choice(FRAMES, 2).tolist()
        stamp = int(random.integers(STAMPS[0], STAMPS[-1]))
        expected = np.linalg.inv(root_from(target, edges, stamp)) @ root_from(source, edges, stamp)
        assert np.allclose(tree.lookup(target, source, stamp).matrix, expected)


def test_it_answers_within_its_span_and_never_beyond(edges, random):
    tree = tree_of(edge for edge in edges if edge.stamp in (0, STAMPS[2]) or random.random() < 0.6)
    for target in FRAMES:
        for source in FRAMES:
            first, last = tree.span(target, source) or (0, 2 * STAMPS[0])
            tree.lookup(target, source, first)
            tree.lookup(target, source, last)
            for stamp in (first - 1, last + 1) if first else ():
                with pytest.raises(TransformError, match="the data's stamp"):
                    tree.lookup(target, source, stamp)


def test_a_rewind_leaves_just_the_static_edges(edges):
    tree = tree_of(edges)
    tree.rewind(STAMPS[0] - 5 * SECOND)
    static = tree_of(edge for edge in edges if edge.static)
    assert list(map(tree.ancestry, FRAMES)) == list(map(static.ancestry, FRAMES))


def test_any_traffic_gives_answers_that_agree_or_a_transform_error(random, any_pose):
    """Loops, changes of parent and jumps in time among it."""
    tree, answered = TransformTree(), 0
    for _ in range(300):
        parent, child, target, source = random.permutation(FRAMES)[:4].tolist()
        if random.random() < 0.95:
            parent, child = sorted((parent, child))
        stamp = int(random.choice([0, 1, 3, 30])) * SECOND // 2
        tree.add(Edge(parent, child, any_pose(), stamp, static=random.random() < 0.7))
        if random.random() < 0.02:
            tree = TransformTree()
        with contextlib.suppress(TransformError):
            there = tree.lookup(target, source, stamp)
            assert np.allclose((there @ tree.lookup(source, target, stamp)).matrix, np.eye(4))
            answered += 1
    assert 10 < answered < 290
