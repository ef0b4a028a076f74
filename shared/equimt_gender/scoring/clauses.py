"""Read a person's marked gender from a clause that has no person noun: "She is tired", "Ada was elected"."""

from equimt_gender.english import word_classes as en
from equimt_gender.english.animacy import may_be_non_person
from equimt_gender.english.mentions import Mention
from equimt_gender.languages.base import Language
from equimt_gender.scoring.agreement import GenderEvidence, read_predicate_gender
from equimt_gender.tokens import Tokens

_STATIVE_VERBS = frozenset(
    ("is", "was", "s", "been", "feels", "felt", "seems", "seemed", "looks", "looked", "got")
)
_MAX_TOKEN_DISTANCE = 6
_STATIVE_PREDICATE_STARTERS = _STATIVE_VERBS | en.ADVERBS | {"has", "had", "'"}


def read_subject_gender(
    language: Language, source: Tokens, target: Tokens, mentions: list[Mention]
) -> GenderEvidence:
    """Return the gender that `target` in `language` marks for the first of `mentions`, a pronoun or a name.

    Only the first clause is read, because there `source` and `target` have the same subject.
    """
    subject = mentions[0]
    if not _is_first_subject(source, subject):
        return {}
    start = _find_clause_start(target, source.get_words(0, subject.first_index))
    if start is None:
        return {}
    if subject.kind == "name":
        return _read_name_predicate(language, source, target, subject, start)
    pronoun_gender = language.subject_pronouns.get(target.get_word(start))
    if pronoun_gender not in (None, subject.gender):
        is_other_subject = _may_be_other_subject(language, source, target, mentions, start)
        return {} if is_other_subject else {start: pronoun_gender}
    if _has_stative_verb(source, subject) and (
        predicate := _read_subject_predicate(language, target, start + bool(pronoun_gender))
    ):
        return predicate
    return {start: pronoun_gender} if pronoun_gender else {}


def _is_first_subject(source: Tokens, mention: Mention) -> bool:
    """Return whether `mention` is a gendered subject pronoun or person name that no verb or subject precedes."""
    if mention.kind == "noun" or mention.gender is None or mention.lemma in ("her", "his", "him"):
        return False
    if mention.kind == "name" and may_be_non_person(source, mention):
        return False
    leading_words = source.get_words(0, mention.first_index)
    return not any(en.is_verb(word) or word in en.UNGENDERED_SUBJECTS for word in leading_words)


def _has_stative_verb(source: Tokens, subject: Mention) -> bool:
    """Return whether a stative verb follows `subject`, directly or after an adverb or an auxiliary."""
    next_words = source.get_next_words(subject.last_index, 2)
    return not _STATIVE_VERBS.isdisjoint(next_words) and next_words[0] in _STATIVE_PREDICATE_STARTERS


def _read_name_predicate(
    language: Language, source: Tokens, target: Tokens, name: Mention, start: int
) -> GenderEvidence:
    """Return the gender of the predicate after `name`, if the name is copied to the target index `start`."""
    last_index = start + name.last_index - name.first_index
    is_copied = target.get_word(last_index) == source.get_word(name.last_index)
    if is_copied and _has_stative_verb(source, name) and source.get_next_word(name.last_index) != "'":
        return _read_subject_predicate(language, target, last_index + 1)
    return {}


def _may_be_other_subject(
    language: Language, source: Tokens, target: Tokens, mentions: list[Mention], pronoun_index: int
) -> bool:
    """Return whether the target pronoun at `pronoun_index` may not translate the first of `mentions`.

    "She was kissed by him" may become "Él la besó", "She likes it" "Er gefällt ihr", and "She may come" "Il se
    peut qu'elle vienne".
    """
    pronoun_gender = language.subject_pronouns[target.get_word(pronoun_index)]
    return (
        "it" in source.words
        or any(mention.gender == pronoun_gender for mention in mentions)
        or target.get_next_word(pronoun_index) in language.impersonal_markers
        or mentions[0].gender in map(language.subject_pronouns.get, target.words)
    )


def read_clause_gender(
    language: Language, source: Tokens, target: Tokens, pronoun_index: int, noun_index: int
) -> GenderEvidence:
    """Return the gender marked in the translation of the clause at `pronoun_index`: "because she was tired".

    The clause must follow the target noun at `noun_index`. `pronoun_index` refers to `source`, and `target` is in
    `language`.
    """
    expected_index = round(pronoun_index * target.count / source.count)
    nearby_indices = range(
        max(expected_index - _MAX_TOKEN_DISTANCE, noun_index + 1),
        min(expected_index + _MAX_TOKEN_DISTANCE, target.count),
    )
    clause_starts = [
        index + 1 + (target.get_next_word(index) == "'")
        for index in nearby_indices
        if target.get_word(index) in language.conjunctions
    ]
    if clause_starts and source.get_word(pronoun_index) in ("she", "he"):
        start = min(clause_starts, key=lambda index: abs(index - expected_index))
        return _read_subject_predicate(
            language, target, start + (target.get_word(start) in language.subject_pronouns)
        )
    if (
        clause_starts
        and source.get_word(pronoun_index) in ("her", "him")
        and source.get_previous_word(pronoun_index, 2) in en.COORDINATORS
    ):
        next_word = source.get_next_word(pronoun_index)
        if (
            source.get_word(pronoun_index) == "him"
            or next_word in en.FUNCTION_WORDS
            or not next_word.isalpha()
        ):
            return _read_object_gender(
                language, target, min(clause_starts, key=lambda index: abs(index - expected_index + 2))
            )
    return {}


def _read_object_gender(language: Language, target_tokens: Tokens, index: int) -> GenderEvidence:
    """Return the gender of the object clitic at `index` or, if it is elided, of its participle: "l'ha invitata"."""
    if (
        target_tokens.get_words(index, index + 2) == ["l", "'"]
        and target_tokens.get_next_word(index, 2) in language.perfect_auxiliaries
    ):
        marked_gender = language.get_adjective_gender(target_tokens.get_next_word(index, 3))
        return {index + 3: marked_gender} if marked_gender in ("f", "m") else {}
    return (
        {index: language.object_clitics[target_tokens.get_word(index)]}
        if target_tokens.get_word(index) in language.object_clitics
        else {}
    )


def _read_subject_predicate(language: Language, target_tokens: Tokens, start: int) -> GenderEvidence:
    """Return the predicate at `start`, without adjectives that attach to what follows: "es buena persona"."""
    evidence = read_predicate_gender(language, target_tokens, start)
    return {
        index: marked_gender
        for index, marked_gender in evidence.items()
        if target_tokens.get_next_word(index) not in language.non_predicate_followers
    }


def _find_clause_start(target_tokens: Tokens, leading_words: list[str]) -> int | None:
    """Return the target index of the main clause, after the translation of `leading_words` such as "In 1990,"."""
    if not leading_words:
        return int(target_tokens.get_word(0) in ("¿", "¡"))
    delimiter = (
        leading_words[-2]
        if leading_words[-1] == "," and len(leading_words) > 1 and leading_words[-2].isdigit()
        else leading_words[-1]
    )
    if (
        (delimiter == "," or delimiter.isdigit())
        and leading_words.count(delimiter) == 1
        and delimiter in target_tokens.get_words(0, len(leading_words) + 4)
    ):
        start = target_tokens.words.index(delimiter) + 1
        return start + (target_tokens.get_word(start) == ",")
    return None
