import pytest
from support.data import ROOT
from support.launch_reader import declared_arguments, read_launch

from tracking_nodes.registry import CAPABILITIES

FILES = [
    path for path in sorted((ROOT / "launch").iterdir()) if "composed" in declared_arguments(path)
]
GIVEN = {"bag": "x", "rviz": "false", "namespace": "r1", "image": "/cam/raw", "vo_odom": "wheels"}
GIVEN |= {"map_file": "my map.npz", "initial_box": "1, 2.5, 30, 40", "localise": "true"}


def settings(node, name):
    """The remaps and the parameters that reach the node of this name."""
    remaps = {
        old.removeprefix(f"{name}:"): new
        for old, new in node.remaps.items()
        if old.startswith(("/", f"{name}:")) or node.name
    }
    file, *rest = node.parameters
    values = {
        key.removeprefix(f"{name}."): value
        for one in rest
        for key, value in one.items()
        if key.startswith(("use_sim_time", f"{name}.")) or node.name
    }
    return node.namespace, remaps, file, values


@pytest.mark.parametrize("switches", [{}, dict.fromkeys(CAPABILITIES, "true")], ids=["few", "all"])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_one_process_has_the_nodes_topics_and_parameters_of_the_separate_ones(path, switches):
    separate = read_launch(path, ROOT, **GIVEN, **switches)
    *others, together = read_launch(path, ROOT, **GIVEN, **switches, composed="true")
    assert others == [node for node in separate if node.name == "player"]
    assert (together.executable, together.name) == ("composed", "")
    nodes = separate[len(others) :]
    assert together.arguments == ["".join(f",{node.name}" for node in nodes)]
    for node in nodes:
        assert settings(together, node.name) == settings(node, node.name)


def test_every_file_of_several_nodes_can_be_composed():
    for path in set((ROOT / "launch").iterdir()) - set(FILES):
        assert len(read_launch(path, ROOT, **GIVEN)) == 1
