"""Read and rewrite XLIFF 1.2 and 2: one pair per translated segment, or per unit that has no segments."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from equimt_core.parallel.inline_markup import get_local_name
from equimt_core.parallel.translation_unit import (
    LanguageMismatchError,
    ReadRequest,
    TranslationUnit,
    is_reversed,
)
from equimt_core.parallel.xml_stream import XML_LANG, XmlDocument

_LOCKED_VALUES = ("true", "1", "locked")


class _Segment(NamedTuple):
    source: Any
    target: Any
    segment_id: str | None
    """None for an unsegmented unit."""
    is_locked: bool


def read_units(request: ReadRequest) -> Iterator[TranslationUnit]:
    """Yield the units of the XLIFF file `request.path` that are in the requested languages."""
    document = XmlDocument(request)
    hint = (
        f"if its targets are in {request.target_language}, correct its target-language, trgLang or xml:lang"
    )
    is_reversed_for = cache(partial(is_reversed, request, hint=hint))
    language_error, has_requested_languages = None, False
    for unit in document.iterate_elements("xliff", "trans-unit", "unit"):
        if unit.get("restype") == "x-gettext-domain-header":
            continue
        children = _index_children(unit)
        segments = (
            _find_xliff_2_segments(unit)
            if get_local_name(unit) == "unit"
            else _find_xliff_1_segments(children)
        )
        is_locked, file_languages = _is_locked(unit), _find_file_languages(unit)
        original_data = {data.get("id", ""): data.text or "" for data in children.get("originalData", ())}
        for segment in segments:
            location = _format_location(unit, segment.segment_id, is_trados="seg-defs" in children)
            source, target = segment.source, segment.target
            try:
                if is_reversed_for(*map(_find_language, (source, target), file_languages)):
                    source, target = target, source
            except LanguageMismatchError as error:
                language_error = language_error or error
                request.record_skip("other_language_segments", location)
                continue
            has_requested_languages = True
            is_editable = not (is_locked or segment.is_locked or _is_protected(target))
            for translation_unit in document.read_units(source, target, location, original_data):
                yield translation_unit if is_editable else translation_unit._replace(set_target=None)
    if language_error and not has_requested_languages:
        raise language_error


def _find_language(segment: Any, file_language: str | None) -> str | None:
    """Return the `xml:lang` of the enclosing `source` or `target`, which overrides `file_language`."""
    if segment is not None and get_local_name(segment) == "mrk":
        segment = next(segment.iterancestors("{*}target", "{*}seg-source"))
    return file_language if segment is None else segment.get(XML_LANG) or file_language


def _index_children(element: Any) -> dict[str, Any]:
    """Return the first child of `element` for each local name. This is several times faster than `find`."""
    return {get_local_name(child): child for child in reversed(element)}


def _find_file_languages(unit: Any) -> tuple[str | None, str | None]:
    for parent in unit.iterancestors("{*}file", "{*}xliff"):
        for source_attribute, target_attribute in (
            ("source-language", "target-language"),
            ("srcLang", "trgLang"),
        ):
            if parent.get(source_attribute) or parent.get(target_attribute):
                return parent.get(source_attribute), parent.get(target_attribute)
    return None, None


def _find_xliff_1_segments(children: dict[str, Any]) -> list[_Segment]:
    """Pair the `mrk` elements of `seg-source` and `target` by `mid`. If none match, the unit is one segment."""
    locked_ids = {
        definition.get("id")
        for definition in children.get("seg-defs", ())
        if definition.get("locked") in _LOCKED_VALUES
    }
    target = children.get("target")
    source_marks = _index_segment_marks(children.get("seg-source"))
    target_marks = _index_segment_marks(target) if source_marks else {}
    if target_marks.keys() - source_marks.keys() or (
        target_marks and len(target_marks) < len(source_marks) and _has_unsegmented_text(target)
    ):
        target_marks = {}  # reading by segments would lose some of the translation
    if not target_marks:
        return [_Segment(children.get("source"), target, None, bool(locked_ids))]
    return [
        _Segment(mark, target_marks.get(segment_id), segment_id, segment_id in locked_ids)
        for segment_id, mark in source_marks.items()
    ]


def _index_segment_marks(element: Any) -> dict[str, Any]:
    """Return the segment marks of `element` by `mid`, or {} if an id is missing or repeated.

    Trados encodes the id `4 a` of a split segment as `4_x0020_a`.
    """
    marks = [] if element is None else list(_iterate_outermost_marks(element))
    marks_by_id = {mark.get("mid", "").replace("_x0020_", " "): mark for mark in marks}
    return marks_by_id if len(marks_by_id) == len(marks) and "" not in marks_by_id else {}


def _iterate_outermost_marks(element: Any) -> Iterator[Any]:
    for child in element.iterchildren("{*}g", "{*}mrk"):
        if child.get("mtype") == "seg" and get_local_name(child) == "mrk":
            yield child
        else:
            yield from _iterate_outermost_marks(child)


def _has_unsegmented_text(element: Any) -> bool:
    """Return whether `element` has letters outside its segment marks."""
    text = "".join(filter(None, [element.text, *(child.tail for child in element)]))
    wrappers = (child for child in element.iterchildren("{*}g", "{*}mrk") if child.get("mtype") != "seg")
    return any(map(str.isalpha, text)) or any(map(_has_unsegmented_text, wrappers))


def _find_xliff_2_segments(unit: Any) -> Iterator[_Segment]:
    """Yield the segments of `unit`. If there are several, a missing id defaults to the segment's position."""
    segments = unit.findall("{*}segment")
    for position, segment in enumerate(segments, 1):
        segment_id = segment.get("id") or (str(position) if len(segments) > 1 else None)
        children = _index_children(segment)
        yield _Segment(
            children.get("source"), children.get("target"), segment_id, segment.get("translate") == "no"
        )


def _is_locked(unit: Any) -> bool:
    """Return whether `unit` is locked, by `translate="no"` or by a CAT tool's own attribute.

    memoQ and Phrase each have a `locked` attribute. The range that an `sm` element protects may span several
    segments, so it locks the whole unit.
    """
    translate_values = (node.get("translate") for node in (unit, *unit.iterancestors()))
    return (
        next(filter(None, translate_values), "yes") == "no"
        or any(name.endswith("}locked") and value.lower() in _LOCKED_VALUES for name, value in unit.items())
        or any(
            node.get("translate") == "no" or node.get("lock_status") == "locked"  # WorldServer
            for node in unit.iter("{*}sm", "{*}status")
        )
    )


def _is_protected(target: Any) -> bool:
    """Return whether `target` has protected text. The other words must agree with it, so none may change."""
    if target is None or (len(target) == 0 and get_local_name(target) != "mrk"):
        return False
    marks = (*target.iterancestors("{*}mrk"), *target.iter("{*}mrk"))
    return any(mark.get("mtype") == "protected" or mark.get("translate") == "no" for mark in marks)


def _format_location(unit: Any, segment_id: str | None, is_trados: bool) -> str:
    """Return the location of `unit` and `segment_id` as the authoring tool displays it.

    An id is unique only within its file or unit. Trados numbers segments per file, and does not display units.
    """
    file: Any = next(unit.iterancestors("{*}file"), {})
    document_name = (file.get("original") or file.get("id") or "").rpartition("\\")[2]
    if is_trados and segment_id:
        parts = [document_name, f"segment {segment_id}"]
    elif unit.get("id"):
        parts = [
            document_name and f"file {document_name}",
            f"unit {unit.get('id')}",
            segment_id and f"segment {segment_id}",
        ]
    else:
        parts = [f"line {unit.sourceline}", segment_id and f"segment {segment_id}"]
    return ", ".join(filter(None, parts))
