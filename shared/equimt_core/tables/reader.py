"""Read CSV, TSV and xlsx tables, which may have title rows and empty rows."""

__lazy_modules__ = ["equimt_core.tables.xlsx"]

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.io.archives import get_content_suffix
from equimt_core.io.skipped_input import SkippedInput, log_skips, record_skip
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.language_codes import fold_case_and_accents
from equimt_core.tables.delimited import DelimitedTable
from equimt_core.tables.types import (
    SAMPLE_ROW_COUNT,
    WORKBOOK_SUFFIXES,
    HeaderPredicate,
    Row,
    Table,
    has_content,
)
from equimt_core.tables.xlsx import Workbook


class SheetData(NamedTuple):
    """The header of a sheet and the non-empty rows below it."""

    name: str
    header: list[str] | None
    first_rows: list[Row]
    """The first items of `rows`, for format detection."""
    rows: Iterator[Row]


def open_table(path: Path, is_header: HeaderPredicate, encoding: str | None) -> Table:
    """Return the reader for the table at `path`, selected by its suffix.

    `is_header` and `encoding` apply to delimited text: the dialect is the one that yields a header row.
    """
    suffix = get_content_suffix(path)
    if suffix in WORKBOOK_SUFFIXES:
        return Workbook(path)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not supported; save it as .xlsx or .csv")
    return DelimitedTable(path, is_header, is_csv=suffix == ".csv", encoding=encoding)


def read_sheet_data(table: Table, is_header: HeaderPredicate, skipped: SkippedInput) -> list[SheetData]:
    """Return the sheets of `table` that have a row satisfying `is_header`, and count the others in `skipped`.

    If no sheet has such a row, return all non-empty sheets.
    """
    sheets = []
    for name, all_rows in table.iterate_sheets():
        rows = (row for row in all_rows if has_content(row[1]))
        first_rows = list(islice(rows, SAMPLE_ROW_COUNT))
        header_index = next((index for index, (_, cells) in enumerate(first_rows) if is_header(cells)), None)
        for row_number, cells in first_rows[: header_index or 0]:
            if sum(bool(cell.strip()) for cell in cells) > 1:  # a title has one cell
                record_skip(
                    skipped,
                    "rows_above_header",
                    f"sheet {name}, row {row_number}" if name else f"line {row_number}",
                )
        if first_rows:
            header, first_rows = (
                (None, first_rows)
                if header_index is None
                else (first_rows[header_index][1], first_rows[header_index + 1 :])
            )
            sheets.append(SheetData(name, header, first_rows, chain(first_rows, rows)))
    if not any(sheet.header for sheet in sheets):
        return sheets
    for sheet in sheets:
        if not sheet.header:
            record_skip(skipped, "sheets", sheet.name)
    return [sheet for sheet in sheets if sheet.header]


def resize_row(row: Row, column_count: int, path: Path, sheet_name: str) -> list[str]:
    """Return the cells of `row`, padded or truncated to `column_count`.

    In delimited text, where `sheet_name` is empty, an extra or missing separator would shift the cells, so it
    raises InputError that names `path`.
    """
    row_number, cells = row
    if not sheet_name and (has_content(cells[column_count:]) or len(cells) == 1 < column_count):
        raise InputError(
            f"{path}, line {row_number}: {len(cells)} {'cell' if len(cells) == 1 else 'cells'} "
            f"where the table has {column_count}; check for a stray or missing separator or quotation mark"
        )
    return (cells + [""] * column_count)[:column_count]


def read_records(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), encoding: str | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the number of each row of the table `path`, and its cells by column name.

    The header must have the `required` columns; absent `optional` ones are empty. Names are matched ignoring case,
    accents, spaces, `-` and `_`. `encoding` is detected if it is None.
    """

    def is_header(cells: list[str]) -> bool:
        return set(map(_normalize_column_name, required)) <= set(map(_normalize_column_name, cells))

    path = Path(path)
    skipped: SkippedInput = {}
    sheets = read_sheet_data(open_table(path, is_header, encoding), is_header, skipped)
    log_skips(skipped, path)
    if not sheets:
        raise InputError(f"{path} is empty")
    for sheet in sheets:
        if sheet.header is None:
            words = {
                _normalize_column_name(word)
                for _, cells in sheet.first_rows
                for cell in cells
                for word in re.split("[;,|]", cell)
            }
            missing_columns = [
                name for name in required if _normalize_column_name(name) not in words
            ] or required
            raise InputError(
                f"{path} needs a header row with {', '.join(required)}; missing: {', '.join(missing_columns)}"
            )
        keys = list(map(_normalize_column_name, sheet.header))
        if duplicate_columns := [
            name for name in (*required, *optional) if keys.count(_normalize_column_name(name)) > 1
        ]:
            raise InputError(f"{path} has more than one column named {duplicate_columns[0]}")
        columns = {
            name: keys.index(_normalize_column_name(name))
            for name in (*required, *optional)
            if _normalize_column_name(name) in keys
        }
        for row in sheet.rows:
            if row[1] != sheet.header:
                cells = resize_row(row, len(keys), path, sheet.name)
                yield (
                    row[0],
                    dict.fromkeys(optional, "")
                    | {name: normalize_whitespace(cells[index]) for name, index in columns.items()},
                )


def _normalize_column_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", fold_case_and_accents(name))
