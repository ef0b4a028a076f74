"""Read and rewrite gettext PO files: one pair per translated entry and per distinct plural form."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial

from equimt_core.errors import InputError
from equimt_core.io.archives import read_all_bytes
from equimt_core.io.encoding import BOM, decode_file, normalize_encoding
from equimt_core.io.escaped_text import Span, decode_tokens, edit_tokens, replace_spans
from equimt_core.io.text_edits import patch_text_runs
from equimt_core.parallel.po_syntax import (
    PoEntry,
    PoSyntaxError,
    escape_string,
    parse_entries,
    tokenize_strings,
)
from equimt_core.parallel.translation_unit import ReadRequest, TranslationUnit, is_reversed

_HEADER = re.compile(rb'msgid(?:\s*"")++\s*msgstr((?:\s*"(?:[^"\\\n]|\\\r?.)*+")++)', re.DOTALL)
_CHARSET_PATTERN = re.compile(rb"Content-Type:[^\n]{0,200}?charset=([\w:.-]+)")
_LANGUAGE_HEADER_PATTERN = re.compile(r"^Language:[ \t]*(\S*)", re.MULTILINE)


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield the units of the PO file `request.path`. Fuzzy, obsolete and untranslated entries are skipped."""
    catalog = _Catalog(request)
    try:
        yield from catalog.read_units()
    except PoSyntaxError as error:
        line_number = catalog.get_line_number(error.offset)
        raise InputError(f"{request.path} is not a valid PO file: line {line_number}: {error}") from None
    if request.output:
        request.output.write_bytes(catalog.serialize())


def _find_legacy_charset(data: bytes, name: object) -> str | None:
    """Return the charset that the header declares, unless it is Unicode, ASCII or a template's `CHARSET`."""
    header = _HEADER.search(data)
    match = _CHARSET_PATTERN.search(header[1]) if header else None
    if match is None or match[1] == b"CHARSET":
        return None
    try:
        charset = normalize_encoding(match[1].decode())
    except InputError:
        raise InputError(
            f"{name}: its header declares the unknown charset {match[1].decode()!r}; pass its encoding with --encoding"
        ) from None
    return None if charset.startswith(("utf", "ascii")) else charset


class _Catalog:
    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        data = read_all_bytes(request.path, request.opener)
        requested_encoding = request.options.encoding or _find_legacy_charset(data, request.path)
        self._file = decode_file(data, request.path, requested_encoding)
        text, encoding = self._file.text, self._file.encoding
        self._text = text if "\n" in text else text.replace("\r", "\n")
        self._escape_charset = "utf-8" if encoding.startswith("utf") else encoding
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", self._text))]
        self._edits: dict[Span, str] = {}

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self._line_offsets, offset)

    def read_units(self) -> Iterator[TranslationUnit]:
        entries = list(parse_entries(self._text))
        header = next(filter(self._is_header, entries), None)
        language = header and _LANGUAGE_HEADER_PATTERN.search(self._read_field(header, "msgstr"))
        hint = f"if its translations are in {self._request.target_language}, correct its Language header"
        is_swapped = is_reversed(self._request, None, language[1] if language else None, hint)
        for entry in entries:
            if not self._is_header(entry):
                for unit in self._read_entry(entry):
                    yield unit._replace(source=unit.target, target=unit.source) if is_swapped else unit

    def _is_header(self, entry: PoEntry) -> bool:
        has_context = ("msgctxt", 0) in entry.fields
        return not (entry.is_obsolete or has_context or self._read_field(entry, "msgid"))

    def _read_entry(self, entry: PoEntry) -> Iterator[TranslationUnit]:
        location = f"line {self.get_line_number(entry.offset)}"
        if entry.is_obsolete or entry.is_fuzzy:  # a fuzzy translation may be that of another sentence
            self._request.record_skip("obsolete_entries" if entry.is_obsolete else "fuzzy_entries", location)
            return
        if context := self._read_field(entry, "msgctxt"):
            location += f", context {context}"
        singular, plural = self._read_field(entry, "msgid"), self._read_field(entry, "msgid_plural")
        forms: dict[tuple[str, str], list[list[Span]]] = {}
        for (keyword, index), spans in sorted(entry.fields.items()):
            if keyword == "msgstr":
                pair = plural if index else singular, self._read_field(entry, keyword, index)
                forms.setdefault(pair, []).append(spans)
        for (source, target), fields in forms.items():
            if target.strip():
                yield TranslationUnit(source, target, location, partial(self._set_fields, fields))
            else:
                self._request.record_skip("untranslated_segments", location)

    def _read_field(self, entry: PoEntry, keyword: str, index: int = 0) -> str:
        spans = entry.fields.get((keyword, index), [])
        raw = "".join(self._text[start:end] for start, end in spans)
        if "\\" not in raw:
            return raw.replace(BOM, "")
        return "".join(map(decode_tokens, tokenize_strings(self._text, spans, self._escape_charset)))

    def _set_fields(self, fields: list[list[Span]], new_text: str) -> None:
        for spans in fields:
            strings = tokenize_strings(self._text, spans, self._escape_charset)
            # The empty string that opens a wrapped entry stays empty.
            tokens_by_span = {span: tokens for span, tokens in zip(spans, strings, strict=True) if tokens}
            texts = patch_text_runs(list(map(decode_tokens, tokens_by_span.values())), new_text)
            for (span, tokens), text in zip(tokens_by_span.items(), texts, strict=True):
                self._edits[span] = edit_tokens(tokens, text, escape_string)

    def serialize(self) -> bytes:
        return self._file.encode(replace_spans(self._file.text, self._edits))
