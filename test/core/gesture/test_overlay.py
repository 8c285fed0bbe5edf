from tracking_nodes.core.gesture.hand import Gestured, GestureEvent, Hand
from tracking_nodes.core.gesture.labels import TOUCHING
from tracking_nodes.core.gesture.overlay import Trails


def test_a_hand_is_labelled_with_its_latest_gesture_only():
    hand = Hand("1", TOUCHING, 1.0, (0, 0), position=(1, 0, 0))
    trails = Trails()
    for stamp, name in enumerate(("swipe_left", "swipe_right")):
        trails.add(Gestured(stamp, "laser", (hand,), (GestureEvent(hand, name, 1.0),)))
    assert [one.text for one in trails.markers().markers if one.shape == "text"] == ["swipe_right"]
