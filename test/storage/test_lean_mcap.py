from contextlib import closing

from tracking_nodes.storage import lean_mcap
from tracking_nodes.storage.bag_writer import BagWriter


def test_a_large_message_is_written_as_rosbags_would(tmp_path, monkeypatch):
    def written(folder):
        with closing(BagWriter(tmp_path / folder / "bag")) as bag:
            bag.write_serialized("/a", "std_msgs/msg/String", bytes(1 << 20), 5)
            bag.write_serialized("/a", "std_msgs/msg/String", bytes(range(256)) * 20_000, 7)
            bag.write_serialized("/a", "std_msgs/msg/String", b"small", 9)
        return (tmp_path / folder / "bag/bag.mcap").read_bytes()

    lean = written("lean")
    monkeypatch.setattr(lean_mcap, "_LARGE", 1 << 30)
    assert lean == written("plain")
