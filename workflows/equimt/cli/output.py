"""Print results and progress."""

import json
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from equimt_core.progress import Progress, ignore_progress
lazy from equimt.progress import open_threadless_bar
lazy from equimt_core.result_table import Table


def print_json(result: Any) -> None:
    """Print `result` as indented JSON."""
    print(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False))


def print_result(result: object, json_value: Any, as_json: bool) -> None:
    """Print `json_value` as JSON if `as_json` is set, and otherwise `result` as text."""
    if as_json:
        print_json(json_value)
    else:
        print(result)


def print_table(rows: list[list[str]]) -> None:
    """Print `rows`, header first, as aligned columns. Rows are never truncated, so the output can be piped."""
    print(Table.from_rows(rows).to_text(column_gap=2))


def create_progress_bar(label: str) -> AbstractContextManager[Progress]:
    """Return a context manager with a progress bar titled `label`, or a no-op if stderr is not a TTY."""
    if not sys.stderr.isatty():
        return nullcontext(ignore_progress)
    return open_threadless_bar(label)
