"""The language-specific rules that the scorer uses. The defaults are those of the Romance languages."""

import re
from collections.abc import Iterator, Mapping

from equimt_gender.lexicon import OTHER_GENDER, Gender, GenderMarking
from equimt_gender.tokens import Tokens

SuffixTable = tuple[tuple[GenderMarking, tuple[str, ...]], ...]
"""Suffixes grouped by the gender that they mark. The first matching group takes precedence."""

SENTENCE_BOUNDARIES = frozenset(("", ".", "!", "?", ":", ";", "¿", "¡", '"', "«", "“", "„"))
_PREFIX_PATTERN = re.compile(r"(?:ex|co|vice|sub|super|neo|tele|geo|bio|neuro)(?=\w{5})")


def build_suffix_table(f: str, m: str, n: str = "") -> SuffixTable:
    """Return a table of the whitespace-separated suffixes in `f`, `m` and `n`. Those in `n` are matched first."""
    return ("n", tuple(n.split())), ("f", tuple(f.split())), ("m", tuple(m.split()))


def infer_gender_from_suffix(word: str, suffix_table: SuffixTable) -> GenderMarking | None:
    """Return the gender that `suffix_table` has for `word`, or None if none matches or `word` has under 5 letters."""
    if len(word) > 4:
        for marked_gender, suffixes in suffix_table:
            if word.endswith(suffixes):
                return marked_gender
    return None


class Language:
    """The word classes of a target language. Only `determiners` is required; the other tables improve coverage."""

    determiners: Mapping[str, GenderMarking]
    """Including contractions. An elided determiner ends in an apostrophe."""
    prepositions: frozenset[str] = frozenset()
    """Including contractions. A noun after a preposition is not the subject."""
    subject_pronouns: Mapping[str, GenderMarking] = {}
    """The translations of "she" and "he"."""
    object_clitics: Mapping[str, GenderMarking] = {}
    """The preverbal translations of "her" and "him"."""
    impersonal_markers: frozenset[str] = frozenset()
    """Words that make a preceding "he" an expletive subject (il faut)."""
    role_markers: frozenset[str] = frozenset()
    """The translations of "as", which precede a person noun without an article."""
    disjunctions: frozenset[str] = frozenset()
    """The translations of "or"."""
    person_suffixes: SuffixTable = ()
    """The suffixes of person nouns that are not in the lexicon."""
    ambiguous_person_nouns: frozenset[str] = frozenset()
    """Person nouns with a common non-person sense. They are read only if the source has the English noun."""
    inclusive_suffixes: frozenset[str] = frozenset()
    """The suffixes after the slash, bracket, dot or asterisk of an inclusive form (ingeniero/a)."""
    inclusive_spelling_pattern = r"\b\w+[@*]s?(?!\w)"
    """Matches a gender-inclusive spelling (médic@), which no lexicon lists."""
    feminine_markers: frozenset[str] = frozenset()
    """Words that mark an adjacent noun as feminine (mujer soldado)."""
    person_words: frozenset[str] = frozenset()
    """The translations of "person". The next noun agrees with this word, not the referent (la persona usuaria)."""
    position_phrases: frozenset[str] = frozenset()
    """The bigrams before the title of a position, which is masculine for any holder (el cargo de director)."""
    common_gender_suffixes: tuple[str, ...] = ()
    """The suffixes of masculine nouns that also take a feminine article (la médico)."""
    capitalises_nouns = False
    has_unambiguous_articles = True
    """Whether an article of the other gender is an agreement error, and not a form of another case or number."""
    plural_suffixes: tuple[tuple[str, str], ...] = ()
    """Pairs of a plural suffix and the corresponding singular suffix."""
    conjunctions: frozenset[str] = frozenset()
    """The last word of each conjunction that introduces a clause."""
    copulas: frozenset[str] = frozenset()
    perfect_auxiliaries: frozenset[str] = frozenset()
    """Forms of "have". A participle after one does not agree with the subject."""
    adverbs: frozenset[str] = frozenset()
    """The words that agreement rules skip, including negations and clitics."""
    non_predicate_followers: frozenset[str] = frozenset()
    """Words that indicate that the preceding adjective is not predicated of the subject."""
    adjectives: Mapping[str, GenderMarking] = {}
    adjective_suffixes: SuffixTable = ()
    adjective_exceptions: frozenset[str] = frozenset()
    """Verbs and nouns that have an adjective suffix."""
    demonstratives: frozenset[str] = frozenset()
    """Determiners that can be the subject of a copula, and then agree with its predicate (esta es la jefa)."""
    coordinators: frozenset[str] = frozenset()
    """The words for "and"."""
    salutations: Mapping[str, GenderMarking] = {}
    """The adjectives that open a letter (dear)."""
    adverbial_adjectives: frozenset[str] = frozenset()
    """Adjective forms that are also invariable adverbs, prepositions or interjections."""

    def find_disagreeing_modifiers(self, tokens: Tokens, noun_index: int, gender: Gender) -> Iterator[int]:
        """Yield the indices in `tokens` of premodifiers that cannot occur with the `gender` noun at `noun_index`.

        These language-specific rules supplement the general ones.
        """
        if self.salutations.get(tokens.get_previous_word(noun_index)) == OTHER_GENDER[gender]:
            previous_index = noun_index - 2 - (tokens.get_previous_word(noun_index, 2) in self.adverbs)
            if tokens.get_word(previous_index) in SENTENCE_BOUNDARIES:
                yield noun_index - 1

    def generate_stems(self, word: str) -> Iterator[str]:
        """Yield `word`, then each of its parts that may be a person noun (ex-ministra, coautora)."""
        yield word
        if "-" in word:
            yield word.rpartition("-")[2]
            yield word.partition("-")[0]
        elif prefix := _PREFIX_PATTERN.match(word):
            yield word[prefix.end() :]

    def generate_lemmas(self, word: str) -> Iterator[tuple[str, bool]]:
        """Yield each possible lemma of the inflected `word`, and whether `word` is then unambiguously plural."""
        for plural_suffix, singular_suffix in self.plural_suffixes:
            if word.endswith(plural_suffix):
                yield word.removesuffix(plural_suffix) + singular_suffix, True

    def get_adjective_gender(self, word: str) -> GenderMarking | None:
        """Return the marked gender of `word` if it is an adjective or a participle, or else None."""
        if word in self.adjective_exceptions:
            return None
        return self.adjectives.get(word) or infer_gender_from_suffix(word, self.adjective_suffixes)

    def get_determiner_gender(self, tokens: Tokens, index: int, noun_index: int) -> GenderMarking | None:
        """Return the marked gender of `index` of `tokens` if it is a determiner of `noun_index`, or else None."""
        elided_gender = (
            self.determiners.get(tokens.get_word(index) + "'") if tokens.get_next_word(index) == "'" else None
        )
        return elided_gender or self.determiners.get(tokens.get_word(index))
