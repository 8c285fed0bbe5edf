import signal

import pytest
from rcl_interfaces.srv import GetParameters

from tracking_nodes.ros.distro import latched

ARGUMENTS = {"tracker": (), "tf_tree": (), "player": ("-p", "source:=sim:room")}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("node", ARGUMENTS)
def test_has_the_common_services_and_exits_cleanly(graph, node, number):
    process = graph.start_node(node, *ARGUMENTS[node])
    assert graph.call(f"{node}/pause").success
    graph.status(node, "paused")
    assert graph.call(f"{node}/resume").success
    assert graph.call(f"{node}/reset").success
    graph.status(node, lambda status: "paused" not in status.message)
    process.send_signal(number)
    process.send_signal(number)
    assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("node", "rule", "cause"),
    [
        ("tracker", "lost_bellow:=0.1", "unknown parameter lost_bellow; did you mean lost_below"),
        ("tracker", "lost_below:=2", "lost_below must be from 0 to 1"),
        (
            "tracker",
            "initial_box:=[1,2.5,30,40]",
            "write all numbers of a list with a decimal point",
        ),
        ("tf_tree", "mounts_file:=nowhere.yaml", "cannot read nowhere.yaml"),
        ("player", "source:=nowhere.mcap", "nowhere.mcap does not exist"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(graph, node, rule, cause):
    process = graph.start_node(node, "-p", rule)
    assert process.wait(90) == 1
    assert cause in graph.log(process).splitlines()[-1]


def test_a_section_that_a_namespace_would_hide_is_refused(graph, tmp_path):
    (tmp_path / "p.yaml").write_text("tf_tree:\n  ros__parameters:\n    stale_after: 9\n")
    process = graph.start_node("tf_tree", "--params-file", f"{tmp_path}/p.yaml", "-r", "__ns:=/a")
    assert process.wait(90) == 1
    assert "call it /**/tf_tree" in graph.log(process)


def test_a_file_shared_with_other_nodes_and_saved_on_windows(graph, tmp_path):
    text = "\ufeff/**:\n  ros__parameters:\n    robot_name: a\n    ids: []\n    stale_after: 9\n"
    (tmp_path / "p.yaml").write_bytes(text.replace("\n", "\r\n").encode())
    process = graph.start_node("tf_tree", "--params-file", f"{tmp_path}/p.yaml")
    (value,) = graph.call("tf_tree/get_parameters", GetParameters, names=["stale_after"]).values
    assert value.double_value == 9.0
    assert "ignoring robot_name" in graph.log(process)


def test_a_subscriber_whose_qos_does_not_fit_is_logged(graph):
    process = graph.start_node("tf_tree")
    graph.status("tf_tree")
    graph.listen("diagnostics", "diagnostic_msgs/msg/DiagnosticArray", latched(1))
    graph.until(lambda: "incompatible QoS" in graph.log(process))
    assert "DURABILITY" in graph.log(process)
