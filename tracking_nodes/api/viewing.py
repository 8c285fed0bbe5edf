"""`view`: a replay's results on a timeline, in Rerun."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracking_nodes.api.replaying import PathName, Run
    from tracking_nodes.replay.view.server import Viewer


def view(
    results: "PathName | Run",
    *,
    port: int | None = None,
    start: float = 0.0,
    duration: float | None = None,
) -> "Viewer":
    """As `tracking-nodes view`. The result serves its `url` until it is closed."""
    # Imported late, because Rerun is an extra.
    from tracking_nodes.replay.view.recording import Recording
    from tracking_nodes.replay.view.server import Viewer

    folder = Path(getattr(results, "folder", None) or results)  # type: ignore[arg-type]
    return Viewer(Recording(folder.expanduser().resolve(), start, duration), port)
