"""Read and rewrite JSON Lines: one pair per object, in top-level fields or nested under `translation`."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any

from equimt_core.errors import InputError
from equimt_core.io.archives import read_all_bytes
from equimt_core.io.encoding import BOM, decode_file
from equimt_core.io.escaped_text import decode_line_character, decode_tokens, edit_tokens, tokenize
from equimt_core.io.text import read_lines, replace_line_breaks, split_raw_lines
from equimt_core.io.text_edits import patch_text_runs
from equimt_core.parallel.field_selection import TRANSLATION_FIELD, FieldPath, select_fields
from equimt_core.parallel.translation_unit import ReadRequest, TranslationUnit

MAX_DEPTH = 100

# Numbers keep their literal text. NaN, which pandas writes for a missing string, becomes None.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_TOKEN_PATTERN = re.compile(r'"(?:[^"\\]|\\\ufeff*+.)*+"?|[][{},:]|[^][{},:"\s\ufeff]+')
_ESCAPE_PATTERN = r"(?i:\\ u d [89ab] \w \w \\ u d [c-f] \w \w)|\\ u \w \w \w \w|\\ .".replace(
    " ", f"{BOM}*+"
)
"""A surrogate pair or one escape. `read_lines` drops U+FEFF wherever it occurs, so it may be inside either."""
_DEPTH_CHANGE_BY_TOKEN = {"{": 1, "[": 1, "}": -1, "]": -1}
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield a unit for each JSON object in `request.path` that has a source or a target text."""
    fields: tuple[FieldPath, FieldPath] | None = None
    edits: dict[int, str] = {}
    for line_index, line in enumerate(read_lines(request.path, request.options.encoding)):
        if not line.strip():
            continue
        try:
            record = _parse_record(line)
            fields = fields or select_fields(_list_fields(record), request)
            source, target = _get_field_text(record, fields[0]), _get_field_text(record, fields[1])
        except _InvalidLineError as error:
            raise InputError(f"{request.path}, line {line_index + 1}: {error}") from None
        if source.strip() or target.strip():
            yield TranslationUnit(
                source, target, f"line {line_index + 1}", partial(edits.__setitem__, line_index)
            )
    if request.output and fields:
        file = decode_file(read_all_bytes(request.path), request.path, request.options.encoding)
        lines, ensure_ascii = split_raw_lines(file.text), file.text.isascii() and "\\u" in file.text
        for line_index, new_text in edits.items():
            lines[line_index] = _replace_field_value(lines[line_index], fields[1], new_text, ensure_ascii)
        request.output.write_bytes(file.encode("".join(lines)))


class _InvalidLineError(Exception):
    """A line is not a valid record. `read_units` adds the path and line number to the message."""


def _parse_record(line: str) -> dict[str, Any]:
    if line.count("{") + line.count("[") > MAX_DEPTH:
        depths = accumulate(_DEPTH_CHANGE_BY_TOKEN.get(token, 0) for token in _TOKEN_PATTERN.findall(line))
        if max(depths) > MAX_DEPTH:
            raise _InvalidLineError(f"nesting exceeds the limit of {MAX_DEPTH} levels")
    try:
        record = _DECODER.decode(line.strip())
    except json.JSONDecodeError as error:
        raise _InvalidLineError(
            f"expected one JSON object per line ({error.msg}, column {error.colno})"
        ) from None
    if not isinstance(record, dict):
        raise _InvalidLineError(
            "not a JSON object; JSON Lines has one object per line and no enclosing array"
        )
    return record


def _list_fields(record: dict[str, Any]) -> list[FieldPath]:
    nested = record.get(TRANSLATION_FIELD)
    return (
        [(TRANSLATION_FIELD, name) for name in nested]
        if isinstance(nested, dict)
        else [(name,) for name in record]
    )


def _get_field_text(value: Any, field: FieldPath) -> str:
    try:
        for name in field:
            value = value[name]
    except (KeyError, TypeError):
        raise _InvalidLineError(f"missing field {'.'.join(field)}, which the first object has") from None
    if value is None:
        return ""
    if not isinstance(value, str) or (not value.isascii() and _SURROGATE_PATTERN.search(value)):
        raise _InvalidLineError(f"{'.'.join(field)} is not a valid string")
    return value


def _replace_field_value(line: str, field: FieldPath, new_text: str, ensure_ascii: bool) -> str:
    """Return `line` with the value of `field` changed to `new_text`.

    The line is edited in place, because `json.dumps` would reformat the other fields.
    """
    key_path: list[str] = []
    previous_token, value_span = "", (0, 0)
    # Normalise line breaks as the reader does. This preserves offsets.
    for token in _TOKEN_PATTERN.finditer(replace_line_breaks(line)):
        if previous_token == ":" and tuple(key_path) == field:
            value_span = token.span()
        if token[0] == ":":
            key_path[-1] = _DECODER.decode(previous_token.replace(BOM, ""))
        elif token[0] in _DEPTH_CHANGE_BY_TOKEN:
            key_path = [*key_path, ""] if _DEPTH_CHANGE_BY_TOKEN[token[0]] > 0 else key_path[:-1]
        previous_token = token[0]
    start, end = value_span
    # An unquoted value is a number or null.
    content = line[start + 1 : end - 1] if line[start] == '"' else ""
    tokens = tokenize(
        content,
        _ESCAPE_PATTERN,
        lambda raw: _DECODER.decode(f'"{raw}"'.replace(BOM, "")),
        decode_line_character,
    )
    [text] = patch_text_runs([decode_tokens(tokens)], new_text)
    content = edit_tokens(
        tokens, text, lambda inserted_text: json.dumps(inserted_text, ensure_ascii=ensure_ascii)[1:-1]
    )
    return f'{line[:start]}"{content}"{line[end:]}'
