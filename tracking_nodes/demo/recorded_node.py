"""A live node with one more subscriber: the `Results` that replay would give it.

Usage: python -m tracking_nodes.demo.recorded_node FOLDER SCRATCH NODE --ros-args ...
"""

import pickle
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tracking_nodes import registry
from tracking_nodes.nodes.main import main

if TYPE_CHECKING:
    from tracking_nodes.core.stream.outputs import Step
    from tracking_nodes.core.stream.readings import Reading
    from tracking_nodes.replay.report import Section
    from tracking_nodes.replay.results.base import Results


class Recorded(NamedTuple):
    """What a node leaves in `SCRATCH/NODE.pickle` when it stops."""

    results: "Results"
    figures: dict[str, Any]
    section: "Section"
    notes: list[str]
    views: "dict[str, Reading]"
    """Its latched topics at the end."""


def _with_results(folder: Path, scratch: Path, name: str) -> Any:
    # Imported late, after `main` has set the process up.
    from tracking_nodes.core.stream.map_capability import final_views

    base = registry.node(name)
    if name not in registry.CAPABILITIES:
        return base

    class RecordedNode(base):  # type: ignore[valid-type, misc]
        def __init__(self) -> None:
            super().__init__()
            self._results = registry.results(name)(folder, self.pipeline.capability)

        def publish(self, step: "Step[Any]") -> None:
            super().publish(step)
            self._results.add(step)

        def destroy_node(self) -> None:
            pipeline, results = self.pipeline, self._results
            with closing(results):
                pipeline.finish()
                self.flush()
                results.finish()
            figures = pipeline.summary() | pipeline.capability.figures()
            views = final_views(pipeline.capability)
            recorded = results, figures, results.section(), results.notes(), views
            (scratch / f"{name}.pickle").write_bytes(pickle.dumps(recorded))
            super().destroy_node()

    return RecordedNode


if __name__ == "__main__":
    folder, scratch, name = (sys.argv.pop(1) for _ in range(3))
    sys.exit(main(name, partial(_with_results, Path(folder), Path(scratch))))
