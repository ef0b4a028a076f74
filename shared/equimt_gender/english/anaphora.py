"""The constructions in which a sentence itself establishes the referent of a pronoun.

The set is an allowlist. Any other pronoun may refer to someone whom the segment does not mention, as in "The nurse
changed his catheter", so its link is only likely. A gap in these rules yields a suggestion, never a wrong edit.
"""

from equimt_gender.english import verb_semantics
from equimt_gender.english import word_classes as en
from equimt_gender.english.binding import find_clause
from equimt_gender.english.genericity import has_episodic_verb, may_be_generic, states_rule
from equimt_gender.english.mentions import CoreferenceCluster, Mention
from equimt_gender.english.syntax import Sentence
from equimt_gender.lexicon import parse_word_set

_PERFORMATIVE_VERBS = en.build_verb_forms(
    "confess declare pledge promise state vow", "admits admitted swears swore"
)
"""The complement clause of these verbs is about their subject."""
_REPORTING_VERBS = en.build_verb_forms(
    "add announce explain insist mention recall tell", "replied replies said say says told wrote"
)
_AUXILIARY_TOKENS = parse_word_set("had has did does didn doesn hadn hasn ' d t")


def find_binder(
    sentence: Sentence,
    pronoun: Mention,
    person_cluster: CoreferenceCluster,
    clusters: dict[Mention, CoreferenceCluster],
) -> Mention | None:
    """Return the mention in `person_cluster` that binds `pronoun`, or None if the link needs world knowledge.

    `clusters` maps each mention of `sentence` to its coreference cluster.
    """
    start, _ = sentence.get_bounds(pronoun.first_index)
    earlier_mentions = [
        mention
        for mention in sentence.get_mentions_between(start, pronoun.first_index)
        if clusters[mention] is person_cluster
    ]
    if not earlier_mentions:
        return None
    antecedent = earlier_mentions[-1]
    if sentence.get_first_word(antecedent) in en.INDEFINITE_DETERMINERS and not pronoun.is_reflexive:
        return None  # an indefinite is rarely the topic: "A friend said she loved dogs"
    is_report = pronoun in sentence.subjects and _is_self_report(sentence, pronoun, antecedent)
    if not person_cluster.genders and _has_generic_reading(sentence, pronoun, earlier_mentions, is_report):
        return None
    if pronoun.is_reflexive:
        is_bound = not _has_competitor_in_clause(sentence, pronoun, earlier_mentions)
    elif sentence.is_possessive(pronoun):
        is_bound = _is_bound_possessive(sentence, pronoun, earlier_mentions)
    elif sentence.is_object(pronoun):
        is_bound = _is_parallel_object(sentence, pronoun, antecedent)
    else:
        is_bound = is_report or _is_addressed_report(sentence, pronoun, antecedent)
    return antecedent if is_bound else None


def _has_generic_reading(
    sentence: Sentence, pronoun: Mention, earlier_mentions: list[Mention], is_report: bool
) -> bool:
    """Return whether `pronoun` may refer to a generic noun among `earlier_mentions`.

    This matches "the user identifies herself", but not the specific "the pilot is washing herself".
    """
    if not any(may_be_generic(sentence, mention) for mention in earlier_mentions):
        return False
    is_specific = is_report or (pronoun.is_reflexive and has_episodic_verb(sentence, earlier_mentions[0]))
    return not is_specific or states_rule(sentence, earlier_mentions[0])


def _has_competitor_in_clause(sentence: Sentence, pronoun: Mention, earlier_mentions: list[Mention]) -> bool:
    """Return whether another person in the clause may bind `pronoun`.

    This matches "the driver drove her to her own house", where the object may bind `pronoun` too.
    """
    clause = find_clause(sentence, pronoun.first_index)
    start = max(clause.start_index if clause else 0, earlier_mentions[-1].end_index)
    return any(
        not (mention.is_speaker or mention.plural) and mention.gender in (None, pronoun.gender)
        for mention in sentence.get_mentions_between(start, pronoun.first_index)
    )


def _is_bound_possessive(sentence: Sentence, pronoun: Mention, earlier_mentions: list[Mention]) -> bool:
    """Return whether the clause's subject, one of `earlier_mentions`, binds the possessive `pronoun`.

    This matches "the pilot packed her own bag", but not the predicate in "if the patient was her own child".
    """
    if sentence.get_word_before(pronoun) in en.COPULAS:
        return False
    clause = find_clause(sentence, pronoun.first_index) if sentence.get_word_after(pronoun) == "own" else None
    return (
        clause is not None
        and clause.subject in earlier_mentions
        and not _has_competitor_in_clause(sentence, pronoun, earlier_mentions)
    )


def _is_parallel_object(sentence: Sentence, pronoun: Mention, antecedent: Mention) -> bool:
    """Return whether `pronoun` and `antecedent` are the objects of coordinated verb phrases.

    This matches "phoned the florist and thanked him": one subject with two verb phrases, and one other person.
    """
    clause = find_clause(sentence, pronoun.first_index)
    if clause is None or clause.is_embedded:
        return False
    if (
        sentence.get_word_after(pronoun) in ("to", "into")
        and sentence.get_word_after(pronoun, 2) in en.DETERMINERS
    ):
        return False  # caused motion often has a third person: "called the doctor and took her to the ward"
    subject = clause.subject
    if subject is None or subject.is_speaker:  # "I phoned the florist and thanked him"
        intervening_words = sentence.tokens.get_words(antecedent.last_index, pronoun.first_index)
        return not en.COORDINATORS.isdisjoint(intervening_words) and antecedent not in sentence.subjects
    return subject.last_index < antecedent.first_index < clause.start_index


def _is_self_report(sentence: Sentence, pronoun: Mention, subject: Mention) -> bool:
    """Return whether `pronoun` is in a report that `subject` makes about themselves.

    This matches "the doctor said that she was busy", but not "the doctor said that she was pregnant".
    """
    tokens = sentence.tokens
    verb_index = sentence.find_next_non_adverb(subject.last_index)
    while tokens.get_word(verb_index) in _AUXILIARY_TOKENS or tokens.get_word(verb_index) == "hereby":
        verb_index = sentence.find_next_non_adverb(verb_index)
    gap = [
        word
        for word in tokens.get_words(verb_index + 1, pronoun.first_index)
        if word not in ("that", "me", "us")
    ]
    if gap or subject not in sentence.subjects:
        return False
    verb = tokens.get_word(verb_index)
    if verb not in _REPORTING_VERBS and verb not in _PERFORMATIVE_VERBS:
        return False
    is_performative = verb in _PERFORMATIVE_VERBS and not _has_reporting_role(subject)
    return (
        is_performative
        or verb_semantics.has_mental_state_predicate(sentence, pronoun)
        or verb_semantics.announces_action(sentence, pronoun, allow_object=not _has_reporting_role(subject))
    )


def _is_addressed_report(sentence: Sentence, pronoun: Mention, antecedent: Mention) -> bool:
    """Return whether `pronoun` has a mental state that `antecedent` reports or is asked about.

    This matches "told the cook that she was sorry" and "asked the cook whether she liked it".
    """
    if pronoun not in sentence.subjects or not verb_semantics.has_mental_state_predicate(sentence, pronoun):
        return False
    other_people = sentence.get_mentions_between(antecedent.end_index, pronoun.first_index)
    hearer = other_people[-1] if other_people else antecedent
    verb = sentence.tokens.get_word(verb_semantics.find_speech_verb(sentence, pronoun, hearer))
    return verb in (_REPORTING_VERBS if other_people else en.ASK_FORMS) and hearer not in sentence.subjects


def _has_reporting_role(subject: Mention) -> bool:
    return subject.lemma in verb_semantics.REPORTING_ROLES or subject.lemma.endswith(
        ("ologist", "rician", "trist")
    )
