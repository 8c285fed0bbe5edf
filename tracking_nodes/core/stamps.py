"""Stamps are integer nanoseconds, because a float64 of Unix time resolves only 0.2 microseconds."""

from decimal import Decimal

SECOND = 1_000_000_000
OTHER_CLOCK = 60 * SECOND
"""Stamps further apart than this are on different clocks, not merely late."""


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def seconds_text(stamp: int, digits: int = 9) -> str:
    """The stamp in seconds, exact to the last digit shown."""
    return f"{Decimal(int(stamp)).scaleb(-9):.{digits}f}"
