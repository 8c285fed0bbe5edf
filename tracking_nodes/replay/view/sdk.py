"""Rerun's SDK, or the error that names its extra."""

from tracking_nodes.core.errors import ExpectedError

try:
    import rerun as rr
    import rerun.blueprint as rrb
except ImportError as error:
    raise ExpectedError(
        f"view needs Rerun ({error}); in the checkout, run: pip install '.[view]'"
    ) from None

__all__ = ["rr", "rrb"]
