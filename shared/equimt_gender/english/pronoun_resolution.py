"""Find the antecedent of a pronoun where syntax or verb semantics leaves exactly one candidate."""

from equimt_gender.english import verb_semantics
from equimt_gender.english import word_classes as en
from equimt_gender.english.animacy import may_be_non_person
from equimt_gender.english.binding import Clause, find_clause
from equimt_gender.english.mentions import CoreferenceCluster, Mention
from equimt_gender.english.syntax import CLAUSE_TERMINATORS, MAX_TOKEN_DISTANCE, QUOTES, Sentence
from equimt_gender.lexicon import parse_word_set
from equimt_gender.tokens import is_sentence_end

_OTHER_SUBJECT_PRONOUNS = parse_word_set("i you we they")
_DIRECTIVE_VERBS = parse_word_set("recommended suggested advised insisted demanded ordered requested")
_SPEECH_VERBS = parse_word_set("said says added adds told explained wrote asked replied")
_FRONTED_PHRASE_STARTERS = en.PREPOSITIONS | en.SUBORDINATORS
_UNAMBIGUOUS_SUBORDINATORS = en.SUBORDINATORS - en.PREPOSITIONS
_LOCATIVE_PREPOSITIONS = parse_word_set("behind around beside near before beneath below above")
_LOCATIVE_CONTEXT_WORDS = en.DETERMINERS | en.build_verb_forms("glance look", "it them")
_CARRYING_VERBS = en.build_verb_forms(
    "bring drag keep take", "brought carried carries carry dragged kept took"
)
_BENEFACTIVE_VERBS = en.build_verb_forms(
    "accompany advise assist bring buy call contact drive email follow forgive give help join leave lend let make "
    "marry meet pay phone send show teach tell trust visit"
)
_RELATIONAL_NOUNS = parse_word_set("admirer assistant colleague disciple follower friend pupil successor")
_HUMAN_OBJECT_VERBS = en.build_verb_forms(
    "advise ask assure congratulate greet hire instruct interview invite marry persuade phone remind scold thank",
    "married met told",
)


def find_candidate_antecedents(
    sentence: Sentence, mention_index: int, clusters: dict[Mention, CoreferenceCluster]
) -> dict[CoreferenceCluster, Mention]:
    """Return the first nearby mention of each person, of any gender, before the pronoun at `mention_index`.

    `clusters` maps each mention of `sentence` to its person.
    """
    pronoun = sentence.mentions[mention_index]
    candidates: dict[CoreferenceCluster, Mention] = {}
    for mention in sentence.mentions[max(mention_index - MAX_TOKEN_DISTANCE, 0) : mention_index]:
        cluster = clusters[mention]
        if pronoun.first_index - mention.last_index < MAX_TOKEN_DISTANCE and not cluster.is_speaker:
            # An unresolved "her" after two people refers to one of them, so it is not a third candidate.
            is_unresolved = (
                mention.kind == "pronoun" and len(candidates) > 1 and sentence.is_possessive(mention)
            )
            if not is_unresolved and _may_be_antecedent(sentence, mention):
                candidates.setdefault(cluster, mention)
    return candidates


def find_antecedent(
    sentence: Sentence, mention_index: int, clusters: dict[Mention, CoreferenceCluster]
) -> Mention | None:
    """Return the antecedent of the pronoun at `mention_index` of `sentence`, or None unless it is unique.

    `clusters` maps each mention to its coreference cluster.
    """
    pronoun = sentence.mentions[mention_index]
    if pronoun.is_reflexive:
        return _resolve_reflexive(sentence, pronoun)
    candidates = find_candidate_antecedents(sentence, mention_index, clusters)
    if not candidates:
        return _resolve_cataphora(sentence, pronoun)
    if clusters[pronoun] in candidates:
        return None
    compatible_candidates = {
        cluster: person
        for cluster, person in candidates.items()
        if cluster.genders <= {pronoun.gender} or (len(candidates) == 1 and not cluster.has_strong_cue)
    }
    if sentence.is_object(pronoun):
        person = _resolve_object_pronoun(sentence, pronoun, compatible_candidates, clusters)
    elif len(compatible_candidates) == 2:
        person = _resolve_two_candidates(sentence, pronoun, compatible_candidates, clusters)
    else:
        person = _resolve_single_candidate(sentence, pronoun, compatible_candidates)
    if person is None or has_disjoint_reference(sentence, person, pronoun):
        return None
    if _is_possessor_of_own_role(sentence, pronoun, clusters[person]):
        return None
    return None if has_undetected_competitor(sentence, pronoun) else person


def _is_possessor_of_own_role(sentence: Sentence, pronoun: Mention, cluster: CoreferenceCluster) -> bool:
    """Return whether `pronoun` possesses a noun of `cluster`.

    This matches "the lawyer is her friend", where `pronoun` cannot corefer with the noun that it possesses.
    """
    possessed_noun = sentence.mention_by_start.get(pronoun.first_index)
    is_coreferent = (
        possessed_noun is not None and possessed_noun.kind == "noun" and possessed_noun in cluster.mentions
    )
    return is_coreferent and sentence.get_word_after(pronoun) != "own"


def find_clause_mates(
    sentence: Sentence, clause: Clause, pronoun: Mention, clusters: dict[Mention, CoreferenceCluster]
) -> set[CoreferenceCluster]:
    """Return the `clusters` of the subject of `clause` and of its other mentions before `pronoun` in `sentence`."""
    return {
        clusters[mention]
        for mention in (
            clause.subject,
            *sentence.get_mentions_between(clause.start_index, pronoun.first_index),
        )
        if mention
    }


def _resolve_reflexive(sentence: Sentence, pronoun: Mention) -> Mention | None:
    """Resolve "the cook herself came" and "told the cook to behave herself", but not "phoned the cook herself"."""
    adjacent_mention = sentence.get_mention_before(pronoun)
    clause = find_clause(sentence, pronoun.first_index)
    subject = clause.subject if clause else sentence.find_implicit_subject(pronoun.first_index - 1)
    if adjacent_mention and adjacent_mention is not subject:
        return (
            None if _may_intensify_subject(sentence, pronoun, adjacent_mention, subject) else adjacent_mention
        )
    if subject is None or subject.is_speaker:
        return None
    if clause and sentence.get_word_before(pronoun) != "about":  # not "asked the cook about herself"
        return subject
    start = clause.start_index if clause else subject.end_index
    has_competitor = any(
        map(_is_ungendered_singular_noun, sentence.get_mentions_between(start, pronoun.first_index))
    )
    return None if has_competitor else subject


def _may_intensify_subject(
    sentence: Sentence, pronoun: Mention, adjacent_mention: Mention, subject: Mention | None
) -> bool:
    """Return whether the reflexive `pronoun` after `adjacent_mention` may intensify `subject`.

    This matches "the pilot phoned the cook herself", where `pronoun` may belong to `subject` or to the object.
    """
    if subject is None or subject.is_speaker or subject.gender not in (None, pronoun.gender):
        return False
    verb = sentence.get_word_before(adjacent_mention)
    return en.may_be_verb(verb) and verb not in en.COPULAS


def _is_ungendered_singular_noun(mention: Mention) -> bool:
    return mention.kind == "noun" and not mention.plural and not mention.gender


def _resolve_object_pronoun(
    sentence: Sentence,
    pronoun: Mention,
    candidates: dict[CoreferenceCluster, Mention],
    clusters: dict[Mention, CoreferenceCluster],
) -> Mention | None:
    """Return the only candidate outside the clause of `pronoun`: "the baker phoned the florist and thanked him"."""
    clause = find_clause(sentence, pronoun.first_index)
    if clause is None or sentence.tokens.has_placeholder_before(pronoun.first_index):
        return None
    clause_words = sentence.tokens.get_words(clause.start_index, pronoun.first_index)
    previous_word = sentence.get_word_before(pronoun)
    if _is_locative(clause_words, previous_word) or (
        clause.is_embedded and _may_concern_third_person(clause_words, previous_word)
    ):
        return None
    clause_mates = find_clause_mates(sentence, clause, pronoun, clusters)
    remaining = [person for cluster, person in candidates.items() if cluster not in clause_mates]
    if len(remaining) != 1 or (clause.subject and _may_be_in_subject(remaining[0], clause.subject, clusters)):
        return None
    return remaining[0]


def _is_locative(clause_words: list[str], preposition: str) -> bool:
    """Return whether `preposition` is locative in the context of `clause_words`.

    This matches "shut the door behind her", where the pronoun may corefer with the subject.
    """
    is_locative_preposition = preposition in _LOCATIVE_PREPOSITIONS or (
        preposition == "with" and not _CARRYING_VERBS.isdisjoint(clause_words)
    )
    return is_locative_preposition and not _LOCATIVE_CONTEXT_WORDS.isdisjoint(clause_words)


def _may_concern_third_person(clause_words: list[str], previous_word: str) -> bool:
    """Return whether the object of the infinitive in `clause_words` may be a third person.

    This matches the infinitive of "told the nurse to wake her", but not of "told the nurse to help her".
    """
    return (
        clause_words[:1] == ["to"] and _BENEFACTIVE_VERBS.isdisjoint(clause_words) and previous_word != "for"
    )


def _may_be_in_subject(
    person: Mention, subject: Mention, clusters: dict[Mention, CoreferenceCluster]
) -> bool:
    """Return whether `person` may be `subject` or its possessor.

    This matches "When the plumber came, she let him in" and "the judge's son spoke to her".
    """
    is_unresolved = subject.lemma in ("she", "he") and clusters[subject].mentions == [subject]
    return person.first_index < subject.first_index and (
        is_unresolved or subject.start_index <= person.first_index
    )


def _resolve_two_candidates(
    sentence: Sentence,
    pronoun: Mention,
    candidates: dict[CoreferenceCluster, Mention],
    clusters: dict[Mention, CoreferenceCluster],
) -> Mention | None:
    first_candidate, second_candidate = candidates.values()
    if sentence.is_possessive(pronoun):
        clause = find_clause(sentence, pronoun.first_index)
        if clause is None or clause.subject is None or clusters[clause.subject] not in candidates:
            return None
        return verb_semantics.find_possessor(
            sentence,
            pronoun,
            clause,
            first_candidate if clusters[clause.subject] is clusters[second_candidate] else second_candidate,
        )
    clause = find_clause(sentence, verb_semantics.find_speech_verb(sentence, pronoun, second_candidate) + 1)
    if (
        pronoun in sentence.subjects
        and clause
        and clause.subject
        and clusters[clause.subject] is clusters[first_candidate]
    ):
        return verb_semantics.resolve_reported_pronoun(sentence, pronoun, first_candidate, second_candidate)
    return None


def _resolve_single_candidate(
    sentence: Sentence, pronoun: Mention, candidates: dict[CoreferenceCluster, Mention]
) -> Mention | None:
    if len(candidates) != 1:
        return None
    [(cluster, person)] = candidates.items()
    if not cluster.genders and (
        sentence.tokens.has_placeholder_before(pronoun.first_index)
        or may_be_non_person(sentence.tokens, pronoun)
        or _is_disjoint(sentence, person, pronoun)
        or _has_unlisted_competitor(sentence, person, pronoun)
        or _has_named_competitor(sentence, person, pronoun)
        or _is_too_distant(sentence, cluster, pronoun)
    ):
        return None
    return person if cluster.has_subject or _is_topic(sentence, person, pronoun) else None


def _is_disjoint(sentence: Sentence, person: Mention, pronoun: Mention) -> bool:
    """Return whether the construction prevents coreference of `pronoun` with `person`, its only candidate."""
    if sentence.is_possessive(pronoun):  # "the winner was her protégé", "a friend of his", "with her said"
        next_word = sentence.get_word_after(pronoun)
        is_predicate = sentence.get_word_before(pronoun) in en.COPULAS and next_word != "own"
        return (
            is_predicate
            or sentence.get_words_before(pronoun, 2) == [person.lemma, "of"]
            or next_word in en.VERBS
        )
    # In "When the plumber came, she let him in", either pronoun may be the plumber.
    object_mention = sentence.mention_by_end.get(pronoun.first_index + 2)
    has_pronoun_object = (
        pronoun in sentence.subjects and object_mention is not None and sentence.is_object(object_mention)
    )
    return pronoun.lemma == "hers" or has_pronoun_object


def _may_be_antecedent(sentence: Sentence, mention: Mention) -> bool:
    """Return whether `mention` can be an antecedent.

    A capitalised word that is not a first name probably denotes a place or a company, unless it is the argument of
    a verb.
    """
    is_exclamation = sentence.get_word_before(mention) == "what" and sentence.get_first_word(mention) == "a"
    if mention.lemma == "god" or is_exclamation:  # "what a fool I am"
        return False
    if mention.kind != "name" or mention.gender or mention in sentence.subjects:
        return not mention.plural
    previous_word = sentence.get_word_before(mention)
    return en.may_be_verb(previous_word) or previous_word in ("with", "by") or sentence.is_possessive(mention)


def has_disjoint_reference(sentence: Sentence, person: Mention, pronoun: Mention) -> bool:
    """Return whether the syntax of `sentence` indicates that `pronoun` does not refer to `person`.

    This matches "the doctor she saw", "the doctor advised that he rest", and the attribution of a quotation.
    """
    intervening_words = sentence.get_words_between(person, pronoun)
    if not intervening_words:
        return pronoun.lemma in ("she", "he")
    is_attribution = intervening_words[-1] == "," and sentence.get_word_after(pronoun) in _SPEECH_VERBS
    is_directive = not _DIRECTIVE_VERBS.isdisjoint(intervening_words[-2:]) and not sentence.is_object(pronoun)
    return is_attribution or is_directive or not QUOTES.isdisjoint(intervening_words)


def has_undetected_competitor(sentence: Sentence, pronoun: Mention) -> bool:
    """Return whether `sentence` parses a person noun before `pronoun` as a modifier: "paid the cook ten euros"."""
    start = max(pronoun.first_index - MAX_TOKEN_DISTANCE, 0)
    return any(
        sentence.tokens.get_previous_word(index) in en.DETERMINERS
        and not sentence.get_mentions_between(index, index + 3)
        for index, word in enumerate(sentence.tokens.get_words(start, pronoun.first_index), start)
        if word in en.PERSON_NOUNS
    )


def _has_unlisted_competitor(sentence: Sentence, person: Mention, pronoun: Mention) -> bool:
    """Return whether a verb that takes a human object has an unlisted noun: "thanked the verger because she helped"."""
    tokens = sentence.tokens
    return any(
        tokens.get_word(index) in _HUMAN_OBJECT_VERBS
        and tokens.get_next_word(index) in en.ARTICLES
        and index + 1 not in sentence.mention_by_start
        and tokens.get_next_word(index, 2) not in en.COLLECTIVE_NOUNS
        and tokens.get_next_word(index, 2) != "question"
        and not tokens.get_next_word(index, 2).endswith("s")
        for index in range(person.end_index, pronoun.first_index)
    )


def _has_named_competitor(sentence: Sentence, person: Mention, pronoun: Mention) -> bool:
    """Return whether a relational noun introduces a person's name: "a pupil of Bartok", but not "mayor of Lima"."""
    tokens = sentence.tokens
    return any(
        tokens.get_word(index) in _RELATIONAL_NOUNS
        and tokens.get_next_word(index) == "of"
        and tokens.is_title_case(index + 2)
        for index in range(person.last_index, pronoun.first_index)
    )


def _is_too_distant(sentence: Sentence, cluster: CoreferenceCluster, pronoun: Mention) -> bool:
    """Return whether a whole sentence separates `pronoun` from `cluster`, so that the topic may have changed."""
    last_index = max(
        mention.last_index for mention in cluster.mentions if mention.last_index < pronoun.first_index
    )
    return sum(is_sentence_end(sentence.words, index) for index in range(last_index, pronoun.first_index)) > 1


def _is_topic(sentence: Sentence, person: Mention, pronoun: Mention) -> bool:
    """Return whether the non-subject `person` is the topic.

    This matches "Call the doctor if she is in", but not "On seeing a doctor, she".
    """
    if person.kind == "name" and sentence.is_possessive(person):
        return True
    intervening_words = sentence.get_words_between(person, pronoun)
    if intervening_words == ["and"] and sentence.is_possessive(pronoun):  # "for the patient and his family"
        return True
    if "who" in intervening_words[:2] and {",", "and", "but"}.isdisjoint(intervening_words[2:]):
        return True  # "a man who had lost his way"
    clause = find_clause(sentence, pronoun.first_index)
    if clause and clause.is_embedded and clause.subject is person:  # "Ask the owner to confirm her address"
        return True
    if not _OTHER_SUBJECT_PRONOUNS.isdisjoint(sentence.get_words_before(person, MAX_TOKEN_DISTANCE)):
        return True
    return (
        sentence.get_word_before(pronoun) in _UNAMBIGUOUS_SUBORDINATORS
        and not _has_fronted_phrase(sentence)
        and not sentence.is_prepositional_object(person)
    )


def _has_fronted_phrase(sentence: Sentence) -> bool:
    return sentence.tokens.get_word(0) in _FRONTED_PHRASE_STARTERS or sentence.tokens.get_word(0).endswith(
        "ing"
    )


def _resolve_cataphora(sentence: Sentence, pronoun: Mention) -> Mention | None:
    """Return the name in "In her youth, Lovelace ...". A noun is too often disjoint: "After his arrest, the judge"."""
    if (
        pronoun.lemma == "him"
        or not _has_fronted_phrase(sentence)
        or sentence.get_word_after(pronoun) in verb_semantics.DISJOINT_POSSESSOR_NOUNS
    ):
        return None
    for index in sentence.get_indices_after(pronoun.last_index):
        if sentence.tokens.get_word(index) in CLAUSE_TERMINATORS:
            break
        person = sentence.mention_by_end.get(index)
        if person and sentence.get_word_before(person) == "," and sentence.is_followed_by_verb(index):
            return person if person.kind == "name" and not person.gender else None
    return None
