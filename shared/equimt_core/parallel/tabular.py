"""Read sentence pairs from a table, and detect its source and target columns."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from equimt_core.errors import InputError
from equimt_core.language_detection import SWAP_COLUMNS_HINT, are_sides_swapped
from equimt_core.parallel.headers import (
    COLUMN_OPTIONS_HINT,
    find_named_columns,
    is_partial_header,
    parse_column_number,
)
from equimt_core.parallel.translation_unit import ReadRequest, TranslationUnit
from equimt_core.tables.reader import SheetData, open_table, read_sheet_data, resize_row
from equimt_core.tables.types import Row

_IDENTIFIER_PATTERN = re.compile(r"[\d.,]*|(?=.*[\d_])[\w.:/#-]+")


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield a unit for each non-empty data row of the table at `request.path`."""
    is_header = partial(_is_header, request)
    table = open_table(request.path, is_header, request.options.encoding)
    sheets = read_sheet_data(table, is_header, request.skipped)
    if len(sheets) > 1 and sheets[0].header is None:
        raise InputError(
            f"{request.path} has several sheets; each sheet to read needs a header row that names "
            f"{request.source_language} and {request.target_language}, or {COLUMN_OPTIONS_HINT}"
        )
    edits: dict[tuple[str, int, int], str] = {}
    for sheet in sheets:
        location_prefix = f"sheet {sheet.name}, row" if sheet.name else "line"
        if sheet.header and (columns := find_named_columns(sheet.header, request)):
            (source_index, target_index), column_count, rows = columns, len(sheet.header), sheet.rows
        else:
            title_count = _count_title_rows(sheet.first_rows)
            source_index, target_index, column_count = _find_unnamed_columns(sheet, title_count, request)
            # With a partial header, the columns were given by number.
            has_header_row = is_partial_header(sheet.first_rows[title_count][1], request)
            if has_header_row:
                request.record_skip("header_rows", f"{location_prefix} {sheet.first_rows[title_count][0]}")
            rows = islice(sheet.rows, title_count + has_header_row, None)
        for row in rows:
            cells = (
                row[1]
                if len(row[1]) == column_count
                else resize_row(row, column_count, request.path, sheet.name)
            )
            if cells != sheet.header and (cells[source_index].strip() or cells[target_index].strip()):
                set_target = partial(edits.__setitem__, (sheet.name, row[0], target_index))
                yield TranslationUnit(
                    cells[source_index], cells[target_index], f"{location_prefix} {row[0]}", set_target
                )
    if request.output:
        table.save(request.output, edits)


def has_header(request: ReadRequest) -> bool:
    """Return whether the table at `request.path` has a header row that names a source and a target column."""
    is_header = partial(_is_header, request)
    table = open_table(request.path, is_header, request.options.encoding)
    return any(sheet.header for sheet in read_sheet_data(table, is_header, {}))


def _is_header(request: ReadRequest, cells: list[str]) -> bool:
    return find_named_columns(cells, request) is not None


def _count_title_rows(first_rows: list[Row]) -> int:
    """Return the number of title rows at the start of a table that has no header.

    A title row has a single non-empty cell, and either contains no separator or is followed by an empty row.
    """
    title_count = 0
    for index, (row_number, cells) in enumerate(first_rows[:-1]):
        if sum(bool(cell.strip()) for cell in cells) > 1:
            return title_count
        if len(cells) == 1 or first_rows[index + 1][0] > row_number + 1:
            title_count = index + 1
    return title_count


def _find_unnamed_columns(sheet: SheetData, title_count: int, request: ReadRequest) -> tuple[int, int, int]:
    """Return the source index, target index and column count of a table that has no recognised header."""
    rows = [cells for _, cells in sheet.first_rows[title_count:]]
    column_count_frequencies = Counter(map(len, rows))
    column_count = (
        max(column_count_frequencies) if sheet.name else column_count_frequencies.most_common(1)[0][0]
    )
    options = request.options.source_column, request.options.target_column
    source_index, target_index = map(parse_column_number, options)
    if (
        source_index is not None
        and target_index is not None
        and source_index != target_index
        and max(source_index, target_index) < column_count
    ):
        return source_index, target_index, column_count
    if any(options) or (column_count > 1 and is_partial_header(rows[0], request)):
        expected_names = [
            option or language
            for option, language in zip(
                options, (request.source_language, request.target_language), strict=True
            )
        ]
        raise InputError(
            f"{request.path} has the columns {', '.join(filter(None, rows[0]))[:200]}, "
            f"but needs one for {expected_names[0]} and one for {expected_names[1]}; {COLUMN_OPTIONS_HINT}"
        )
    columns = [
        [cells[index].strip() if index < len(cells) else "" for cells in rows]
        for index in range(column_count)
    ]
    source_index, target_index = _find_text_columns(columns, request)
    if are_sides_swapped(
        columns[source_index], columns[target_index], (request.source_language, request.target_language)
    ):
        raise InputError(
            f"{request.path}: no header is recognised, and its {request.target_language} column is before its "
            f"{request.source_language} column; {SWAP_COLUMNS_HINT}, or {COLUMN_OPTIONS_HINT}"
        )
    return source_index, target_index, column_count


def _find_text_columns(columns: list[list[str]], request: ReadRequest) -> tuple[int, int]:
    indices = [
        index
        for index, column in enumerate(columns)
        if len(columns) == 2 or not all(map(_IDENTIFIER_PATTERN.fullmatch, column[1:] or column))
    ]
    if len(indices) < 2:
        raise InputError(
            f"{request.path} has one column of text. Provide two aligned files, or a table with a tab between "
            "source and target, or with a header row that names the languages"
        )
    # Tatoeba exports have the attribution of each pair in a third column.
    if any(not cell.startswith("CC-BY") for index in indices[2:] for cell in columns[index] if cell):
        raise InputError(
            f"{request.path} has {len(indices)} columns of text; add a header row that names "
            f"{request.source_language} and {request.target_language}, or {COLUMN_OPTIONS_HINT}"
        )
    return indices[0], indices[1]
