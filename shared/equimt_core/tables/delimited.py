"""Read and rewrite delimited text tables (CSV and TSV)."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.archives import read_all_bytes
from equimt_core.io.encoding import decode_file
from equimt_core.io.escaped_text import Token, decode_line_character, edit_tokens, tokenize
from equimt_core.io.text import MAX_LINE_CHARACTERS, read_lines, split_line_end, split_raw_lines
from equimt_core.io.text_edits import patch_text_runs
from equimt_core.tables.types import SAMPLE_ROW_COUNT, CellEdits, HeaderPredicate, Row, Sheet, has_content

_QUOTED_CELL_PATTERN = re.compile(r'"(?:[^"]|"")*"')
_NEEDS_QUOTES_PATTERN = re.compile('[,;"]')


@dataclass(frozen=True)
class Dialect:
    """The separator and quoting rules of a delimited file."""

    separator: str
    is_quoted: bool
    """If False, a quotation mark is literal text, except in a cell where a spreadsheet has doubled it."""
    uses_excel_quoting: bool = False
    """Excel also quotes a TSV cell that contains a comma. This is assumed until a cell contradicts it."""

    def parse_rows(self, lines: Iterable[str], path: Path) -> Iterator[Row]:
        """Yield the line number and cells of each record in `lines`. `path` is used in error messages."""
        if not self.is_quoted:
            uses_excel_quoting = self.uses_excel_quoting
            for line_number, line in enumerate(lines, 1):
                cells = line.split(self.separator)
                uses_excel_quoting = uses_excel_quoting and all(map(_matches_excel_quoting, cells))
                yield (
                    line_number,
                    [_unquote_cell(cell, uses_excel_quoting) for cell in cells] if '"' in line else cells,
                )
            return
        csv.field_size_limit(MAX_LINE_CHARACTERS)
        reader = csv.reader(
            (f"{line}\n" for line in lines), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        line_number = 1
        try:
            for cells in reader:
                yield line_number, cells
                line_number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line_number}: a quoted cell is not closed properly ({error})"
            ) from None

    def replace_cell(self, record: str, column_index: int, old_text: str, new_text: str) -> str:
        """Return the serialised `record` with its cell at `column_index` changed from `old_text` to `new_text`."""
        separator = re.escape(self.separator)
        unquoted_cell = f"(?:(?!{separator}).)*"
        cell_pattern = (
            f" *+({_QUOTED_CELL_PATTERN.pattern}|{unquoted_cell})" if self.is_quoted else f"({unquoted_cell})"
        )
        cells = re.compile(f"(?:^\ufeff*|{separator}){cell_pattern}", re.DOTALL)
        matches = list(islice(cells.finditer(record), column_index + 1))
        if len(matches) <= column_index:  # trailing empty cells may be omitted
            padding = self.separator * (column_index + 1 - len(matches))
            return self.replace_cell(record + padding, column_index, old_text, new_text)
        raw, (start, end) = matches[column_index][1], matches[column_index].span(1)
        is_quoted = raw.startswith('"') and (self.is_quoted or raw.count('"') > old_text.count('"'))
        [new_text] = patch_text_runs([old_text], new_text)
        if is_quoted:
            tokens = tokenize(raw[1:-1], r'""|\r?\n', lambda escape: escape[-1], decode_line_character)
            raw = f'"{edit_tokens(tokens, new_text, _escape_quotes)}"'
        else:
            raw = edit_tokens([Token(char, decode_line_character(char)) for char in raw], new_text, str)
            if self.is_quoted and (self.separator in raw or raw.startswith('"')):
                raw = f'"{_escape_quotes(raw)}"'
        return record[:start] + raw + record[end:]


def _escape_quotes(text: str) -> str:
    return text.replace('"', '""')


def _matches_excel_quoting(cell: str) -> bool:
    if _QUOTED_CELL_PATTERN.fullmatch(cell):
        return bool(_NEEDS_QUOTES_PATTERN.search(cell[1:-1]))
    return "," not in cell and '"' not in cell


def _unquote_cell(cell: str, uses_excel_quoting: bool) -> str:
    is_quoted = (uses_excel_quoting or '""' in cell) and _QUOTED_CELL_PATTERN.fullmatch(cell)
    return cell[1:-1].replace('""', '"') if is_quoted else cell


class DelimitedTable:
    """A `Table` in a delimited text file, whose dialect is detected from its first lines."""

    def __init__(self, path: Path, is_header: HeaderPredicate, is_csv: bool, encoding: str | None) -> None:
        self.path, self._encoding = path, encoding
        lines = read_lines(path, encoding)
        first_lines = list(islice(lines, SAMPLE_ROW_COUNT))
        self._lines = chain(first_lines, lines)
        self.dialect = _detect_dialect(first_lines, path, is_header, is_csv)

    def iterate_sheets(self) -> Iterator[Sheet]:
        """Yield the file as one unnamed sheet."""
        yield Sheet("", self.dialect.parse_rows(self._lines, self.path))

    def save(self, output: Path, edits: CellEdits) -> None:
        """Write a copy of the file to `output`, with only the cells in `edits` changed."""
        file = decode_file(read_all_bytes(self.path), self.path, self._encoding)
        lines = split_raw_lines(file.text)
        edits_by_line = {
            line_number: (column_index, new_text)
            for (_, line_number, column_index), new_text in edits.items()
        }
        for line_number, cells in self.dialect.parse_rows(read_lines(self.path, self._encoding), self.path):
            if line_number in edits_by_line:
                column_index, new_text = edits_by_line[line_number]
                start, stop = line_number - 1, line_number + "".join(cells).count("\n")
                record, line_end = split_line_end("".join(lines[start:stop]))
                old_text = cells[column_index] if column_index < len(cells) else ""
                record = self.dialect.replace_cell(record, column_index, old_text, new_text)
                lines[start:stop] = [record + line_end] + [""] * (stop - start - 1)
        output.write_bytes(file.encode("".join(lines)))


def _detect_dialect(first_lines: list[str], path: Path, is_header: HeaderPredicate, is_csv: bool) -> Dialect:
    """Return the first dialect that yields a header row, or else the one with the most rows of equal length.

    Sentences often contain commas, so a file without a header is split on commas only if `is_csv`.
    """
    tab_separated_cells = [cell for line in first_lines for cell in line.split("\t") if cell]
    all_quoted = len(first_lines) > 1 and all(map(_QUOTED_CELL_PATTERN.fullmatch, tab_separated_cells))
    unambiguous = [
        Dialect("\t", all_quoted, all(map(_matches_excel_quoting, tab_separated_cells))),
        Dialect(" ||| ", False),
    ]
    samples: dict[Dialect, list[list[str]]] = {}
    for dialect in [*unambiguous, *(Dialect(separator, True) for separator in ";,|")]:
        samples[dialect] = []
        with suppress(InputError):  # wrong dialect, or the sample ends inside a cell
            samples[dialect].extend(
                cells for _, cells in dialect.parse_rows(first_lines, path) if has_content(cells)
            )
        if any(len(cells) > 1 and is_header(cells) for cells in samples[dialect]):
            return dialect

    def count_consistent_rows(dialect: Dialect) -> int:
        return max(Counter(len(cells) for cells in samples[dialect] if len(cells) > 1).values(), default=0)

    return max(samples if is_csv else unambiguous, key=count_consistent_rows)
