"""Read and rewrite Excel workbooks."""

import copy
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from equimt_core.errors import InputError
from equimt_core.io.archives import ZipReader, check_in_memory_size, read_all_bytes
from equimt_core.io.encoding import decode_file
from equimt_core.io.escaped_text import decode_tokens, edit_tokens, replace_spans, tokenize
from equimt_core.io.text_edits import patch_text_runs
from equimt_core.io.xml_editing import find_elements
from equimt_core.tables.types import CellEdits, Row, Sheet

_MAIN_NAMESPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_NAMESPACE_DECLARATION_PATTERN = re.compile(rb' xmlns(?::[^=]+)?="[^"]*"')
_CHARACTER_ESCAPE_PATTERN = "_x[0-9A-Fa-f]{4}_"


class Workbook:
    """A `Table` in an .xlsx or .xlsm file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = BytesIO(read_all_bytes(path))
        with self._translate_parse_errors(), warnings.catch_warnings(action="ignore"):
            self._archive = zipfile.ZipFile(data)
            check_in_memory_size(sum(part.file_size for part in self._archive.infolist()), path)
            reader = ExcelReader(data, read_only=True, data_only=True, keep_links=False)
            reader.read()
            self._workbook = reader.wb
            self._part_by_sheet = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}

    @contextmanager
    def _translate_parse_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # openpyxl propagates arbitrary parser exceptions
            raise InputError(f"{self.path} is not a readable .xlsx workbook: {error}") from None

    def iterate_sheets(self) -> Iterator[Sheet]:
        """Yield the worksheets in file order."""
        return (Sheet(sheet.title, self._iterate_rows(sheet)) for sheet in self._workbook.worksheets)

    def _iterate_rows(self, sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # some writers store wrong dimensions, which would omit rows
        with self._translate_parse_errors():
            for row_number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                yield row_number, ["" if value is None else unescape(str(value)) for value in values]

    def save(self, output: Path, edits: CellEdits) -> None:
        """Write a copy of the workbook to `output`, with `edits` applied directly to the sheets' XML.

        Saving through openpyxl would lose drawings and the cached results of formulas.
        """
        edits_by_part: dict[str, dict[str, str]] = {}
        for (sheet, row_number, column_index), new_text in edits.items():
            part = self._part_by_sheet[sheet]
            reference = f"{get_column_letter(column_index + 1)}{row_number}"
            edits_by_part.setdefault(part, {})[reference] = new_text
        shared_string_parts = [
            name for name in self._archive.namelist() if name.lower().endswith("sharedstrings.xml")
        ]
        shared_strings = (
            self._parse_part(shared_string_parts[0]).findall(f"{_MAIN_NAMESPACE}si")
            if shared_string_parts
            else []
        )
        with self._translate_parse_errors():
            contents = {
                part: self._edit_sheet(part, new_texts, shared_strings)
                for part, new_texts in edits_by_part.items()
            }
        ZipReader(self._archive, self.path).write_copy(output, contents)

    def _edit_sheet(self, part: str, new_texts: dict[str, str], shared_strings: list[Any]) -> bytes:
        """Return the sheet's XML with only the cells in `new_texts`, by reference, serialised again."""
        cells = [cell for cell in self._parse_part(part).iter("{*}c") if cell.get("r") in new_texts]
        counts = Counter(cell.get("r") for cell in cells)
        if ambiguous := [reference for reference in new_texts if counts[reference] != 1]:
            raise InputError(
                f"{self.path}: cannot update cell {ambiguous[0]}: "
                f"expected 1 occurrence in the sheet XML, found {counts[ambiguous[0]]}"
            )
        file = decode_file(self._read_part(part), f"{self.path}/{part}")
        data = file.text.encode()
        spans = find_elements(data, lambda name, attributes: name == "c" and attributes.get("r") in new_texts)
        replacements = {}
        for cell, span in zip(cells, spans, strict=True):
            _set_cell_text(cell, new_texts[cell.get("r")], shared_strings)
            content = etree.tostring(cell, encoding="utf-8", with_tail=False)
            if b"xmlns" not in data[slice(*span)]:  # lxml repeats the declarations that the cell inherits
                start_tag, _, remainder = content.partition(b">")
                content = _NAMESPACE_DECLARATION_PATTERN.sub(b"", start_tag) + b">" + remainder
            replacements[span] = content
        return file.encode(replace_spans(data, replacements).decode())

    def _read_part(self, part: str) -> bytes:
        with self._translate_parse_errors():
            return self._archive.read(part)

    def _parse_part(self, part: str) -> Any:
        with self._translate_parse_errors():
            return etree.fromstring(self._read_part(part), etree.XMLParser(resolve_entities=False))


def _set_cell_text(cell: Any, new_text: str, shared_strings: list[Any]) -> None:
    """Store `new_text` in `cell` as an inline string, never a formula, keeping the formatted runs."""
    string = cell.find(f"{_MAIN_NAMESPACE}is")
    if cell.get("t") == "s":
        string = copy.deepcopy(shared_strings[int(cell.findtext(f"{_MAIN_NAMESPACE}v"))])
        string.tag = f"{_MAIN_NAMESPACE}is"
    elif string is None:
        string = etree.Element(f"{_MAIN_NAMESPACE}is")
        etree.SubElement(string, f"{_MAIN_NAMESPACE}t")
    runs = string.findall(f"{_MAIN_NAMESPACE}t") + string.findall(f"{_MAIN_NAMESPACE}r/{_MAIN_NAMESPACE}t")
    run_tokens = [tokenize(run.text or "", _CHARACTER_ESCAPE_PATTERN, unescape) for run in runs]
    for run, tokens, text in zip(
        runs, run_tokens, patch_text_runs(list(map(decode_tokens, run_tokens)), new_text), strict=True
    ):
        run.text = edit_tokens(tokens, text, str)
        if text != text.strip():
            run.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    cell[:] = [string]
    cell.set("t", "inlineStr")
