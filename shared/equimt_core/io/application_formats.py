"""Detect resource and subtitle files, whose lines are not sentences."""

import re
from collections.abc import Sequence

from equimt_core.errors import InputError

_FORMAT_SUFFIXES = {
    "a Fluent": ".ftl",
    "an XML": ".xml .resx .resw .plist .stringsdict",
    "an HTML": ".html .htm .xhtml",
    "a JSON": ".json .json5 .jsonc .xcstrings",
    "a YAML": ".yaml .yml",
    "a key-value": ".properties .strings .ini .toml",
    "a gettext": ".pot .mo",
    "a subtitle": ".srt .vtt .ass .ssa .sub .sbv .ttml .dfxp",
}
"""`.arb` and `.ts` are also language codes, so those files are recognised by their content."""
_FORMAT_BY_SUFFIX = {
    suffix: name for name, suffixes in _FORMAT_SUFFIXES.items() for suffix in suffixes.split()
}
_FORMAT_SIGNATURES = {
    "an XML": r"<\?xml\s|<(?:resources|xliff|tmx|plist|TS|tt)(?:\s+[\w:-]+=|>\s*<)",
    "an HTML": r"(?i:<!DOCTYPE html|<html(?:\s+[\w:-]+=|>\s*<))",
    "a JSON": r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:\s*(?:["{\[\d-]|true|false|null)|\[\n\s*"',
    "a YAML": r"(?:---\n)?[\w-]+:\n\s+[\w-]+:\s",
    "a gettext": r'(?:msgctxt|msgid)(?:\s*"(?:[^"\\\n]|\\.)*+")++\s*msg(?:id|str)',
    "a subtitle": r"WEBVTT\b|\[Script Info\]|(?:\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *(?:-->|,\d+:)",
}
"""Patterns for the start of a file, for a pipe or a file with a generic suffix."""
_COMMENT_PATTERN = re.compile(r"#|//|/\*|;|\[[\w .-]+\]$")
_ASSIGNMENT_PATTERN = re.compile(r'-?[A-Za-z][\w.-]+ *=|"[^"]+" *= *"')
_SAMPLE_LINE_COUNT = 50


def check_suffix(name: object, suffix: str) -> None:
    """Raise InputError for the file `name` if `suffix` is that of an application format."""
    if suffix in _FORMAT_BY_SUFFIX:
        raise _create_error(name, _FORMAT_BY_SUFFIX[suffix])


def check_content(name: object, first_lines: Sequence[str]) -> None:
    """Raise InputError for the file `name` if `first_lines` are the start of an application format."""
    lines = [
        line.rstrip()
        for line in first_lines[:_SAMPLE_LINE_COUNT]
        if line.strip() and (line.startswith("[Script") or not _COMMENT_PATTERN.match(line))
    ]
    start = "\n".join(lines).lstrip()
    for format_name, signature in _FORMAT_SIGNATURES.items():
        if re.match(signature, start):
            raise _create_error(name, format_name)
    # An indented line or a closing brace continues the value above it.
    top_level_lines = [line for line in lines if not line[0].isspace() and line != "}"]
    if top_level_lines and all(map(_ASSIGNMENT_PATTERN.match, top_level_lines)):
        raise _create_error(name, "a Fluent or key-value")


def _create_error(name: object, format_name: str) -> InputError:
    return InputError(
        f"{name} is {format_name} file, which cannot be read as one sentence per line; "
        "export its strings as XLIFF, PO or a table with source and target columns"
    )
