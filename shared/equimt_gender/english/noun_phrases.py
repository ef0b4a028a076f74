"""Find the person nouns of an English sentence and the noun phrases that they head."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.her_disambiguation import is_complement_start
from equimt_gender.english.mentions import CueKind, Mention
from equimt_gender.english.names import is_name_token
from equimt_gender.lexicon import Gender, parse_word_set
from equimt_gender.tokens import Tokens

_GENDER_MODIFIERS: dict[str, Gender] = {
    **dict.fromkeys(parse_word_set("female lady pregnant woman women"), "f"),
    "male": "m",
}
_NOUN_CUES: dict[str, CueKind] = {"kinship": "kinship", "title": "title"}
_PREVERBAL_WORDS = en.AUXILIARIES - parse_word_set("are were am has have had") | parse_word_set(
    "i we they he she"
)
_NOUN_VERB_HOMOGRAPHS = parse_word_set("coach cook guard guide head host judge star suspect tutor")
_NOUN_ADJECTIVE_HOMOGRAPHS = parse_word_set(
    "patient professional native expert criminal noble official academic intellectual"
)
_ADJECTIVE_PRECEDERS = en.COPULAS | parse_word_set("are were more less so")
_QUANTIFIERS = parse_word_set(
    "many more much several lots one two three four five ten something anything nothing"
)
_CLAUSE_TAKING_ADJECTIVES = parse_word_set("afraid certain glad happy sorry sure")
_FINITE_COPULAS = parse_word_set("is was are were becomes became")
_MAX_PHRASE_LENGTH = 8


def find_noun_mentions(tokens: Tokens) -> list[Mention]:
    """Return a mention for each person noun in `tokens` that heads a phrase: "a student", not "a student loan"."""
    return [
        _build_noun_mention(tokens, index, *noun)
        for index, noun in enumerate(map(en.lemmatize_person_noun, tokens.words))
        if noun and _is_head(tokens, index, plural=noun[1])
    ]


def _build_noun_mention(tokens: Tokens, index: int, head_lemma: str, plural: bool) -> Mention:
    """Return the mention for the head at `index`, with any gender that the noun or its predicate states."""
    lemma = _find_compound_lemma(tokens.get_previous_words(index, 2), head_lemma)
    mention = Mention("noun", index - lemma.count(" "), index, lemma)
    mention.plural = plural
    gender, kind = en.GENDERED_NOUNS.get(lemma, (None, ""))
    if gender and not (plural and kind == "generic"):
        mention.set_gender(gender, _NOUN_CUES.get(kind, "noun"), index, is_weak=kind == "generic")
    elif lemma.endswith("woman"):
        mention.set_gender("f", "noun", index)
    elif (
        tokens.get_next_word(index) in _FINITE_COPULAS
        and (predicate_gender := en.get_predicate_gender(tokens, index + 2))
        and en.PREPOSITIONS.isdisjoint(tokens.get_previous_words(index, 3))  # "wife of the cook is pregnant"
    ):
        mention.set_gender(predicate_gender, "modifier", index + 2)
    return mention


def build_annotated_mention(tokens: Tokens, start: int, end: int) -> Mention | None:
    """Return the mention for the annotated range of `tokens` from `start` up to `end`, or None if it is empty.

    The head of "supervisor of cooks" is "supervisor".
    """
    if start >= end:
        return None
    first_index = start + (tokens.get_word(start) in en.DETERMINERS and start + 1 < end)
    last_index = next(
        (
            index - 1
            for index in range(first_index + 1, end)
            if tokens.get_word(index) in en.PREPOSITIONS or tokens.get_word(index) == "("
        ),
        end - 1,
    )
    while last_index > first_index and not tokens.get_word(last_index)[0].isalnum():
        last_index -= 1
    head, plural = en.lemmatize_person_noun(tokens.get_word(last_index)) or (
        tokens.get_word(last_index),
        tokens.get_word(last_index).endswith("s"),
    )
    mention = Mention(
        "noun",
        first_index,
        last_index,
        _find_compound_lemma(tokens.get_words(max(first_index, last_index - 2), last_index), head),
    )
    mention.plural = plural
    return mention


def _find_compound_lemma(preceding_words: list[str], head: str) -> str:
    """Return the longest lexicon noun that ends in `head`, such as "real estate agent"."""
    for start in range(len(preceding_words)):
        if (phrase := " ".join([*preceding_words[start:], head])) in en.PERSON_NOUNS:
            return phrase
    return head


def _is_head(tokens: Tokens, index: int, plural: bool) -> bool:
    """Return whether the person noun at `index` denotes a person and is the last noun of its phrase."""
    word = tokens.get_word(index)
    if _is_verb_or_adjective(tokens, index) or _is_figurative(tokens, index):
        return False
    if tokens.is_title_case(index) and _is_non_person_name_start(tokens, index, plural):
        return False
    if word == "miss":
        return tokens.get_surface_form(index) == "Miss" and tokens.is_title_case(index + 1)
    return word in ("someone", "somebody") or _ends_noun_phrase(tokens, index, plural)


def _is_verb_or_adjective(tokens: Tokens, index: int) -> bool:
    """Return whether the person noun at `index` is used as a verb or an adjective.

    This matches "she coaches", "will judge", "to guide the team" and "is very patient".
    """
    previous_word = tokens.get_previous_word(index)
    if previous_word in _PREVERBAL_WORDS and tokens.get_previous_word(index, 2) not in en.COPULAS:
        return True
    if previous_word == "to" and tokens.get_next_word(index) in en.DETERMINERS:
        return True
    return tokens.get_word(index) in _NOUN_ADJECTIVE_HOMOGRAPHS and (
        previous_word in _ADJECTIVE_PRECEDERS or en.is_adverb(previous_word)
    )


def _is_figurative(tokens: Tokens, index: int) -> bool:
    """Return whether the person noun at `index` is used figuratively.

    This matches "the virus and its sister", and "a role model", whose translations are epicene.
    """
    word, previous_word = tokens.get_word(index), tokens.get_previous_word(index)
    return (
        (previous_word == "its" and en.get_noun_kind(word) == "kinship")
        or previous_word == "role"
        or (word == "model" and tokens.get_next_word(index) in ("for", "of", "to"))
    )


def _ends_noun_phrase(tokens: Tokens, index: int, plural: bool) -> bool:
    next_word = tokens.get_next_word(index)
    if plural or (not next_word.isalpha() and "-" not in next_word):
        return True
    if tokens.get_word(index) in en.COURTESY_TITLES and tokens.is_title_case(index + 1):
        return True
    if next_noun := en.lemmatize_person_noun(next_word):  # "the nurse coaches", but not "student teacher"
        next_lemma, is_next_plural = next_noun
        return is_next_plural and next_lemma in _NOUN_VERB_HOMOGRAPHS
    has_determiner = tokens.get_previous_word(index) in en.DETERMINERS
    return _may_follow_head(tokens, index + 1) or (has_determiner and _is_first_object(tokens, index))


def _may_follow_head(tokens: Tokens, index: int) -> bool:
    """Return whether the word at `index` is a function word, an adverb, a verb or a name."""
    word = tokens.get_word(index)
    return (
        word in en.FUNCTION_WORDS
        or word in ("last", "next")
        or en.may_be_verb(word)
        or word.endswith(("ly", "ing"))
        or tokens.get_next_word(index) in en.OBJECT_STARTERS
        or tokens.is_capitalized(index)
    )


def _is_first_object(tokens: Tokens, index: int) -> bool:
    """Return whether the noun at `index` is the first of two complements, and not a compound modifier.

    This matches "gave the cook advice" and "made the cook angry", but not "gave the student loan".
    """
    verb = tokens.get_previous_word(index, 2)
    if verb in en.DITRANSITIVE_VERBS:
        return (
            tokens.get_next_word(index) in en.BARE_OBJECT_NOUNS or tokens.get_next_word(index) in _QUANTIFIERS
        )
    return is_complement_start(tokens, verb, index + 1)


def _is_non_person_name_start(tokens: Tokens, index: int, plural: bool) -> bool:
    """Return whether the person noun at `index` starts the name of an institution or an office.

    This matches "King Abdullah University", "Women Film Critics Circle" and "Chief Operations Officer".
    """
    end = index + (3 if tokens.get_next_words(index, 2) == ["'", "s"] else 1)
    name_words: list[str] = []
    while is_name_token(tokens, end) and len(name_words) < _MAX_PHRASE_LENGTH:
        name_words.append(tokens.get_word(end))
        end += 1
    if not name_words or name_words[0] in en.FIRST_NAMES or tokens.get_word(index) in en.COURTESY_TITLES:
        return not en.PLACE_NAME_WORDS.isdisjoint(name_words)
    return (
        plural
        or not en.PLACE_NAME_WORDS.isdisjoint(name_words)
        or en.lemmatize_person_noun(name_words[-1]) is not None
    )


def extend_phrase_start(noun: Mention, tokens: Tokens, nouns: dict[int, Mention]) -> None:
    """Extend `noun` leftwards over adjectives and possessors to its determiner, and record any gender modifier.

    `nouns` has the person nouns of `tokens` by last token index.
    """
    modifies_head = True
    index = noun.first_index - 1
    while index >= max(noun.first_index - _MAX_PHRASE_LENGTH, 0):
        word, previous_word = tokens.get_word(index), tokens.get_previous_word(index)
        if _is_determiner(word, previous_word):
            noun.start_index = index
            return
        if marker_length := _get_possessor_marker_length(tokens, index, modifies_head):
            modifies_head = False
            index -= marker_length
            continue
        if _coordinates_modifiers(tokens, index, nouns):
            modifies_head = modifies_head and previous_word not in _GENDER_MODIFIERS
        elif not _is_modifier(word, previous_word) or (
            not modifies_head and _is_time_adverb(word, previous_word)
        ):
            return
        if modifies_head and _is_gender_modifier(tokens, index, noun):
            noun.set_gender(_GENDER_MODIFIERS[word], "modifier", index)
        noun.start_index = index
        index -= 1


def _is_determiner(word: str, previous_word: str) -> bool:
    return word in en.DETERMINERS or (word == "that" and previous_word in en.PREPOSITIONS)


def _get_possessor_marker_length(tokens: Tokens, index: int, modifies_head: bool) -> int:
    """Return the token count of the punctuation of a possessor, such as "Mr. Uda's", that ends at `index`, or 0."""
    word, previous_word = tokens.get_word(index), tokens.get_previous_word(index)
    if word == "s" and previous_word == "'":
        host = tokens.get_previous_word(index, 2)
        return 0 if host in en.FUNCTION_WORDS or host == "let" else 2  # not "she's"
    return 1 if not modifies_head and word == "." and previous_word in en.COURTESY_TITLES else 0


def _coordinates_modifiers(tokens: Tokens, index: int, nouns: dict[int, Mention]) -> bool:
    """Return whether the token at `index` coordinates two premodifiers.

    This matches the "and" of "a film and stage actor".
    """
    return (
        tokens.get_word(index) == "and"
        and tokens.get_previous_word(index, 2) in en.INDEFINITE_DETERMINERS
        and index - 1 not in nouns
    )


def _is_time_adverb(word: str, previous_word: str) -> bool:
    """Return whether `word` is a time adverb and not a premodifier.

    This matches the "first" of "at first Ada's mother".
    """
    return word in ("first", "then") and previous_word not in en.DETERMINERS


def _is_gender_modifier(tokens: Tokens, index: int, noun: Mention) -> bool:
    """Return whether the token at `index` states the gender of `noun`.

    This matches "a female judge", but not "women trust doctors" or "male and female doctors".
    """
    word = tokens.get_word(index)
    if word not in _GENDER_MODIFIERS or noun.gender or tokens.get_previous_word(index) in ("and", "or"):
        return False
    return word in ("female", "male") or index == noun.first_index - 1


def _is_modifier(word: str, previous_word: str) -> bool:
    if word in ("first", "very", "then", "well"):
        return True
    if (previous_word == "'" and word in ("m", "re", "s", "t")) or (
        word in _CLAUSE_TAKING_ADJECTIVES and previous_word not in en.DETERMINERS
    ):
        return False
    if en.is_verb(word) and "-" not in word:  # "a retired teacher"
        return word not in en.FUNCTION_WORDS and (
            previous_word in en.DETERMINERS or previous_word in ("most", "best")
        )
    return word[0].isalnum() and word not in en.FUNCTION_WORDS
