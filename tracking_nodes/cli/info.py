"""`tracking-nodes info`."""

from argparse import Namespace
from contextlib import closing

from tracking_nodes.cli.terminal import print_table, say
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.sources.open_source import open_source


def run(options: Namespace) -> int:
    with closing(open_source(options.source)) as source:
        source.require_messages()
        seconds = (source.end - source.start) / SECOND
        total = sum(topic.count for topic in source.topics.values())
        rows = [
            (
                topic.name,
                topic.type,
                topic.kind.__name__ if topic.kind else "",
                topic.count,
                f"{(topic.count - 1) / seconds:.1f}" if topic.count > 2 and seconds else "",
            )
            for topic in source.topics.values()
        ]
        title = (
            f"{source.name}: {source.format}, {total} messages, "
            f"{seconds:.1f} s from {seconds_text(source.start, 3)}"
        )
        print_table(title, rows, ("Topic", "Type", "Read as", "Messages", "Hz"), left=3)
        for note in source.notes:
            say(f"Note: {note}")
    return 0
