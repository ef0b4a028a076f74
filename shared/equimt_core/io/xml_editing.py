"""Edit the character data of an XML document in place. Serialising a parsed tree would reformat its markup."""

import re
from collections.abc import Callable, Iterator
from xml.parsers import expat
from xml.sax.saxutils import escape

from equimt_core.io.escaped_text import Span, Token, edit_tokens, tokenize

_MARKUP_PATTERN = re.compile(
    rb"""(<!\[CDATA\[.*?\]\]>)|<!--.*?-->|<\?.*?\?>|<(?:[^>"']|"[^"]*"|'[^']*')*+>""", re.DOTALL
)
_CDATA_SECTION_PATTERN = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_LINE_END = r"\r\n?"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


def find_elements(data: bytes, is_selected: Callable[[str, dict[str, str]], bool]) -> list[Span]:
    """Return the span of each element of the UTF-8 `data` whose local name and attributes satisfy `is_selected`.

    Elements are in the order of their end tags. lxml reports only line numbers, so this uses expat.
    """
    parser = expat.ParserCreate("utf-8")
    starts: list[int | None] = []
    spans: list[Span] = []

    def find_tag_end(offset: int) -> int:
        tag = _MARKUP_PATTERN.match(data, offset)
        return tag.end() if tag else offset

    def start_element(name: str, attributes: dict[str, str]) -> None:
        starts.append(parser.CurrentByteIndex if is_selected(name.rpartition(":")[2], attributes) else None)

    def end_element(_: str) -> None:
        if (start := starts.pop()) is not None:
            end = find_tag_end(start)
            spans.append(
                (start, end if data.endswith(b"/>", 0, end) else find_tag_end(parser.CurrentByteIndex))
            )

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.Parse(data, True)
    return spans


def find_text_runs(data: bytes, element: Span) -> Iterator[Span]:
    """Yield the spans of `data` between the tags, comments and processing instructions of `element`.

    They are lxml's `text` and `tail` values in document order, so an empty-element tag has an empty run.
    """
    offset = None
    for markup in _MARKUP_PATTERN.finditer(data, *element):
        if markup[1]:  # a CDATA section is character data
            continue
        if offset is not None:
            yield offset, markup.start()
        offset = markup.end()
        if markup[0].endswith(b"/>") and not markup[0].startswith(b"<!"):
            yield offset, offset


def edit_text_run(raw: str, new_text: str, encoding: str) -> str:
    """Return the character data `raw`, edited so that it decodes to `new_text` and is representable in `encoding`."""

    def escape_text(text: str) -> str:
        return escape(text).encode(encoding, "xmlcharrefreplace").decode(encoding)

    def escape_cdata(text: str) -> str:
        is_safe = not re.search(r"[]>]", text) and escape_text(text) == escape(text)
        return text if is_safe else f"]]>{escape_text(text)}<![CDATA["

    tokens: list[Token] = []
    for index, section in enumerate(_CDATA_SECTION_PATTERN.split(raw)):
        if index % 2 == 0:
            tokens += tokenize(section, rf"&[^;]+;|{_LINE_END}", _unescape)
        else:
            content = [
                token._replace(escape=escape_cdata) for token in tokenize(section, _LINE_END, _unescape)
            ]
            tokens += Token("<![CDATA[", ""), *content, Token("]]>", "")
    return edit_tokens(tokens, new_text, escape_text)


def _unescape(raw: str) -> str:
    if raw.startswith("&#"):
        return chr(int(raw[3:-1], 16) if raw[2] == "x" else int(raw[2:-1].lstrip("0")))
    return _ENTITIES.get(raw, "\n")
