"""Names that come from outside, such as a bag's topics and frames, stay plain text."""

import re


def printable(text: str) -> str:
    """With control characters, such as a line break or an escape code, spelt out as Python does."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
