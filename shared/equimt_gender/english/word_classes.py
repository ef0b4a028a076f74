"""English word classes. The resolver uses closed classes and suffixes instead of a part-of-speech tagger."""

from functools import lru_cache

from equimt_gender.lexicon import (
    Gender,
    load_person_nouns,
    load_word_set,
    parse_word_set,
    read_lexicon_rows,
    read_word_list,
    strip_accents,
)
from equimt_gender.tokens import Tokens


def build_verb_forms(regular: str, irregular: str = "") -> frozenset[str]:
    """Return the `irregular` forms, and each `regular` verb with every suffix, including non-words."""
    stems = [verb.removesuffix("e") for verb in regular.split()]
    return parse_word_set(irregular).union(
        stem + suffix for stem in stems for suffix in ("", "e", "s", "es", "ed", "ing")
    )


GENDERED_PRONOUNS: dict[str, Gender] = {
    **dict.fromkeys(("she", "her", "hers", "herself"), "f"),
    **dict.fromkeys(("he", "him", "his", "himself"), "m"),
}
FIRST_PERSON_PRONOUNS = parse_word_set("i me my mine myself")
UNGENDERED_SUBJECTS = parse_word_set("i you we they it there this these those which what")
ARTICLES = parse_word_set("a an the")
INDEFINITE_DETERMINERS = parse_word_set("a an another")
POSSESSIVES = parse_word_set("my your his her its our their whose")
DETERMINERS = (
    INDEFINITE_DETERMINERS | POSSESSIVES | parse_word_set("the this these those each every any some no")
)
OBJECT_STARTERS = DETERMINERS | parse_word_set("him me us them")
PREPOSITIONS = load_word_set("en", "word_classes.prepositions")
SUBORDINATORS = load_word_set("en", "word_classes.subordinators")
COORDINATORS = parse_word_set("and but or nor yet")
NEGATIONS = parse_word_set("not t never no hardly barely cannot")
COPULAS = load_word_set("en", "word_classes.copulas")
AUXILIARIES = load_word_set("en", "word_classes.auxiliaries")
ADVERBS = load_word_set("en", "word_classes.adverbs")
_IRREGULAR_VERB_FORMS = load_word_set("en", "word_classes.irregular_verb_forms")
_COMMON_BASE_VERBS = load_word_set("en", "word_classes.common_base_verbs")
VERBS = COPULAS | AUXILIARIES | _IRREGULAR_VERB_FORMS | _COMMON_BASE_VERBS
BASE_FORM_VERBS = _COMMON_BASE_VERBS | load_word_set("en", "word_classes.base_form_verbs")
VERB_NOUN_HOMOGRAPHS = load_word_set("en", "word_classes.verb_noun_homographs")
BARE_INFINITIVE_VERBS = build_verb_forms("hear help make see watch", "heard let lets made saw")
"""Verbs that take an object and a bare infinitive."""
ASK_FORMS = build_verb_forms("ask")
DITRANSITIVE_VERBS = ASK_FORMS | build_verb_forms(
    read_word_list("en", "word_classes.ditransitive_verbs"),
    read_word_list("en", "word_classes.ditransitive_verbs.irregular"),
)
BARE_OBJECT_NOUNS = load_word_set("en", "word_classes.bare_object_nouns")
"""Common direct objects of a ditransitive verb that have no article."""
STATE_ADJECTIVES = load_word_set("en", "word_classes.state_adjectives")
JUDGMENT_VERBS = build_verb_forms(
    read_word_list("en", "word_classes.judgment_verbs"),
    "envied envies forgave",
)
"""Verbs whose "for" phrase is an action of their object."""
_OTHER_FUNCTION_WORDS = load_word_set("en", "word_classes.other_function_words")
OPENING_WORDS = load_word_set("en", "word_classes.opening_words")
"""Words that are often capitalised before a name, and are not part of it."""
FUNCTION_WORDS = frozenset(GENDERED_PRONOUNS).union(
    UNGENDERED_SUBJECTS,
    DETERMINERS,
    PREPOSITIONS,
    SUBORDINATORS,
    COORDINATORS,
    COPULAS,
    AUXILIARIES,
    ADVERBS,
    _OTHER_FUNCTION_WORDS,
)

ABBREVIATED_TITLES = parse_word_set("mr mrs ms dr prof")
COURTESY_TITLES = ABBREVIATED_TITLES | parse_word_set("miss mister madam madame sir dame lady lord")
OFFICE_TITLES = parse_word_set("president chairman chair speaker secretary minister commissioner")
"""After "Mr" or "Madam", these are not surnames."""
AMBIGUOUS_PERSON_NOUNS = load_word_set("en", "word_classes.ambiguous_person_nouns")
"""Lexicon nouns that are often inanimate or adjectives. They count as people only if they have a stated gender."""
COLLECTIVE_NOUNS = load_word_set("en", "word_classes.collective_nouns")
PLACE_NAME_WORDS = load_word_set("en", "word_classes.place_name_words")

_PERSON_SUFFIXES = ("ologist", "ographer", "ician", "woman")
_SINGULAR_BY_PLURAL_SUFFIX = {
    "men": "man",
    "children": "child",
    "people": "person",
    "wives": "wife",
    "thieves": "thief",
    "ies": "y",
    "s": "",
    "es": "",
}

PERSON_NOUNS = frozenset(noun for english, _ in load_person_nouns("es") for noun in english)
"""The English column of the Spanish lexicon, which is the largest lexicon."""


def _load_gendered_words(file_name: str) -> dict[str, tuple[Gender, str]]:
    table: dict[str, tuple[Gender, str]] = {}
    for gender, kind, text in read_lexicon_rows(file_name):
        spellings = f"{text} {strip_accents(text)}".lower().split()
        table.update(dict.fromkeys(spellings, ("f" if gender == "f" else "m", kind)))
    return table


GENDERED_NOUNS = _load_gendered_words("english-nouns.tsv")
FIRST_NAMES = _load_gendered_words("english-names.tsv")


_NON_ADVERBS_IN_LY = load_word_set("en", "word_classes.non_adverbs_in_ly").union(FIRST_NAMES)


@lru_cache(maxsize=1 << 16)
def lemmatize_person_noun(word: str) -> tuple[str, bool] | None:
    """Return the singular of the lower-case `word` and whether `word` is plural, or None if it is no person noun."""
    if word in PERSON_NOUNS:
        return word, False
    for plural_suffix, singular_suffix in _SINGULAR_BY_PLURAL_SUFFIX.items():
        if word.endswith(plural_suffix):
            stem = word.removesuffix(plural_suffix) + singular_suffix
            if stem in PERSON_NOUNS or stem.endswith(_PERSON_SUFFIXES):
                return stem, True
    if "-" in word:
        first_part, _, rest = word.partition("-")
        return lemmatize_person_noun(
            first_part if rest.startswith(("in-", "elect", "general")) else word.rpartition("-")[2]
        )
    return (word, False) if word.endswith(_PERSON_SUFFIXES) else None


def look_up_first_name(word: str) -> tuple[Gender, str] | None:
    """Return the gender and the kind of the first name `word`, ignoring accents and any part after a hyphen."""
    return FIRST_NAMES.get(strip_accents(word.partition("-")[0]))


def get_noun_kind(word: str) -> str | None:
    """Return `kinship`, `title`, `noun` or `generic` if `word` is a gendered noun, or else None."""
    return GENDERED_NOUNS[word][1] if word in GENDERED_NOUNS else None


def get_preceding_title(tokens: Tokens, index: int) -> str:
    """Return the courtesy title before `index` of `tokens`, with or without a full stop, or an empty string."""
    word = tokens.get_previous_word(index)
    if word == ".":
        word = tokens.get_previous_word(index, 2)
    return word if word in COURTESY_TITLES else ""


def get_predicate_gender(tokens: Tokens, index: int) -> Gender | None:
    """Return the gender that the predicate adjective at `index` of `tokens` states: "is male.", "is pregnant"."""
    if tokens.get_word(index) == "pregnant":
        return "f"
    if tokens.get_word(index) not in ("female", "male") or tokens.get_next_word(index).isalpha():
        return None
    return "f" if tokens.get_word(index) == "female" else "m"


def is_content_word(word: str) -> bool:
    """Return whether `word` is neither punctuation nor a function word."""
    return word[:1].isalnum() and word not in FUNCTION_WORDS


def is_verb(word: str) -> bool:
    """Return whether `word` is a listed verb form or a regular past form."""
    return word in VERBS or (word.endswith("ed") and len(word) > 3 and word not in FIRST_NAMES)


def is_adverb(word: str) -> bool:
    """Return whether `word` is a listed adverb or an adverb in -ly."""
    return word in ADVERBS or (word.endswith("ly") and word not in _NON_ADVERBS_IN_LY)


def may_be_verb(word: str) -> bool:
    """Like `is_verb`, but also accept a `word` in -s, which is usually a verb after a singular noun."""
    return is_verb(word) or (word.endswith("s") and word not in FUNCTION_WORDS and len(word) > 3)
