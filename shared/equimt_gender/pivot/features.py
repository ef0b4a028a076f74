"""Extract hashed features for each pronoun slot from the preceding mentions in its document."""

from bisect import bisect_left
from functools import lru_cache
from itertools import count
from math import log2
from typing import NamedTuple
from zlib import crc32

from equimt_gender.english.word_classes import look_up_first_name
from equimt_gender.languages.es import Spanish
from equimt_gender.lexicon import parse_word_set
from equimt_gender.noun_index import load_noun_lexicon
from equimt_gender.pivot.pronoun_slots import CLAUSE_OPENERS, FUNCTION_WORDS, PronounSlot
from equimt_gender.tokens import Tokens

HASH_BUCKET_COUNT = 1 << 18
"""The number of weights that features are hashed into."""
FEATURE_COUNT = 37
GENDER_FEATURE_COUNT = 18
"""The leading features, which predict gender. The others predict whether a slot refers to a person."""

_SALIENCE_DECAYS = (0.6, 0.93)
"""The decay factors of a mention's salience per line: one for the passage, one for the whole document."""
_MAX_TOKEN_DISTANCE = 200
"""The context window on each side of a slot, which keeps the time linear in the length of a line."""
_BARE_NOUN_PRECEDERS = parse_word_set("ex primer primera es era fue como ,") | {""}
_MAX_CACHED_NAMES = 200
_MAX_TITLE_DISTANCE = 4
"""In tokens, from a title noun to its name: "la secretaria de Estado Clinton"."""


class SpanishMention(NamedTuple):
    """A name, person noun or subject pronoun in Spanish text."""

    token_index: int
    word: str
    gender: str
    """`f`, `m`, or `?` for a name that may not denote a person."""
    kind: str
    """`name`, `noun` or `pronoun`. A name of unknown gender is a `surname` or a `word`."""
    is_oblique: bool
    """Whether it follows a preposition, and so is not a subject."""

    @property
    def category(self) -> str:
        return f"{self.gender}{self.kind}{self.is_oblique:d}"

    @property
    def salience_weight(self) -> float:
        return (0.3 if self.kind == "noun" else 1) / (1 + self.is_oblique)


_NULL_MENTION = SpanishMention(-99, "", "-", "", False)


class DocumentContext:
    """The discourse state of a document, updated line by line."""

    def __init__(self) -> None:
        self._name_genders: dict[str, str] = {}
        self._salience = {gender: [0.0] * len(_SALIENCE_DECAYS) for gender in "fm"}
        self._topic, self._topic_age = _NULL_MENTION, 0
        """The likeliest subject among the people of the last line that mentions any."""
        self._last_subject = _NULL_MENTION
        """The likeliest subject of the last line, including names of unknown gender."""
        self.has_antecedent = False
        """Whether the slots of the last line have a possible antecedent of known gender."""

    def process_line(self, tokens: Tokens, slots: list[PronounSlot]) -> list[list[int]]:
        """Return the hashed features of each of `slots`, and add the line `tokens` to the context."""
        mentions = self._find_mentions(tokens)
        features = [
            list(map(_hash_feature, count(), self._extract_features(tokens, slot, mentions)))
            for slot in slots
        ]
        people = [mention for mention in mentions if mention.gender != "?"]
        self.has_antecedent = self._topic is not _NULL_MENTION or any(
            not person.is_oblique or (slots and person.token_index < slots[-1].token_index)
            for person in people
        )
        for gender, salience in self._salience.items():
            weight = sum(person.salience_weight for person in people if person.gender == gender)
            salience[:] = [
                previous_salience * decay + weight
                for previous_salience, decay in zip(salience, _SALIENCE_DECAYS, strict=True)
            ]
        self._topic, self._topic_age = (
            (_find_likeliest_subject(people), 0) if people else (self._topic, self._topic_age + 1)
        )
        self._last_subject = _find_likeliest_subject(mentions)
        return features

    def _extract_features(
        self, tokens: Tokens, slot: PronounSlot, mentions: list[SpanishMention]
    ) -> tuple[object, ...]:
        index, kind = slot.token_index, slot.kind
        earlier_mentions = _get_mentions_between(mentions, index - _MAX_TOKEN_DISTANCE, index)
        people = [mention for mention in earlier_mentions if mention.gender != "?"]
        nearest_person = people[-1] if people else _NULL_MENTION
        main_person, main_mention = _find_likeliest_subject(people), _find_likeliest_subject(earlier_mentions)
        last_mention = earlier_mentions[-1] if earlier_mentions else _NULL_MENTION
        next_mention = _NULL_MENTION if people else _find_next_subject(mentions, index)
        predicate_gender = _find_predicate_gender(mentions, index)
        (female_salience, document_female_salience), (male_salience, document_male_salience) = (
            self._salience.values()
        )
        log_ratio = _compute_log_ratio(female_salience, male_salience)
        document_log_ratio = _compute_log_ratio(document_female_salience, document_male_salience)
        topic = self._topic.category, min(self._topic_age, 3)
        position_features = _get_log_bin(index), bool(earlier_mentions), bool(people)
        verb, complement = (
            (tokens.get_word(index), tokens.get_next_word(index)) if kind == "subject" else ("", "")
        )
        return (
            (nearest_person.category, _get_log_bin(index - nearest_person.token_index)),
            (main_person.category, nearest_person.category),
            (main_person.gender, main_mention.category),
            (
                next_mention.category,
                _get_log_bin(next_mention.token_index - index),
                tokens.get_word(0) if next_mention is not _NULL_MENTION else "",
            ),
            (topic, bool(people)),
            (log_ratio, bool(people)),
            (log_ratio, main_mention.gender),
            (document_log_ratio, main_person.kind),
            (_get_log_bin(2 * document_female_salience), main_person.gender),
            (self._last_subject.category, bool(earlier_mentions)),
            (kind, predicate_gender, verb in ("es", "era", "fue")),
            (verb in ("es", "era", "fue", "está", "estaba", "ha"), complement[-3:]),
            tokens.get_next_word(index) if kind == "su" else tokens.get_next_word(index, 2)[-3:],
            main_mention.word,
            last_mention.word,
            next_mention.word,
            "" if people else self._topic.word,
            "" if people else self._last_subject.word,
            # The remaining features predict whether the slot refers to a person.
            (kind, tokens.get_word(index)),
            (kind, tokens.get_next_word(index)),
            (kind, tokens.get_next_word(index, 2)),
            (kind, tokens.get_previous_word(index)),
            (kind, tokens.get_previous_word(index, 2), tokens.get_previous_word(index)),
            (kind, tokens.get_word(index)[-3:], min(index, 3)),
            (kind, tokens.get_previous_word(index), tokens.get_word(index)[-1]),
            (kind, tokens.get_word(0), _get_log_bin(index)),
            (kind, tokens.get_word(1)),
            (kind, main_person.kind, _get_log_bin(2 * (document_female_salience + document_male_salience))),
            (
                kind,
                main_mention.kind,
                main_mention.is_oblique,
                _get_log_bin(main_mention.token_index),
                _get_log_bin(index - main_mention.token_index),
            ),
            (
                kind,
                position_features,
                self._last_subject.kind,
                self._last_subject.is_oblique,
                _get_log_bin(self._last_subject.token_index),
            ),
            (kind, position_features, _get_log_bin(4 * (female_salience + male_salience))),
            (kind, position_features, self._topic.kind, self._topic.is_oblique, min(self._topic_age, 3)),
            (
                kind,
                main_person.kind,
                main_person.is_oblique,
                _get_log_bin(main_person.token_index),
                _get_log_bin(index - main_person.token_index),
            ),
            (
                kind,
                _has_plural_between(tokens, nearest_person.token_index, index),
                nearest_person.kind,
                nearest_person.is_oblique,
            ),
            (
                kind,
                _has_subject_between(tokens, nearest_person.token_index, index),
                nearest_person.kind,
                _get_log_bin(female_salience + male_salience),
            ),
            (
                kind,
                last_mention.gender == "?",
                last_mention.is_oblique,
                _get_log_bin(index - last_mention.token_index),
                bool(people),
            ),
            (kind, next_mention.kind, _get_log_bin(next_mention.token_index - index), position_features),
        )

    def _find_mentions(self, tokens: Tokens) -> list[SpanishMention]:
        mentions: list[SpanishMention] = []
        for index, word in enumerate(tokens.get_words(0, tokens.count)):
            if word in FUNCTION_WORDS:
                if word in Spanish.subject_pronouns and (
                    word == "él" or tokens.get_previous_word(index) not in Spanish.prepositions
                ):
                    mentions.append(
                        SpanishMention(
                            index, word, Spanish.subject_pronouns[word], "pronoun", _is_oblique(tokens, index)
                        )
                    )
            elif gender := _get_noun_gender(tokens.get_previous_word(index), word):
                mentions.append(SpanishMention(index, word, gender, "noun", _is_oblique(tokens, index)))
            elif tokens.is_capitalized(index):
                self._add_name(mentions, tokens, index)
        return mentions

    def _add_name(self, mentions: list[SpanishMention], tokens: Tokens, index: int) -> None:
        word, previous_mention = tokens.get_word(index), mentions[-1] if mentions else _NULL_MENTION
        gender, is_oblique = self._name_genders.get(word, "?"), _is_oblique(tokens, index)
        name_gender, is_unambiguous = _classify_first_name(word)
        continues_name = (
            previous_mention.kind not in ("", "noun", "pronoun") and previous_mention.token_index == index - 1
        )
        if continues_name:
            mentions.pop()
            is_oblique = previous_mention.is_oblique
            gender = _get_name_gender(previous_mention, default=gender)
        elif _has_title(tokens, index, previous_mention):
            gender, is_oblique = previous_mention.gender, previous_mention.is_oblique
        if is_unambiguous and (gender == "?" or not continues_name):
            gender = name_gender
        # "Ségolène Royal", but not "la Unión Europea".
        is_full_name = continues_name and tokens.get_previous_word(index, 2) not in Spanish.determiners
        kind = (
            "name" if gender != "?" else "surname" if is_full_name or word in self._name_genders else "word"
        )
        if kind != "word":
            self._cache_name_gender(word, gender)
        mentions.append(SpanishMention(index, word, gender, kind, is_oblique))

    def _cache_name_gender(self, word: str, gender: str) -> None:
        """Store the `gender` of the name `word`, evicting the least recently used name from a full cache."""
        self._name_genders.pop(word, None)
        self._name_genders[word] = gender
        if len(self._name_genders) > _MAX_CACHED_NAMES:
            del self._name_genders[next(iter(self._name_genders))]


def _get_mentions_between(mentions: list[SpanishMention], start: int, end: int) -> list[SpanishMention]:
    """Return those of the sorted `mentions` whose token index is in the range from `start` up to `end`."""
    return mentions[bisect_left(mentions, (start,)) : bisect_left(mentions, (end,))]


def _find_next_subject(mentions: list[SpanishMention], slot_index: int) -> SpanishMention:
    """Return the first of `mentions` that is not oblique and is at least 3 tokens after `slot_index`."""
    later_mentions = _get_mentions_between(mentions, slot_index + 3, slot_index + _MAX_TOKEN_DISTANCE)
    return next((mention for mention in later_mentions if not mention.is_oblique), _NULL_MENTION)


def _find_predicate_gender(mentions: list[SpanishMention], slot_index: int) -> str:
    """Return the gender of the first noun within 3 tokens after `slot_index`, or "-"."""
    following_mentions = _get_mentions_between(mentions, slot_index + 1, slot_index + 4)
    return next((mention.gender for mention in following_mentions if mention.kind == "noun"), "-")


def _compute_log_ratio(female_salience: float, male_salience: float) -> int:
    return round(log2((female_salience + 0.1) / (male_salience + 0.1)))


def _has_title(tokens: Tokens, name_index: int, previous_mention: SpanishMention) -> bool:
    return (
        previous_mention.kind == "noun"
        and name_index - previous_mention.token_index <= _MAX_TITLE_DISTANCE
        and tokens.get_previous_word(name_index) not in FUNCTION_WORDS
    )


def _get_name_gender(name: SpanishMention, default: str) -> str:
    """Return the gender of `name`, or else that of its word as a first name, or else `default`."""
    return name.gender if name.gender != "?" else _classify_first_name(name.word)[0] or default


def _find_likeliest_subject(mentions: list[SpanishMention]) -> SpanishMention:
    """Return the first of `mentions` that is not oblique, or else the first one."""
    return min(mentions, key=lambda mention: (mention.is_oblique, mention.token_index), default=_NULL_MENTION)


def _is_oblique(tokens: Tokens, index: int) -> bool:
    previous_word = tokens.get_previous_word(index)
    return previous_word in Spanish.prepositions or (
        previous_word in Spanish.determiners and tokens.get_previous_word(index, 2) in Spanish.prepositions
    )


def _has_plural_between(tokens: Tokens, start: int, end: int) -> bool:
    return any(
        word in ("los", "las") or word.endswith(("aron", "ieron"))
        for word in tokens.get_words(max(start, end - _MAX_TOKEN_DISTANCE, 0), end)
    )


def _has_subject_between(tokens: Tokens, start: int, end: int) -> bool:
    """Return whether a clause between `start` and `end` begins with a noun phrase."""
    return any(
        tokens.get_word(index) in Spanish.determiners
        and (index == 0 or tokens.get_previous_word(index) in CLAUSE_OPENERS)
        for index in range(max(start, end - _MAX_TOKEN_DISTANCE, 0), end)
    )


@lru_cache(maxsize=1 << 17)
def _hash_feature(feature_index: int, value: object) -> int:
    return crc32(f"{feature_index} {value}".encode(errors="replace")) % HASH_BUCKET_COUNT


def _get_log_bin(value: float) -> int:
    return min(int(max(value, 0)).bit_length(), 6)


@lru_cache(maxsize=1 << 16)
def _classify_first_name(word: str) -> tuple[str, bool]:
    """Return the gender of the first name `word`, and whether it is a first name even without a surname."""
    gender, kind = look_up_first_name(word) or ("", "")
    return gender, kind == "name"


def _get_noun_gender(previous_word: str, word: str) -> str | None:
    """Return the marked gender of `word` if it is a singular person noun, or else None."""
    noun = load_noun_lexicon("es").find_noun(word)
    if not noun or noun.plural or noun.is_epicene or word in Spanish.ambiguous_person_nouns:
        return None
    article_gender = Spanish.determiners.get(previous_word)
    if article_gender is None and previous_word not in _BARE_NOUN_PRECEDERS:
        return None
    gender = article_gender if noun.marked_gender == "n" else noun.marked_gender
    return gender if gender in ("f", "m") else None
