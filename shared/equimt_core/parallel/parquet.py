"""Read and rewrite Parquet: one pair per row, in two top-level columns or nested under `translation`.

Only the source and target columns are read.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from equimt_core.errors import InputError
from equimt_core.io.archives import check_compression_ratio, check_in_memory_size, open_binary
from equimt_core.io.text import LINE_TOO_LONG_MESSAGE, MAX_LINE_CHARACTERS
from equimt_core.io.text_edits import patch_text_runs
from equimt_core.parallel.field_selection import TRANSLATION_FIELD, FieldPath, select_fields
from equimt_core.parallel.translation_unit import ReadRequest, TranslationUnit

_ROWS_PER_BATCH = 256
"""Small, because a dictionary-encoded column can repeat one long text in every row."""


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield a unit for each row of `request.path` that has a source or a target text."""
    path = request.path
    with ExitStack() as stack:
        stream: Any = stack.enter_context(open_binary(path))
        # The Parquet footer is at the end of the file, so the stream must be seekable.
        if path.suffix.lower() != ".parquet" or not path.is_file():
            temporary_file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, temporary_file)
            stream = temporary_file
        try:
            yield from _read_row_units(
                pq.ParquetFile(stream, buffer_size=1 << 20), stream.seek(0, 2), request
            )
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if getattr(error, "errno", None) and request.output:  # an OS error, such as ENOSPC
                raise
            reason = str(error).partition("\n")[0]
            raise InputError(f"{path} is not a readable Parquet file: {reason}") from None


def _read_row_units(file: Any, compressed_size: int, request: ReadRequest) -> Iterator[TranslationUnit]:
    path, row_groups = request.path, range(file.num_row_groups)
    fields = select_fields(_list_fields(file.schema_arrow), request)
    uncompressed_size = sum(file.metadata.row_group(row_group).total_byte_size for row_group in row_groups)
    check_compression_ratio(max(uncompressed_size, file.metadata.num_rows), compressed_size, path)
    if request.output:
        check_in_memory_size(uncompressed_size, path)
    edits: dict[int, str] = {}
    row_index = decoded_bytes = 0
    for row_group in row_groups:
        for batch in file.iter_batches(
            _ROWS_PER_BATCH, [row_group], list(map(".".join, fields)), use_threads=False
        ):
            check_compression_ratio(decoded_bytes := decoded_bytes + batch.nbytes, compressed_size, path)
            for source, target in zip(
                *(_get_column_texts(batch, field, path) for field in fields), strict=True
            ):
                if max(len(source), len(target)) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, row {row_index + 1}: {LINE_TOO_LONG_MESSAGE}")
                if source.strip() or target.strip():
                    yield TranslationUnit(
                        source, target, f"row {row_index + 1}", partial(edits.__setitem__, row_index)
                    )
                row_index += 1
    if request.output:
        pq.write_table(_apply_edits(file.read(use_threads=False), fields[1], edits), request.output)


def _list_fields(schema: Any) -> list[FieldPath]:
    nested = [
        field.type for field in schema if field.name == TRANSLATION_FIELD and pa.types.is_struct(field.type)
    ]
    return (
        [(TRANSLATION_FIELD, field.name) for field in nested[0]]
        if nested
        else [(name,) for name in schema.names]
    )


def _get_column_texts(batch: Any, field: FieldPath, path: Path) -> list[str]:
    values = batch.column(field[0]).to_pylist()
    if len(field) > 1:
        values = [value and value[field[1]] for value in values]
    if not all(isinstance(value, str | None) for value in values):
        raise InputError(f"{path}: the column {'.'.join(field)} does not contain strings")
    return [value or "" for value in values]


def _apply_edits(table: Any, field: FieldPath, edits: dict[int, str]) -> Any:
    column = table.schema.field(field[0])
    values = table.column(field[0]).to_pylist()
    for row_index, new_text in edits.items():
        container, key = (values, row_index) if len(field) == 1 else (values[row_index], field[1])
        [container[key]] = patch_text_runs([container[key] or ""], new_text)
    return table.set_column(table.schema.get_field_index(field[0]), column, pa.array(values, column.type))
