"""Edit text in its serialised form, so that escapes, entities and line ends outside the edit keep their bytes."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from equimt_core.io.encoding import BOM
from equimt_core.io.text import replace_line_breaks
from equimt_core.io.text_edits import find_edits

EscapeFunction = Callable[[str], str]
Span = tuple[int, int]
"""A start offset and an exclusive end offset."""


class Token(NamedTuple):
    """A literal character or an escape sequence of serialised text."""

    raw: str
    character: str
    """The decoded value of `raw`: one character, or empty."""
    escape: EscapeFunction | None = None
    """Overrides the format's escaping for text written at this token, as in a CDATA section."""


def tokenize(
    raw: str,
    escape_pattern: str,
    unescape: EscapeFunction,
    decode_literal: EscapeFunction = lambda character: character,
) -> list[Token]:
    """Split `raw` into matches of `escape_pattern`, which `unescape` decodes, and literal characters.

    `decode_literal` decodes each literal character.
    """
    return [
        Token(match[0], unescape(match[0]) if match[1] else decode_literal(match[0]))
        for match in re.finditer(f"({escape_pattern})|.", raw, re.DOTALL)
    ]


def decode_line_character(character: str) -> str:
    """Return the text that `read_lines` produces for `character` inside a line."""
    return "" if character == BOM else replace_line_breaks(character)


def decode_tokens(tokens: Sequence[Token]) -> str:
    """Return the decoded text of `tokens`."""
    return "".join(token.character for token in tokens)


def edit_tokens(tokens: Sequence[Token], new_text: str, escape: EscapeFunction) -> str:
    """Return the serialised form of `new_text` that differs least from `tokens`, using `escape` for inserted text."""
    parts = [token.raw for token in tokens]
    indices = [index for index, token in enumerate(tokens) if token.character]
    if not indices:
        return "".join(parts) + escape(new_text)
    for start, end, replacement in find_edits(decode_tokens(tokens), new_text):
        for index in indices[start:end]:
            parts[index] = ""
        # An insertion follows the previous character, so that it extends that character's word.
        index = indices[start - 1 if start == end > 0 else start]
        escaped = (tokens[index].escape or escape)(replacement)
        parts[index] = parts[index] + escaped if end else escaped + parts[index]
    return "".join(parts)


def replace_spans[T: (str, bytes)](content: T, replacements: Mapping[Span, T]) -> T:
    """Return `content` with `replacements` applied. Their keys are non-overlapping (start, end) offsets."""
    parts: list[T] = []
    offset = 0
    for (start, end), replacement in sorted(replacements.items()):
        parts += content[offset:start], replacement
        offset = end
    return content[:0].join(parts) + content[offset:]
