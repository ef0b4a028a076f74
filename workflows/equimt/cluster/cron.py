"""Validate a cron schedule with Argo's rules. Kubernetes accepts an invalid one, which then never triggers.

Argo uses robfig/cron. The cronsim package has a different syntax: it rejects `@weekly`, `@every 1h` and `?`, and
accepts `L`, `#`, weekday 7 and six fields.
"""

import re
import zoneinfo

from equimt_core.errors import InputError

MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAY_NAMES = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
CRON_FIELDS: dict[str, tuple[int, int, list[str]]] = {
    "minute": (0, 59, []),
    "hour": (0, 23, []),
    "day of the month": (1, 31, []),
    "month": (1, 12, MONTH_NAMES),
    "day of the week": (0, 6, WEEKDAY_NAMES),
}
SHORTHAND_PATTERN = "@(yearly|annually|monthly|weekly|daily|midnight|hourly|every ([0-9]+[hms])+)"


def check_schedule(expression: str, timezone: str) -> None:
    """Raise InputError if the cron `expression` or `timezone` is invalid."""
    if timezone != "UTC" and timezone not in zoneinfo.available_timezones():
        raise InputError(f"--timezone: {timezone!r} is not an IANA time zone such as Europe/Madrid")
    if re.fullmatch(SHORTHAND_PATTERN, expression):
        return
    fields = expression.lower().split()
    if len(fields) != len(CRON_FIELDS):
        raise InputError(
            f"--cron: {expression!r} must have five fields, as in '0 3 * * *', or be a macro such as @daily"
        )
    for field, (field_name, (minimum, maximum, names)) in zip(fields, CRON_FIELDS.items(), strict=True):
        if not all(_is_valid_range(item, minimum, maximum, names) for item in field.split(",")):
            raise InputError(f"--cron: {field!r} is not a valid {field_name} ({minimum} to {maximum})")


def _is_valid_range(item: str, minimum: int, maximum: int, names: list[str]) -> bool:
    match = re.fullmatch(r"(?:[*?]|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?", item, re.ASCII)
    if not match:
        return False
    bounds = [
        minimum + names.index(bound) if bound in names else int(bound) if bound.isdigit() else -1
        for bound in filter(None, match.groups())
    ]
    return [minimum, *bounds, maximum] == sorted([minimum, *bounds, maximum])
