"""The family of expected errors. Each message is one line that names the cause and the cure."""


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
