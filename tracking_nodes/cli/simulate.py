"""`tracking-nodes simulate`: writes a flight after a target as a data set."""

from argparse import Namespace
from pathlib import Path

from tracking_nodes.core.errors import FileError, ParameterError
from tracking_nodes.sources.data_sets.otmp import write_otmp
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.storage.drafts import holds_anything, writing_in
from tracking_nodes.terminal import progress, say


def run(options: Namespace) -> int:
    folder: Path = options.out.expanduser()
    if folder.exists() and (folder.is_file() or holds_anything(folder)):
        raise FileError(f"{folder} exists and is not an empty folder; choose another --out")
    if not 0.1 <= options.seconds <= 3600:
        raise ParameterError(f"--seconds must be from 0.1 to 3600, not {options.seconds:g}")
    flight = TargetFlight(FlightTrial(options.target, options.seed, options.seconds))
    with writing_in(folder) as stage, progress("Simulating") as advance:
        write_otmp(flight, stage, advance)
        for path in stage.iterdir():
            path.rename(folder / path.name)
    say(f"Wrote {flight.topics['/image'].count} frames to {folder.resolve()}")
    return 0
