"""Safe, streaming XML parsing and byte-preserving rewriting, shared by the TMX and XLIFF readers."""

import codecs
from collections.abc import Iterator, Mapping
from functools import partial
from io import BufferedIOBase, BytesIO
from itertools import count
from pathlib import Path
from typing import Any
from xml.parsers import expat

from lxml import etree

from equimt_core.errors import InputError
from equimt_core.io.archives import MAX_IN_MEMORY_BYTES, read_all_bytes
from equimt_core.io.encoding import decode_file, decode_stream
from equimt_core.io.escaped_text import replace_spans
from equimt_core.io.text import LINE_TOO_LONG_MESSAGE, MAX_LINE_CHARACTERS
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.io.xml_editing import edit_text_run, find_elements, find_text_runs
from equimt_core.parallel.inline_markup import TextRun, edit_runs, get_local_name, read_runs
from equimt_core.parallel.translation_unit import ReadRequest, TranslationUnit

MAX_DEPTH = 256
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_BLOCK_SIZE = 1 << 15
_IS_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")
_SEGMENT_TAGS = ("seg", "source", "target", "mrk", "sub")
"""The elements whose text can be changed."""
_UTF16_PREFIXES = {
    "utf-16-le": (codecs.BOM_UTF16_LE, b"<\0"),
    "utf-16-be": (codecs.BOM_UTF16_BE, b"\0<"),
}
"""The byte order of a UTF-16 document, from appendix F of the XML specification."""
_HINT_BY_ERROR_CODE = {
    etree.ErrorTypes.ERR_INVALID_CHAR: "; XML forbids control characters, so replace it with a space",
    etree.ErrorTypes.ERR_INVALID_ENCODING: "; pass the file's encoding with --encoding",
}


class XmlDocument:
    """The XML file of a `ReadRequest`, parsed incrementally, with the edits to write back."""

    def __init__(self, request: ReadRequest) -> None:
        self._request = request
        self._pending_edits: dict[Any, dict[int, str]] = {}
        """New text runs by element, in the current unit."""
        self._edits: dict[int, dict[int, str]] = {}
        """New text runs of finished units, by the element's index among `_SEGMENT_TAGS` in end-tag order."""
        self._segment_indices = count()

    def iterate_elements(self, root_name: str, *names: str) -> Iterator[Any]:
        """Yield each element whose tag is in `names` at its end tag, and then free it.

        The root element must be `root_name`. After the last element, write `request.output` if it is set.
        """
        request, path = self._request, self._request.path
        original = read_all_bytes(path, request.opener) if request.output else b""
        # Trados embeds the original document as one text node, which libxml2 accepts only with `huge_tree`.
        parser = etree.XMLPullParser(
            tag=[f"{{*}}{name}" for name in (names + _SEGMENT_TAGS if request.output else names)],
            encoding="utf-8" if request.options.encoding else None,
            resolve_entities=False,
            no_network=True,
            huge_tree=True,
        )
        segments: list[Any] = []
        with BytesIO(original) if request.output else request.opener(path) as stream:
            try:
                for batch in _parse_batches(parser, _read_blocks(stream, request), path):
                    _check_document(batch[0].getroottree(), root_name, path)
                    for element in batch:
                        if get_local_name(element) in _SEGMENT_TAGS:
                            segments.append(element)
                            continue
                        yield element
                        if request.output:
                            self._finish_unit(element, segments)
                        _free_element(element)
                tree = parser.close().getroottree()
                _check_document(tree, root_name, path)
            except etree.XMLSyntaxError as error:
                if "Excessive depth" in error.msg:
                    raise _create_depth_error(path) from None
                hint = _HINT_BY_ERROR_CODE.get(error.code, "")
                raise InputError(
                    f"{path} is not well-formed XML: {normalize_whitespace(error.msg)}{hint}"
                ) from None
            except etree.XPathEvalError:  # libxml2 limits a node set to ten million nodes
                raise InputError(f"{path} has too many elements between two units") from None
        if request.output:
            request.output.write_bytes(self._serialize(original, tree.docinfo.encoding))

    def read_units(
        self, source: Any, target: Any, location: str, original_data: Mapping[str, str]
    ) -> Iterator[TranslationUnit]:
        """Yield the unit of the elements `source` and `target` at `location`, and then those of their sub-flows.

        Either element may be None. `original_data` has XLIFF 2's native codes by id.
        """
        source_runs, target_runs = (self._read_runs(side, original_data) for side in (source, target))
        source_text = "".join([run.text for run in source_runs])
        target_text = "".join([run.text for run in target_runs])
        if max(len(source_text), len(target_text)) > MAX_LINE_CHARACTERS:
            raise InputError(f"{self._request.path}, {location}: {LINE_TOO_LONG_MESSAGE}")
        if source_text.strip() and target_text.strip():
            set_target = partial(self._set_text, target, target_runs)
            with_placeholders = "".join([run.placeholder or run.text for run in source_runs])
            yield TranslationUnit(source_text, target_text, location, set_target, with_placeholders)
        elif source_text.strip():
            self._request.record_skip("untranslated_segments", location)
        elif target_text.strip():
            self._request.record_skip("unpaired_segments", location)
        if len(source_runs) > 1 or len(target_runs) > 1:
            source_flows, target_flows = _find_sub_flows(source), _find_sub_flows(target)
            for flow_number, key in enumerate(source_flows | target_flows, 1):
                flow_location = f"{location}, sub-flow {flow_number}"
                yield from self.read_units(source_flows.get(key), target_flows.get(key), flow_location, {})

    def _read_runs(self, segment: Any, original_data: Mapping[str, str]) -> list[TextRun]:
        if segment is None or len(segment) == 0:
            return [] if segment is None else [TextRun(segment.text or "", 0)]
        for entity in segment.iter(etree.Entity):
            raise InputError(
                f"{self._request.path}, line {segment.sourceline}: the entity {entity.text} is not defined"
            )
        return read_runs(segment, original_data)

    def _set_text(self, segment: Any, runs: list[TextRun], new_text: str) -> None:
        self._pending_edits[segment] = edit_runs(runs, new_text)

    def _finish_unit(self, unit: Any, segments: list[Any]) -> None:
        """Index the pending edits of `segments`, which ended since the previous unit, and clear that list."""
        if any(get_local_name(parent) in _SEGMENT_TAGS for parent in unit.iterancestors()):
            raise InputError(
                f"{self._request.path}, line {unit.sourceline}: a unit inside a segment cannot be written back"
            )
        for segment, index in zip(segments, self._segment_indices, strict=False):
            if edits := self._pending_edits.pop(segment, None):
                self._edits[index] = edits
        segments.clear()

    def _serialize(self, original: bytes, declared_encoding: str) -> bytes:
        path = self._request.path
        utf16_codecs = [name for name, prefixes in _UTF16_PREFIXES.items() if original.startswith(prefixes)]
        file = decode_file(
            original, path, self._request.options.encoding or [*utf16_codecs, declared_encoding][0]
        )
        data = file.text.encode()
        try:
            segments = find_elements(data, lambda name, _: name in _SEGMENT_TAGS)
        except expat.ExpatError as error:  # libxml2 accepts more names than expat does
            raise InputError(f"{path} can be read, but not written back: {error}") from None
        replacements = {}
        for segment_index, edits in self._edits.items():
            for run_index, (start, end) in enumerate(find_text_runs(data, segments[segment_index])):
                if run_index in edits:
                    raw = edit_text_run(data[start:end].decode(), edits[run_index], file.encoding)
                    replacements[start, end] = raw.encode()
        return file.encode(replace_spans(data, replacements).decode())


def _find_sub_flows(segment: Any) -> dict[tuple[str, int], Any]:
    """Return the outermost `sub` elements of `segment`, by their code's id and their index under that id."""
    flows_by_id: dict[str, list[Any]] = {}
    for flow in () if segment is None else segment.iterdescendants("{*}sub"):
        if next(flow.iterancestors("{*}sub"), segment) is segment:
            code = flow.getparent()
            flows_by_id.setdefault(code.get("id") or code.get("x", ""), []).append(flow)
    return {
        (code_id, index): flow for code_id, flows in flows_by_id.items() for index, flow in enumerate(flows)
    }


def _read_blocks(stream: BufferedIOBase, request: ReadRequest) -> Iterator[bytes]:
    """Yield the document's bytes, transcoded to UTF-8 if the user overrides its declared encoding."""
    if request.options.encoding:
        return (text.encode() for text, _ in decode_stream(stream, request.path, request.options.encoding))
    return iter(partial(stream.read, _BLOCK_SIZE), b"")


def _parse_batches(parser: Any, blocks: Iterator[bytes], path: Path) -> Iterator[list[Any]]:
    """Yield the elements that end in each block, if any do."""
    buffered_bytes = 0
    for block in blocks:
        parser.feed(block)
        buffered_bytes += len(block)
        if batch := [element for _, element in parser.read_events()]:
            buffered_bytes = 0
            yield batch
        elif buffered_bytes > MAX_IN_MEMORY_BYTES:
            raise InputError(f"{path} exceeds the limit of {MAX_IN_MEMORY_BYTES >> 20} MB between two units")


def _free_element(element: Any) -> None:
    """Free the content of `element` and all that precedes it, at every level."""
    element.clear()
    for parent in element.iterancestors():
        while element.getprevious() is not None:
            del parent[0]
        element = parent


def _check_document(tree: Any, root_name: str, path: Path) -> None:
    if (actual_name := get_local_name(tree.getroot())) != root_name:
        raise InputError(f"{path}: the root element is <{actual_name}>, expected <{root_name}>")
    if tree.docinfo.internalDTD is not None and tree.docinfo.internalDTD.entities():
        raise InputError(
            f"{path} declares XML entities, which are not expanded; replace them with their text"
        )
    if _IS_TOO_DEEP(tree):
        raise _create_depth_error(path)


def _create_depth_error(path: Path) -> InputError:
    return InputError(f"{path}: element nesting exceeds the maximum depth of {MAX_DEPTH}")
