"""Times as cameras and their software write them, in headers and in the names of files."""

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from tracking_nodes.core.stamps import SECOND

LAST_STAMP = 2**31 * SECOND
"""ROS counts seconds in 32 bits."""

_DATE_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_:./]?(\d\d)[-_:./]?(\d\d)(?:[-_T ]+|[ _]at[ _])?"
    r"(\d\d|\d(?=:))[-_:.h]?(\d\d)[-_:.m]?(\d\d)(?:[.,](\d+)|[-_]?(\d{3}|\d{6}|\d{9})(?!\d))?"
    r"(?: ?(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?$)?"
)
_UNIX = re.compile(r"(?<![\d.])(\d{9,10}\.\d+|1\d{12}|1\d{15}|1\d{18})(?![\d.])")


def date_time(text: str) -> int | None:
    """The first date and time in `text`, year first. Without a zone it is taken for UTC."""
    if not (found := _DATE_TIME.search(text)):
        return None
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    zone = timedelta(hours=int(found[10] or 0), minutes=int(found[11] or 0))
    try:
        tzinfo = timezone(-zone if found[9] == "-" else zone)
        time = datetime(year, month, day, hour, minute, second, tzinfo=tzinfo)
    except ValueError:
        return None
    return int((int(time.timestamp()) + Decimal(f"0.{found[7] or found[8] or 0}")) * SECOND)


def time_in_name(name: str) -> int | None:
    """Unix time in seconds with a fraction or in a smaller unit, or else a date and time."""
    if found := _UNIX.search(name):
        unit = SECOND if "." in found[1] else 10 ** (19 - len(found[1]))
        return int(Decimal(found[1]) * unit)
    return date_time(name)
