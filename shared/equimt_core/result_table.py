"""Result tables in plain text, HTML, CSV, Markdown and LaTeX, and the terminal and notebook display of results."""

import csv
import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"Δ": r"$\Delta$", "±": r"$\pm$", "−": "$-$", "\n": " "}
)
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Html(str):
    """An HTML fragment, which `render_html` does not escape."""

    __slots__ = ()


@dataclass(frozen=True)
class ScoreCell:
    """A score with its confidence interval and display options."""

    value: float
    interval: Sequence[float] | None = None
    standard_deviation: float | None = None
    """The standard deviation across seeds."""
    finding: str = ""
    """`better` or `worse` if the score differs significantly from the baseline's."""
    signed: bool = False

    @classmethod
    def from_scores(cls, scores: Mapping[str, Any], metric: str, signed: bool = False) -> Self | None:
        """Read `metric` from `scores`, with its interval from `scores["intervals"]`.

        Return None if it is null or absent. `signed` formats the value with its sign.
        """
        if scores.get(metric) is None:
            return None
        return cls(scores[metric], scores.get("intervals", {}).get(metric), signed=signed)


Cell = ScoreCell | str | int | float | None


@dataclass(frozen=True)
class Table:
    """A titled table with a footnote. Numbers are formatted with `digits` decimal places."""

    name: str
    """The stem of the output file names."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    digits: int = 1

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[Cell]], title: str = "") -> Self:
        """Create an unnamed table with `title`, whose column titles are the first of `rows`."""
        return cls("", title, list(map(str, rows[0])), rows[1:])

    def format_number(self, value: float, signed: bool = False) -> str:
        """Format `value` with `digits` decimal places. If `signed`, positive values get a plus sign."""
        return f"{value:{'+' if signed else ''}z,.{self.digits}f}".replace("-", "−")

    def format_cell(self, cell: Cell) -> str:
        """Format `cell` as text, with any standard deviation and confidence interval."""
        if isinstance(cell, ScoreCell):
            text = self.format_number(cell.value, cell.signed)
            if cell.standard_deviation is not None:
                text += f" ± {self.format_number(cell.standard_deviation)}"
            if cell.interval:
                text += f" [{', '.join(self.format_number(bound, cell.signed) for bound in cell.interval)}]"
            return text
        if isinstance(cell, float):
            return self.format_number(cell)
        if isinstance(cell, int):
            return f"{cell:,}"
        return "" if cell is None else cell

    def is_numeric(self, column_index: int) -> bool:
        """Return whether any cell in the column at `column_index` is a number or a score."""
        return any(isinstance(row[column_index], ScoreCell | int | float) for row in self.rows)

    def to_text(self, column_gap: int = 3) -> str:
        """Return the table as plain text, with `column_gap` spaces between columns. No cell is truncated."""
        grid = [list(map(replace_control_characters, row)) for row in self._format_cells()]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = [(" " * column_gap).join(map(str.ljust, row, widths, strict=True)).rstrip() for row in grid]
        return "\n".join([*lines, "", self.note]).rstrip()

    def to_html(self) -> str:
        """Return the table as an unstyled HTML fragment."""
        header, *rows = ([_escape_html(cell) for cell in row] for row in self._format_cells())
        caption = f"<caption>{html.escape(self.title)}</caption>" if self.title else ""
        header_row = f"<tr><th>{'</th><th>'.join(header)}</th></tr>"
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        return f"<table>{caption}{header_row}{body}</table>{render_html(self.note)}"

    def to_markdown(self) -> str:
        """Return the table as Markdown."""
        header, *rows = ([_escape_markdown(cell) for cell in row] for row in self._format_cells())
        delimiter_row = ["--:" if self.is_numeric(index) else "---" for index in range(len(header))]
        lines = [f"| {' | '.join(row)} |" for row in (header, delimiter_row, *rows)]
        return (
            "\n".join(
                [f"**{_escape_markdown(self.title)}**", "", *lines, "", _escape_markdown(self.note)]
            ).rstrip()
            + "\n"
        )

    def to_latex(self) -> str:
        """Return the table as LaTeX. It requires the booktabs package."""
        header, *rows = (
            " & ".join(cell.translate(_LATEX_ESCAPES) for cell in row) + r" \\"
            for row in self._format_cells()
        )
        alignment = "".join("r" if self.is_numeric(index) else "l" for index in range(len(self.columns)))
        caption = f"{self.title}. {self.note}".strip().translate(_LATEX_ESCAPES)
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        tabular = [rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"]
        return "\n".join(
            [r"\begin{table}", r"\centering", *tabular, rf"\caption{{{caption}}}", r"\end{table}", ""]
        )

    def save(self, output_directory: Path) -> None:
        """Write the table to `output_directory` as `.csv`, `.md` and `.tex` files."""
        columns = [
            column
            for index, title in enumerate(self.columns)
            for column in _expand_score_column(title, [row[index] for row in self.rows])
        ]
        write_csv(output_directory / f"{self.name}.csv", zip(*columns, strict=True))
        (output_directory / f"{self.name}.md").write_text(self.to_markdown(), encoding="utf-8")
        (output_directory / f"{self.name}.tex").write_text(self.to_latex(), encoding="utf-8")

    def _format_cells(self) -> list[list[str]]:
        return [list(self.columns), *([self.format_cell(cell) for cell in row] for row in self.rows)]


Block = Table | str
"""One unit of a result's display: a table, a paragraph of text, or an `Html` fragment."""


class DisplayableResult(ABC):
    """Base class for results that are displayed in terminals and notebooks.

    Both displays are rendered from `build_blocks`. A subclass whose blocks contain `Html` overrides `__repr__`.
    """

    @abstractmethod
    def build_blocks(self) -> Iterable[Block]:
        """Return the blocks to display, in order."""

    def __repr__(self) -> str:
        return render_text(self.build_blocks())

    def _repr_html_(self) -> str:
        return "".join(map(render_html, self.build_blocks()))


class TabularResult(DisplayableResult):
    """Base class for results that are displayed as a single table."""

    @abstractmethod
    def to_table(self) -> Table:
        """Return the table that represents this result."""

    def build_blocks(self) -> list[Block]:
        """Return the result's table as its only block."""
        return [self.to_table()]


def render_text(blocks: Iterable[Block]) -> str:
    """Return `blocks` as plain text, separated by blank lines."""
    return "\n\n".join(block.to_text() if isinstance(block, Table) else block for block in blocks)


def render_html(block: Block) -> str:
    """Return `block` as HTML. Plain text is escaped, and its whitespace is preserved."""
    if isinstance(block, Table):
        return block.to_html()
    if isinstance(block, Html) or not block:
        return block
    return f'<pre style="white-space:pre-wrap">{html.escape(block)}</pre>'


def replace_control_characters(text: str) -> str:
    """Replace control characters in `text` with spaces, to prevent terminal escape injection."""
    return _CONTROL_CHARACTER_PATTERN.sub(" ", text)


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write `rows` to `path` for spreadsheets: UTF-8 with a byte-order mark, and with formulas escaped."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _expand_score_column(title: str, cells: list[Cell]) -> list[list[Cell]]:
    """Return the value column of `cells`, then a column for each of low, high and sd that any cell has."""
    scores = [cell if isinstance(cell, ScoreCell) else ScoreCell(0) for cell in cells]
    extra_columns: dict[str, list[Cell]] = {
        "low": [score.interval[0] if score.interval else None for score in scores],
        "high": [score.interval[1] if score.interval else None for score in scores],
        "sd": [score.standard_deviation for score in scores],
    }
    values = [cell.value if isinstance(cell, ScoreCell) else cell for cell in cells]
    nonempty_columns = {
        name: column for name, column in extra_columns.items() if any(cell is not None for cell in column)
    }
    return [[title, *values], *([f"{title} ({name})", *column] for name, column in nonempty_columns.items())]


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_|<>&$~]|(?<=\])[(\[]", r"\\\g<0>", text).replace("\n", " ")


def _escape_html(text: str) -> str:
    return text if isinstance(text, Html) else html.escape(text)
