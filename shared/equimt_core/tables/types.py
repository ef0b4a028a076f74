"""Types shared by the table readers."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SAMPLE_ROW_COUNT = 50
"""The number of initial rows that are inspected to detect the header and the table's shape."""

Row = tuple[int, list[str]]
"""The row number as an editor displays it, and the cells."""
HeaderPredicate = Callable[[list[str]], bool]
CellEdits = Mapping[tuple[str, int, int], str]
"""New text by sheet name, row number and column index."""


class Sheet(NamedTuple):
    """A named sequence of rows. A delimited file has one sheet."""

    name: str
    """Empty for a delimited file."""
    rows: Iterator[Row]


class Table(Protocol):
    """A table file that can be read sheet by sheet and written back."""

    def iterate_sheets(self) -> Iterator[Sheet]:
        """Yield the sheets in file order."""

    def save(self, output: Path, edits: CellEdits) -> None:
        """Write a copy of the file to `output`, with only the cells in `edits` changed."""


def has_content(cells: list[str]) -> bool:
    """Return whether any of `cells` has a non-whitespace character."""
    return bool("".join(cells).strip())
