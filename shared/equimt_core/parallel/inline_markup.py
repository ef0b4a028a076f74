"""Read and edit the text of a TMX or XLIFF segment, which inline elements divide into text runs."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, Literal, NamedTuple

from equimt_core.io.text_edits import patch_text_runs

_WRAPPER_TAGS = {"g", "mrk", "pc", "hi"}
"""Inline elements that enclose text. The others contain native codes of the original format, or are empty."""
_STANDALONE_CODE_TAGS = {"x", "ph"}
_TRACKED_DELETIONS = {"x-sdl-deleted", "x-sdl-feedback-deleted"}
"""Trados's `mtype` values."""
_BLOCK_TAG_PATTERN = re.compile(
    r"p|br|hr|li|[uod]l|d[td]|div|h[1-6]|t[rdh]|table|blockquote|pre|section|option|title|caption"
    r"|lb|pb|line_break|paragraph|list_item|heading_level\d"
)
"""HTML tags, XLIFF and TMX code types, and Angular's placeholder names."""
_FORMAT_TAG_PATTERN = re.compile(r"[abisu]|em|strong|span|font|su[bp]|small|wbr|cf|bold|italic|underlined?")
_NON_VALUE_TAG_PATTERN = re.compile(r"img|image|input|fmt|ui|link|fnote|enote|index")
_NATIVE_TAG_NAME_PATTERN = re.compile(r"\s*</?([A-Za-z][\w:-]*)")
_TYPE_PREFIX_PATTERN = re.compile(r"^(?:x-(?:html-)?|xlf:)")
_ANGULAR_TAG_ID_PATTERN = re.compile(r"(?:(?:START|CLOSE)_(?:TAG_)?|TAG_|(?=LINE_BREAK))(\w+?)(?:_\d+)?")

_CodeKind = Literal["block", "format", "object", "value"]


class TextRun(NamedTuple):
    """A contiguous part of a segment's text, between two inline tags or in place of one."""

    text: str
    run_index: int | None
    """The index among all `text` and `tail` values of the segment. None for text that replaces an inline element."""
    placeholder: str = ""


class _InlineCode(NamedTuple):
    kind: _CodeKind
    name: str


def get_local_name(element: Any) -> str:
    """Return the tag of `element` without its namespace, or "" for a comment or processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def read_runs(segment: Any, original_data: Mapping[str, str]) -> list[TextRun]:
    """Return the runs of `segment`. `original_data` has XLIFF 2's native codes by id."""
    parts = list(_iterate_parts(segment, count(), original_data))
    next_characters, character = [], ""
    for part in reversed(parts):
        next_characters.append(character)
        if isinstance(part, TextRun):
            character = part.text[:1] or character
    runs, previous_character = [], ""
    for part, next_character in zip(parts, reversed(next_characters), strict=True):
        if (
            run := part
            if isinstance(part, TextRun)
            else _render_code(part, previous_character, next_character)
        ):
            runs.append(run)
            previous_character = run.text[-1:] or previous_character
    return runs


def _iterate_parts(
    element: Any, run_indices: Iterator[int], original_data: Mapping[str, str]
) -> Iterator[TextRun | _InlineCode]:
    run_index = next(run_indices)
    if element.text or run_index == 0:
        yield TextRun(element.text or "", run_index)
    for child in element:
        name = get_local_name(child)
        code = [_classify_code(child, name, original_data)] if name else []
        yield from code
        if name in _WRAPPER_TAGS and not _is_deleted(child):
            yield from _iterate_parts(child, run_indices, original_data)
            yield from code
        else:
            # Each descendant has a tail, and each element also has a text.
            for _ in range(sum(1 + isinstance(node.tag, str) for node in child.iter()) - 1):
                next(run_indices)
            if name == "cp":
                yield TextRun(_decode_code_point(child.get("hex", "")), None)
        yield TextRun(child.tail or "", next(run_indices))


def _classify_code(element: Any, name: str, original_data: Mapping[str, str]) -> _InlineCode:
    native_codes = [
        None if name in _WRAPPER_TAGS else element.text,
        original_data.get(element.get("dataRef") or element.get("dataRefStart")),
        *map(element.get, ("equiv-text", "equiv", "disp", "dispStart")),
    ]
    angular_tag = _ANGULAR_TAG_ID_PATTERN.fullmatch(element.get("equiv") or element.get("id", ""))
    tags = [
        *(tag[1] for code in native_codes if code and (tag := _NATIVE_TAG_NAME_PATTERN.match(code))),
        *(_TYPE_PREFIX_PATTERN.sub("", element.get(key, "")) for key in ("ctype", "type", "subType")),
        angular_tag[1] if angular_tag else "",
    ]

    def has_tag(pattern: re.Pattern[str]) -> bool:
        return any(pattern.fullmatch(tag.lower()) for tag in tags)

    if has_tag(_BLOCK_TAG_PATTERN):
        return _InlineCode("block", "")
    if name not in _STANDALONE_CODE_TAGS or has_tag(_FORMAT_TAG_PATTERN):
        return _InlineCode("format", "")
    if angular_tag or has_tag(_NON_VALUE_TAG_PATTERN):
        return _InlineCode("object", "")
    return _InlineCode("value", re.sub(r"\W", "_", element.get("id") or element.get("x") or "0"))


def _render_code(code: _InlineCode, previous_character: str, next_character: str) -> TextRun | None:
    """Return the space or placeholder that replaces `code` between `previous_character` and `next_character`."""
    if code.kind == "block":
        needs_space = (
            bool(previous_character.strip() and next_character.strip()) and next_character not in ".,:;!?)"
        )
    else:  # a standalone code between two words must not join them
        ends_word = previous_character.isalnum() or previous_character in tuple(".,:;!?")
        needs_space = code.kind != "format" and ends_word and next_character.isalnum()
    if needs_space:
        return TextRun(" ", None)
    if code.kind == "value" and not previous_character.isalnum() and not next_character.isalnum():
        return TextRun("", None, f"{{{code.name}}}")
    return None


def _decode_code_point(hexadecimal: str) -> str:
    try:
        return chr(int(hexadecimal, 16)).encode().decode()
    except (ValueError, OverflowError):  # not a number, out of range, or a surrogate
        return "\ufffd"


def _is_deleted(element: Any) -> bool:
    """Return whether `element` is a tracked deletion. Tracked changes are read as accepted."""
    return element.get("mtype") in _TRACKED_DELETIONS or element.get("{MQXliff}tctype") == "del"


def edit_runs(runs: list[TextRun], new_text: str) -> dict[int, str]:
    """Return the new text, by `run_index`, of each of `runs` that changes when the segment becomes `new_text`."""
    runs = [run for run in runs if not run.placeholder]
    edits: dict[int, str] = {}
    carried_text = ""  # inserted at an inline element, and written into the next run
    for run, text in zip(runs, patch_text_runs([run.text for run in runs], new_text), strict=True):
        if run.run_index is None:
            if text != run.text:
                carried_text += text if run.text == " " else text.replace(run.text, "", 1)
        elif carried_text + text != run.text:
            edits[run.run_index], carried_text = carried_text + text, ""
    return edits
