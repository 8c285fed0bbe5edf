"""The family of expected errors. Each message is one line that names the cause and the cure."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

EMPTY_MAP = "the map is empty, so there is nothing to save"


class ExpectedError(Exception):
    """Something that a user can put right. Shown without a traceback."""


class ParameterError(ExpectedError):
    """A parameter has an unknown name or a value that cannot be used."""


class DataError(ExpectedError):
    """A message or a reading is malformed."""


class FileError(ExpectedError):
    """A file or folder is missing, unreadable or in the way."""


class TransformError(ExpectedError):
    """The transform tree cannot answer a lookup."""


class InternalError(ExpectedError):
    """A bug of this package, which has cost one step or one message."""


@contextmanager
def contained() -> Iterator[None]:
    """Turns an unexpected exception into an InternalError. A failing disk is no bug, and passes."""
    try:
        yield
    except (ExpectedError, OSError):
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        raise InternalError(
            f"internal error at {Path(place.filename).name}:{place.lineno} ({reason}); "
            "please report it"
        ) from error
