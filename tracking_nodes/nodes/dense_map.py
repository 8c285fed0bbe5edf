"""The `dense_map` node. Only a live node can see who else publishes its grid's topic."""

from tracking_nodes.core.dense_map.topics import GRID
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.ros.map_node import MapNode


class DenseMapNode(MapNode):
    def diagnostics(self) -> list[Diagnostic]:
        found, topic = super().diagnostics(), self.resolve_topic_name(GRID.topic)
        others = {one.node_name for one in self.get_publishers_info_by_topic(topic)}
        if rivals := sorted(others - {self.get_name()}):
            text = (
                f"{rivals[0]} publishes {topic} too, so Nav2 gets two maps in turn; "
                f"stop it, or remap this node's {GRID.topic} to {GRID.spare_topic}"
            )
            found.append(Diagnostic(Level.WARN, "map publisher", text))
        return found
