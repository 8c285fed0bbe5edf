"""Two robots in one graph, each from `replay.launch.xml` and in a namespace of its own."""

from support import suite

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.messages.transforms import TF_TYPE, read_transforms


def test_each_starts_quietly_and_gets_the_results_of_its_own_replay(graph, cli, tmp_path):
    """They share frame names and stamps, and one is 2 s ahead, so any leak would show."""
    recording = suite.recording()
    bag, starts = recording.bag(tmp_path / "bag"), {"one": 0, "two": 2}
    heard = {name: suite.listen(graph.node, f"/{name}") for name in starts}
    tf = {name: graph.listen(f"/{name}/tf", TF_TYPE, 1000) for name in starts}
    processes, players = {}, {}
    for name, start in starts.items():
        settings = {"bag": bag, "lock_step": "true", "rate": 0, "start": start}
        commands = suite.commands(
            "replay.launch.xml",
            tmp_path,
            namespace=name,
            initial_box=recording.box(start),
            **settings,
        )
        players[name] = commands.pop("player")
        processes[name] = [graph.start(f"{name}-{node}", one) for node, one in commands.items()]
    # A player may be much slower to start than the nodes, which name what they lack meanwhile.
    for name in starts:
        status = graph.status(f"{name}/fusion", f"nothing publishes /{name}/points")
        assert (status.level, status.message[:13]) == (0, "no /clock yet")
    players = {name: graph.start(f"{name}-player", one) for name, one in players.items()}
    openings = {}

    def played():
        for name, player in players.items():
            if name not in openings and len(heard[name]["vo/odom"]) > 20:
                openings[name] = "".join(map(graph.log, (player, *processes[name])))
        return all(player.poll() == 0 for player in players.values())

    graph.until(played, 180)
    graph.idle(1)
    for name, player in players.items():
        assert [line for line in openings[name].splitlines() if not line.startswith("[INFO]")] == []
        assert "no receipt" not in graph.log(player)

    shared = {name for name, _ in graph.node.get_topic_names_and_types() if name.count("/") == 1}
    assert shared <= {"/parameter_events", "/rosout"}
    for name, start in starts.items():
        out, box = tmp_path / name, recording.box(start)
        suite.assert_same(heard[name], suite.replayed(cli, bag, out, box, "--start", start))
        edges = [edge for message in tf[name] for edge in read_transforms(message).edges]
        first = heard[name]["vo/odom"][0].stamp + SECOND
        assert [edge.stamp for edge in edges if edge.child == "base_footprint"] == [
            one.stamp for one in heard[name]["vo/odom"] if one.stamp >= first
        ]

    assert graph.call("/one/tracker/pause").success
    graph.status("one/tracker", "paused")
    assert "paused" not in graph.status("two/tracker").message
