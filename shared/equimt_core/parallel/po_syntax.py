"""Parse gettext PO files with the grammar that `msgfmt` accepts. Strings keep their offsets, for in-place editing."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from equimt_core.io.escaped_text import Span, Token

_STRING_CONTENT = r'(?:[^"\\\n]|\\\r\n|\\.)*+'
_TOKEN_PATTERN = re.compile(
    rf"""(?:[\s\ufeff]|\\\r?\n)*+(?:
      (?P<obsolete>\#~(?!\|))
    | (?P<comment>\#(?:\\\r?\n|[^\n])*+)
    | (?P<keyword>(?:[a-z_]|\\\r?\n)++)(?:\s*\[\s*(?P<index>[0-9]{{1,9}})\s*\])?
    | "(?P<string>{_STRING_CONTENT})"
    | (?P<invalid>.)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_FUZZY_FLAG_PATTERN = re.compile(r"#[,!=](?:.*[\s,])?fuzzy(?:[\s,]|$)")
_STRING_TOKEN_PATTERN = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(\r?\n)|([ntbrfva\\\"]))|.", re.DOTALL)
_CONTROL_ESCAPES = dict(zip("ntbrfva", "\n\t\b\r\f\v\a", strict=True))
_ESCAPE_TABLE = str.maketrans(
    {"\\": "\\\\", '"': '\\"'} | {character: f"\\{letter}" for letter, character in _CONTROL_ESCAPES.items()}
)
_PREVIOUS_KEYWORDS = {
    "domain": ("", "domain", "msgstr"),
    "msgctxt": ("", "domain", "msgstr"),
    "msgid": ("", "domain", "msgstr", "msgctxt"),
    "msgid_plural": ("msgid",),
    "msgstr": ("msgid", "msgid_plural", "msgstr"),
}
"""By keyword, the keywords that may precede it."""


class PoSyntaxError(Exception):
    """A syntax error at the character `offset` of a PO file."""

    def __init__(self, offset: int, reason: str) -> None:
        super().__init__(reason)
        self.offset = offset


@dataclass
class PoEntry:
    """One entry of a PO file: its flags and the spans of its strings."""

    offset: int
    """The character offset of the entry's first comment or keyword."""
    is_fuzzy: bool = False
    is_obsolete: bool = False
    fields: dict[tuple[str, int], list[Span]] = field(default_factory=dict)
    """The span of the content of each quoted string, by keyword and plural index."""


def parse_entries(text: str) -> Iterator[PoEntry]:
    """Yield the entries of `text`, whose lines end in LF or CRLF."""
    entry: PoEntry | None = None
    keyword = ""
    strings: list[Span] | None = None
    for token in _TOKEN_PATTERN.finditer(text):
        if (kind := "keyword" if token["keyword"] else token.lastgroup) is None:
            break
        offset = token.start(kind)
        if kind == "string" and strings is not None:
            strings.append(token.span(kind))
            continue
        if kind == "obsolete":  # a prefix of each line of an obsolete entry
            continue
        next_keyword = re.sub(r"\\\r?\n", "", token["keyword"] or "")
        if kind in ("string", "invalid") or strings == []:
            raise PoSyntaxError(offset, f"unexpected {text[offset : offset + 20].splitlines()[0]!r}")
        if entry and keyword in ("msgstr", "domain") and next_keyword != "msgstr":
            if keyword == "msgstr":
                yield entry
            entry, keyword = None, ""
        entry = entry or PoEntry(offset)
        if kind == "comment":
            entry.is_fuzzy |= bool(_FUZZY_FLAG_PATTERN.match(token[kind]))
            strings = None
        else:
            strings = _add_field(entry, token, next_keyword, keyword)
            keyword = next_keyword
    if strings == [] or keyword not in _PREVIOUS_KEYWORDS["domain"]:
        raise PoSyntaxError(len(text.rstrip()), "the last entry is incomplete")
    if entry and keyword == "msgstr":
        yield entry


def _add_field(entry: PoEntry, token: re.Match[str], keyword: str, previous_keyword: str) -> list[Span]:
    key = keyword, int(token["index"] or 0)
    if previous_keyword not in _PREVIOUS_KEYWORDS.get(keyword, ()) or key in entry.fields:
        raise PoSyntaxError(token.start("keyword"), f"unexpected {keyword[:20]!r}")
    entry.is_obsolete |= token.string.endswith("#~", 0, token.start())
    return entry.fields.setdefault(key, [])


def tokenize_strings(text: str, spans: list[Span], charset: str) -> list[list[Token]]:
    """Return the tokens of each of `spans` in `text`. Octal and hexadecimal escapes are bytes in `charset`."""
    decoder = codecs.getincrementaldecoder(charset)()
    strings: list[list[Token]] = []
    try:
        for start, end in spans:
            strings.append([])
            for match in _STRING_TOKEN_PATTERN.finditer(text, start, end):
                octal, hexadecimal, line_continuation, letter = match.groups()
                if octal or hexadecimal:
                    byte = (int(octal, 8) if octal else int(hexadecimal[-2:], 16)) & 0xFF
                    character = decoder.decode(bytes([byte]))
                    _append_byte_escape(strings[-1], match[0], character)
                else:
                    character = _CONTROL_ESCAPES.get(letter, letter) or match[0]
                    is_ignored = line_continuation or character == "\ufeff"
                    strings[-1].append(Token(match[0], "" if is_ignored else character))
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise PoSyntaxError(spans[0][0], f"an escape sequence is not valid {charset}") from None
    return strings


def _append_byte_escape(tokens: list[Token], raw: str, character: str) -> None:
    """Append the escape `raw` to `tokens`, merging the bytes of a multi-byte character into one token."""
    if tokens and not tokens[-1].character and tokens[-1].raw[-1].isalnum():
        raw = tokens.pop().raw + raw
    tokens.append(Token(raw, character, _escape_after_byte))


def _escape_after_byte(text: str) -> str:
    """Escape `text` for insertion after a byte escape.

    A leading hexadecimal digit would extend that escape, so it starts a new string.
    """
    return ('" "' if re.match("[0-9a-fA-F]", text) else "") + escape_string(text)


def escape_string(text: str) -> str:
    """Return `text` with backslashes, quotation marks and control characters escaped for a PO string."""
    return text.translate(_ESCAPE_TABLE)
