"""Find person names among the capitalised words of an English sentence."""

from collections.abc import Container

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.lexicon import Gender, parse_word_set
from equimt_gender.tokens import Tokens

_PLACE_NAME_PRECEDERS = en.DETERMINERS | parse_word_set("in at near into across throughout")
_NON_NAME_WORDS = (en.FUNCTION_WORDS | en.OPENING_WORDS) - {"may", "will"}
_NAME_PARTICLES = parse_word_set("i y de del la van von der da di bin al")


def is_name_token(tokens: Tokens, index: int) -> bool:
    """Return whether `index` of `tokens` is capitalised and may be part of a name."""
    return tokens.is_capitalized(index) and tokens.get_word(index) not in _NON_NAME_WORDS


def parse_name(
    tokens: Tokens, first_index: int, previous_mention: Mention | None, nouns: dict[int, Mention]
) -> tuple[Mention | None, int]:
    """Return the person name at `first_index` of `tokens`, or None, and the index after its last token.

    `nouns` has the person nouns by last token index. `previous_mention` may be the name's title.
    """
    first_word, previous_word = tokens.get_word(first_index), tokens.get_previous_word(first_index)
    first_name_entry = en.look_up_first_name(first_word)
    end = _find_name_end(tokens, first_index, () if first_name_entry else nouns)
    if not en.PLACE_NAME_WORDS.isdisjoint(tokens.get_words(first_index, end)) or end in nouns:
        return None, end
    has_title = (
        previous_mention is not None
        and previous_mention.kind == "noun"
        and is_title_of(previous_mention, first_index, tokens)
    )
    if not has_title and (
        previous_word in _PLACE_NAME_PRECEDERS
        or not (first_name_entry or _may_be_surname(tokens, first_index, end))
    ):
        return None, end
    name = Mention("name", first_index, end - 1, first_word)
    if first_name_entry:
        follows_courtesy_title = has_title and (previous_word == "." or previous_word in en.COURTESY_TITLES)
        _apply_first_name_gender(name, first_name_entry, follows_courtesy_title)
    return name, end


def _find_name_end(tokens: Tokens, first_index: int, stop_indices: Container[int]) -> int:
    """Return the index after the name that starts at `first_index`. A token at one of `stop_indices` ends it."""
    end = first_index + 1
    while True:
        if is_name_token(tokens, end) and end not in stop_indices:
            end += 1
        elif _is_name_connector(tokens, end) and is_name_token(tokens, end + 1):
            end += 2
        else:
            return end


def _is_name_connector(tokens: Tokens, index: int) -> bool:
    """Return whether the token at `index` connects the parts of a name.

    This matches a particle such as "van", the full stop of an initial, and the apostrophe of "O'Neill".
    """
    word = tokens.get_word(index)
    return word in _NAME_PARTICLES or (word in (".", "'") and len(tokens.get_previous_word(index)) == 1)


def _apply_first_name_gender(
    name: Mention, lexicon_entry: tuple[Gender, str], follows_courtesy_title: bool
) -> None:
    """Give `name` the gender of its first word, unless that may be a surname: "Dr. Oliver"."""
    gender, kind = lexicon_entry
    is_surname = follows_courtesy_title and gender == "m"
    if name.is_multiword or (kind == "name" and not is_surname):
        name.set_gender(gender, "name", name.first_index, is_weak=True)


def follows_name_word(tokens: Tokens, index: int) -> bool:
    """Return whether `index` of `tokens` follows a title-case word that is not a function word."""
    return tokens.is_title_case(index - 1) and tokens.get_previous_word(index) not in en.FUNCTION_WORDS


def _may_be_surname(tokens: Tokens, first_index: int, end: int) -> bool:
    """Reject a sentence-initial word such as "Yesterday" or "Born", and a modifier such as "French" before a noun."""
    word, previous_word, next_word = (
        tokens.get_word(first_index),
        tokens.get_previous_word(first_index),
        tokens.get_word(end),
    )
    precedes_verb_phrase = en.may_be_verb(next_word) or en.is_adverb(next_word)
    if next_word.isalpha() and next_word not in en.FUNCTION_WORDS and not precedes_verb_phrase:
        return False
    if previous_word not in ("", ".", "of", "from"):
        return True
    if en.is_verb(word) or previous_word == "from":
        return False
    if previous_word == "of" or word.endswith("ly"):
        return end > first_index + 1
    return (
        tokens.get_next_word(end) in ("a", "an", "who")
        if next_word == ","
        else precedes_verb_phrase or next_word in ("(", "'")
    )


def is_title_of(noun: Mention, name_index: int, tokens: Tokens) -> bool:
    """Return whether `noun` directly precedes the name at `name_index` of `tokens`.

    Examples are "engineer Ada Lovelace" and "Mrs. Lovelace".
    """
    distance = name_index - noun.last_index
    return not noun.plural and (
        distance == 1
        or (
            distance == 2
            and tokens.get_previous_word(name_index) == "."
            and noun.lemma in en.ABBREVIATED_TITLES
        )
    )
