"""Count the segments that are read, but that `audit` or `repair` cannot fully process."""

import re
from collections.abc import Iterable

from equimt_core.io.skipped_input import SkippedInput, record_skip
from equimt_core.parallel.reader import BilingualSegment

_RESOURCE_KEY_PATTERN = re.compile(r"[A-Za-z][\w-]*+(?:[.:/][\w-]++)+|[A-Za-z][A-Za-z\d]*+(?:_[A-Za-z\d]++)+")
_ICU_ARGUMENT_PATTERN = re.compile(r"\{\s*+\w++\s*+,\s*+(?:select|plural|selectordinal)\s*+,")
_BRACE_PATTERN = re.compile(rf"({_ICU_ARGUMENT_PATTERN.pattern})|[{{}}]")


def record_key_sources(segments: Iterable[BilingualSegment], skipped: SkippedInput) -> None:
    """Count in `skipped` the `segments` that pair a resource key, such as `profile.job.title`, with a phrase."""
    for line_number, segment in enumerate(segments, 1):
        if (
            " " in segment.target
            and segment.source not in segment.target
            and _RESOURCE_KEY_PATTERN.fullmatch(segment.source)
        ):
            record_skip(skipped, "key_sources", segment.location or f"line {line_number}")


def record_unchangeable_text(segments: Iterable[BilingualSegment], skipped: SkippedInput) -> None:
    """Count in `skipped` the locked `segments`, and the branches of their ICU plural and select arguments."""
    for line_number, segment in enumerate(segments, 1):
        location = segment.location or f"line {line_number}"
        if segment.is_locked:
            record_skip(skipped, "locked_segments", location)
        elif branch_count := count_icu_branches(segment.target):
            record_skip(skipped, "icu_branches", location, branch_count)


def count_icu_branches(message: str) -> int:
    """Return the number of branches of all ICU plural and select arguments in `message`."""
    is_argument_stack, branch_count = [False], 0
    for brace in _BRACE_PATTERN.finditer(message):
        if brace[0] != "}":
            branch_count += is_argument_stack[-1]
            is_argument_stack.append(bool(brace[1]))
        elif len(is_argument_stack) > 1:
            is_argument_stack.pop()
    return branch_count
