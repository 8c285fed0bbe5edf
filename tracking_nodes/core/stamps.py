"""Stamps are integer nanoseconds, because a float64 of Unix time resolves only 0.2 microseconds."""

from decimal import Decimal

SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def seconds_text(stamp: int, digits: int = 9) -> str:
    """The stamp in seconds, exact to the last digit shown."""
    return f"{Decimal(int(stamp)).scaleb(-9):.{digits}f}"
