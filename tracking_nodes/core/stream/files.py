"""How a capability states the files that it starts from. `storage.files` reads them."""

from collections.abc import Callable
from typing import Any, NamedTuple


class File(NamedTuple):
    format: str
    """The module of `storage` that reads it."""
    name: str
    """As the user gave it."""
    take: Callable[[Any], None]
    """Gets its content."""
    optional: bool = False
    """Whether the capability can start while the file does not exist."""
    if_missing: str = ""
    """A better error than the reader's, for when it does not."""
