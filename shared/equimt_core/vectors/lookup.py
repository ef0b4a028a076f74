"""Look up words in a vocabulary of lowercased words, truecased words or SentencePiece pieces."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from equimt_core.tokenizer import WORD_START


class VocabularyIndex:
    """Maps words to their row indices in the vocabulary `words`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.index = dict(zip(words, range(len(words)), strict=True))
        # In a subword vocabulary, "he" is a word-internal piece and only "▁he" is the pronoun.
        frequent_words = words[:2000]
        has_subwords = sum(word.startswith(WORD_START) for word in frequent_words) > len(frequent_words) / 20
        self.prefix = WORD_START if has_subwords else ""

    def find_row(self, word: str, *, is_proper_noun: bool = False) -> int | None:
        """Return the row of `word` in its given case, or else in another case, or None if it is absent.

        With `is_proper_noun`, "Bill" does not match "bill" unless the vocabulary is entirely lowercase.
        """
        return next(iter(self._find_variant_rows(word, is_proper_noun)), None)

    def find_rows(self, words: Iterable[str], *, is_proper_noun: bool = False) -> list[int]:
        """Return the distinct rows that `find_row` finds for `words` and `is_proper_noun`."""
        rows = (self.find_row(word, is_proper_noun=is_proper_noun) for word in words)
        return list(dict.fromkeys(row for row in rows if row is not None))

    def find_case_variant_rows(self, words: Iterable[str], *, is_proper_noun: bool = False) -> list[int]:
        """Return the distinct rows of all case variants of `words`, such as "she", "She" and "SHE".

        `is_proper_noun` is as in `find_row`.
        """
        return list(
            dict.fromkeys(row for word in words for row in self._find_variant_rows(word, is_proper_noun))
        )

    def find_pair_rows(self, pairs: Iterable[tuple[str, str]]) -> list[tuple[int, int]]:
        """Return the distinct row pairs of those `pairs` that have both words in the vocabulary."""
        row_pairs = ((self.find_row(first), self.find_row(second)) for first, second in pairs)
        return list(
            dict.fromkeys(
                (first_row, second_row)
                for first_row, second_row in row_pairs
                if first_row is not None and second_row is not None and first_row != second_row
            )
        )

    def find_missing_words(self, words: Iterable[str], *, is_proper_noun: bool = False) -> list[str]:
        """Return the distinct `words` that have no row. `is_proper_noun` is as in `find_row`."""
        return [
            word
            for word in dict.fromkeys(words)
            if self.find_row(word, is_proper_noun=is_proper_noun) is None
        ]

    def find_exact_row(self, word: str) -> int | None:
        """Return the row of `word`, matching case. Spaces also match underscores, as in word2vec phrases."""
        spelling = self.prefix + unicodedata.normalize("NFC", word)
        return self.index.get(spelling, self.index.get(spelling.replace(" ", "_")))

    def get_word(self, row: int) -> str:
        """Return the word at `row`, without the subword prefix."""
        return self.words[row].removeprefix(self.prefix)

    def is_word(self, row: int) -> bool:
        """Return whether `row` is a word, not punctuation, a number, a special token or an inner subword."""
        return self.words[row].startswith(self.prefix) and self.get_word(row).replace("_", "").isalpha()

    def _find_variant_rows(self, word: str, is_proper_noun: bool) -> list[int]:
        spellings = [word, word.lower(), word.capitalize(), word.upper()]
        if is_proper_noun and word[:1].isupper() and self._has_capitals:
            del spellings[1]
        return [row for row in map(self.find_exact_row, spellings) if row is not None]

    @cached_property
    def _has_capitals(self) -> bool:
        return any(word.istitle() and word.removeprefix(self.prefix).isalpha() for word in self.words)
