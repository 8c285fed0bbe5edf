"""Rerun's SDK, or the error that names its extra."""

from tracking_nodes.core.errors import ExpectedError

try:
    import rerun as rr
    import rerun.blueprint as rrb
except ImportError:
    raise ExpectedError("view needs Rerun; in the checkout, run: pip install '.[view]'") from None

__all__ = ["rr", "rrb"]
