"""Validate the lines that a caller passes in memory: a list, generator, pandas Series or NumPy array."""

from collections.abc import Iterable, Iterator, Mapping, Set
from reprlib import repr as abbreviate

from equimt_core.errors import InputError


def iterate_lines(lines: Iterable[str], parameter: str) -> Iterator[str]:
    """Yield the items of `lines` by position, as plain strings. A single string is one line.

    Raise InputError, naming `parameter`, for a container without a line order or an item that is not a string.
    """
    if isinstance(lines, str):
        lines = [lines]
    # Iterating over a DataFrame or a dict yields strings too, but they are its column names or keys.
    dimension_count = getattr(lines, "ndim", 1)
    if dimension_count != 1 or not isinstance(lines, Iterable) or isinstance(lines, Mapping | Set | bytes):
        raise InputError(
            f"{parameter}: expected a one-dimensional sequence of strings, such as a list or one column of a "
            f"table, got {type(lines).__name__}"
        )
    for index, line in enumerate(lines):
        if not isinstance(line, str):
            raise InputError(
                f"{parameter}: expected a string at position {index}, got {abbreviate(line)} "
                f"({type(line).__name__}); replace a missing value with an empty string, or drop its row"
            )
        yield str(line)
