"""Split text into tokens with character offsets."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate
from unicodedata import normalize

from equimt_gender.lexicon import Span, parse_word_set

_TOKEN_PATTERN = re.compile(r"\w[\w\u0300-\u036f]*(?:-[\w\u0300-\u036f]+)*|\S")
_TAG_PATTERN = re.compile(r"</?\w[^<>]*>")
_VALUE_TAG_PATTERN = re.compile(r"<(?:x|ph)\b[^<>]*/>")
VALUE_MARKER = "\N{OBJECT REPLACEMENT CHARACTER}"
"""The token that replaces an inline placeholder tag."""
# "{name}", "%s", "$name", an XLIFF tag, or the marker or double space that replaces a tag in a parsed bilingual file.
_PLACEHOLDER_PATTERN = re.compile(rf"\{{|(?<!\d)%\S|\$[^\W\d]|<(?:x|ph)\b|{VALUE_MARKER}|(?<=\w)  (?=\w)")
_PLACEHOLDER_SEARCH_LENGTH = 300
_ABBREVIATIONS = parse_word_set(
    "mr mrs ms dr prof st jr gen gov sen rev lt col sr sra srta dra profa lic ing ee rr"
)
# The padding makes `words[count]`, the end of the text, a valid index. Read neighbouring tokens with the accessors.
_PADDING = [""] * 4


class Tokens:
    """The words and punctuation marks of `text`. Markup is skipped, so it never separates an article from its noun.

    `words` has the lower-case NFC tokens and `surface_forms` the original ones. Both end with padding, which
    `count` excludes. The `get_...` accessors accept any index: a token outside the text is the empty string, and
    a range is clipped to the text.
    """

    __slots__ = ("_original_text", "_spans", "_text", "count", "surface_forms", "words")

    def __init__(self, text: str) -> None:
        self._original_text = text
        if "<" in text:
            text = _VALUE_TAG_PATTERN.sub(lambda tag: VALUE_MARKER.ljust(len(tag[0])), text)
            text = _TAG_PATTERN.sub(lambda tag: " " * len(tag[0]), text)
        self._text = text.replace("’", "'")
        self._spans: list[Span] = []
        surface_forms = _TOKEN_PATTERN.findall(self._text)
        self.count = len(surface_forms)
        self.words: list[str] = normalize("NFC", " ".join(surface_forms).lower()).split() + _PADDING
        self.surface_forms: list[str] = surface_forms + _PADDING

    @property
    def spans(self) -> list[Span]:
        """The character span of each token."""
        if not self._spans:
            self._spans = list(map(re.Match.span, _TOKEN_PATTERN.finditer(self._text)))
        return self._spans

    def get_word(self, index: int) -> str:
        """Return the lower-case token at `index`."""
        return self.words[index] if 0 <= index < self.count else ""

    def get_previous_word(self, index: int, distance: int = 1) -> str:
        """Return the lower-case token `distance` positions before `index`."""
        index -= distance
        return self.words[index] if 0 <= index < self.count else ""

    def get_next_word(self, index: int, distance: int = 1) -> str:
        """Return the lower-case token `distance` positions after `index`."""
        index += distance
        return self.words[index] if 0 <= index < self.count else ""

    def get_words(self, start: int, end: int) -> list[str]:
        """Return the lower-case tokens from `start` up to `end`."""
        if end <= 0:
            return []
        return self.words[start if start > 0 else 0 : end if end < self.count else self.count]

    def get_previous_words(self, index: int, max_count: int) -> list[str]:
        """Return the `max_count` lower-case tokens before `index`, in text order."""
        return self.get_words(index - max_count, index)

    def get_next_words(self, index: int, max_count: int) -> list[str]:
        """Return the `max_count` lower-case tokens after `index`."""
        return self.get_words(index + 1, index + 1 + max_count)

    def get_surface_form(self, index: int) -> str:
        """Return the token at `index` in its original case."""
        return self.surface_forms[index] if 0 <= index < self.count else ""

    def is_title_case(self, index: int) -> bool:
        """Return whether the token at `index` is in title case, like "Ada" or "I" but not "NASA"."""
        return 0 <= index < self.count and self.surface_forms[index].istitle()

    def is_capitalized(self, index: int) -> bool:
        """Return whether the token at `index` starts with an upper-case letter."""
        return 0 <= index < self.count and self.surface_forms[index][0].isupper()

    def find_token_range(self, span: Span) -> tuple[int, int]:
        """Return the half-open range of the indices of the tokens that start inside the character `span`."""
        return bisect_left(self.spans, (span[0], 0)), bisect_left(self.spans, (span[1], 0))

    def has_placeholder_before(self, index: int, start_index: int | None = None) -> bool:
        """Return whether there is a placeholder between the tokens `start_index` and `index`.

        Without `start_index`, search the `_PLACEHOLDER_SEARCH_LENGTH` characters before `index`.
        """
        end = self.spans[index][0] + 1
        start = (
            max(end - _PLACEHOLDER_SEARCH_LENGTH, 0) if start_index is None else self.spans[start_index][0]
        )
        return _PLACEHOLDER_PATTERN.search(self._original_text, start, end) is not None

    def get_span(self, first_index: int, last_index: int) -> Span:
        """Return the character span of the tokens from `first_index` to `last_index`, inclusive."""
        spans = self.spans
        return spans[first_index][0], spans[last_index][1]


def is_sentence_end(words: list[str], index: int) -> bool:
    """Return whether `words[index]` ends an English or Spanish sentence. The full stop of "Sra." or "J." does not."""
    if words[index] != ".":
        return words[index] in ("!", "?")
    previous_word = words[index - 1] if index else ""
    is_clitic = index >= 2 and words[index - 2] == "'"
    is_initial = len(previous_word) == 1 and previous_word.isalpha() and not is_clitic
    return not (is_initial or previous_word in _ABBREVIATIONS)


def compute_quotation_mask(words: Iterable[str]) -> list[bool]:
    """Return whether each of `words` is in a quotation. The opening mark is inside it; the closing mark is not."""
    return list(accumulate(words, _is_in_quotation, initial=False))[1:]


def _is_in_quotation(is_open: bool, word: str) -> bool:
    return word in ("«", "“") or (not is_open if word == '"' else is_open and word not in ("»", "”"))
