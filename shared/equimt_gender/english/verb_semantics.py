"""Resolve a pronoun with two candidate antecedents from verb semantics.

Causal clauses ("because she") need world knowledge, and are not resolved.
"""

from equimt_gender.english import word_classes as en
from equimt_gender.english.binding import Clause
from equimt_gender.english.mentions import Mention
from equimt_gender.english.syntax import Sentence
from equimt_gender.lexicon import parse_word_set

REPORTING_ROLES = parse_word_set("""
    attorney carer caregiver coach coroner dentist detective doctor dr examiner eyewitness inspector judge lawyer
    medic midwife nurse officer paramedic pharmacist physician physiotherapist prosecutor referee spokesman
    spokesperson surgeon teacher therapist vet veterinarian witness
""")
"""Roles whose statements are usually about a third person: "the doctor said that she had fainted"."""
DISJOINT_POSSESSOR_NOUNS = parse_word_set("""
    temperature pulse blood heart heartbeat lungs chest throat wound wounds stitches symptoms condition tumor
    tumour x-ray vitals fingerprints order body remains death murder arrest disappearance funeral
""")
"""Nouns whose possessor is usually not the subject of the clause: "checked her pulse"."""
_DISJOINT_POSSESSOR_VERBS = en.build_verb_forms(
    """
    accept answer appreciate approve assess confiscate decline diagnose dismiss evaluate grade grant heed inspect
    interrupt investigate listen misspell overrule overturn refund refuse reject respond revoke seize steal
    """,
    "stole upheld upholds replied",
)
# Pairs of verbs and object nouns, by whether the object's possessor is another person or the subject.
_DISJOINT_POSSESSOR_COLLOCATIONS = [
    (
        en.build_verb_forms(
            "ask await follow need receive request seek take use want wait", "get gets got sought took"
        ),
        parse_word_set("""
            advice approval assistance autograph consent cooperation expertise feedback forgiveness guidance
            help input instructions opinion opinions permission recommendation recommendations service services
            signature suggestion suggestions support
        """),
    ),
    (
        en.build_verb_forms("ask enquire inquire"),
        parse_word_set("address age day email experience life name number plans thoughts views weekend"),
    ),
    (
        en.build_verb_forms("pay", "paid"),
        parse_word_set("effort efforts help labor labour service services time trouble work"),
    ),
    (
        en.build_verb_forms("dislike enjoy envy hate like love respect trust value", "envied"),
        parse_word_set("""
            attitude company cooking effort efforts honesty hospitality idea ideas jokes judgement judgment
            kindness performance service singing skill skills style suggestion talent
        """),
    ),
    (en.build_verb_forms("shake kiss", "shook"), parse_word_set("hand cheek")),
    (en.build_verb_forms("check measure take", "took"), DISJOINT_POSSESSOR_NOUNS),
]
_SUBJECT_POSSESSOR_COLLOCATIONS = [
    (en.build_verb_forms("lose", "lost"), parse_word_set("temper patience nerve way balance voice")),
    (en.build_verb_forms("do", "did does tried tries try"), parse_word_set("best utmost duty job")),
    (
        en.build_verb_forms("change improve mend mind watch"),
        parse_word_set("attitude behavior behaviour language manners ways"),
    ),
    (en.build_verb_forms("shake", "nod nods nodded shook"), parse_word_set("head")),
    (en.build_verb_forms("keep break", "kept broke"), parse_word_set("promise word")),
    (en.build_verb_forms("raise lower"), parse_word_set("voice")),
    (
        en.build_verb_forms("express offer show"),
        parse_word_set("thanks gratitude apologies condolences appreciation regret"),
    ),
    (en.build_verb_forms("quit resign"), parse_word_set("job post position")),
]
_EMOTION_PREDICATES = parse_word_set("amazed grateful impressed inspired thankful touched")
_ATTITUDE_PREDICATES = en.JUDGMENT_VERBS | en.build_verb_forms(
    "appreciate choose dislike hate hire like love promote recommend trust value",
    "chose angry grateful mad thankful",
)
_HELPING_VERBS = en.build_verb_forms("assist help")
_APOLOGY_VERBS = en.build_verb_forms("apologise apologize")
_STATEMENT_VERBS = en.build_verb_forms(
    "admit assure confess confide explain inform mention say tell", "admitted said told"
)
_ADVICE_VERBS = en.build_verb_forms("advise remind suggest tell warn", "told")
_PROMISE_VERBS = en.build_verb_forms("promise swear vow", "swore")
# Only the experiencer can report a mental state, so it is the speaker's in a statement and the hearer's in a
# question.
_MENTAL_STATE_VERBS = en.build_verb_forms(
    "admire agree appreciate believe enjoy hate hope intend like love mind prefer regret remember want wish",
    "feel feels felt think thinks thought",
)
_MENTAL_STATE_ADJECTIVES = parse_word_set("""
    busy confident delighted excited glad grateful happy honored honoured hungry interested pleased proud satisfied
    sorry sure surprised thirsty tired willing
""")
_AUXILIARY_TOKENS = parse_word_set("is was had has would did does didn doesn ' s d t")
_INTERROGATIVE_WORDS = parse_word_set("if whether what how why where when which")
_KNOWLEDGE_VERBS = en.build_verb_forms("know need", "knew")
_REQUESTED_ACTION_VERBS = parse_word_set(
    "assist check explain fix give help lend recommend repair send show spare teach tell"
)
_VOLITIONAL_VERBS = en.build_verb_forms(
    "call choose come decide leave lie quit refuse resign say", "came chose left said"
)


def find_possessor(
    sentence: Sentence, pronoun: Mention, clause: Clause, other_person: Mention
) -> Mention | None:
    """Return the antecedent of the possessive `pronoun`: the subject of `clause`, `other_person`, or None.

    All of them are in `sentence`.
    """
    previous_word = sentence.get_word_before(pronoun)
    is_causal = sentence.get_words_before(pronoun, 2) == ["because", "of"]
    follows_other_person = previous_word in en.PREPOSITIONS and (
        pronoun.first_index - other_person.last_index == (3 if is_causal else 2)
    )
    if follows_other_person:  # "thanked the cook for her help"
        verb = sentence.get_governing_verb(other_person)
        is_disjoint = _attributes_to_object(verb, previous_word, is_causal)
    else:
        verb = sentence.get_word_before(pronoun, 2) if previous_word in en.PREPOSITIONS else previous_word
        is_disjoint = _attributes_to_other_person(verb, previous_word)
    if _attributes_to_subject(verb, previous_word, sentence.get_word_after(pronoun)):
        return clause.subject
    possessed_mention = sentence.mention_by_start.get(pronoun.first_index)
    if possessed_mention and possessed_mention.kind == "noun":  # ambiguous: "praised her son"
        return None
    possessed_words = sentence.get_words_after(pronoun, 2)
    is_disjoint_collocation = _matches_collocation(_DISJOINT_POSSESSOR_COLLOCATIONS, verb, possessed_words)
    return other_person if is_disjoint or is_disjoint_collocation else None


def _matches_collocation(
    collocations: list[tuple[frozenset[str], frozenset[str]]], verb: str, object_words: list[str]
) -> bool:
    return any(verb in verbs and not nouns.isdisjoint(object_words) for verbs, nouns in collocations)


def _attributes_to_subject(verb: str, previous_word: str, possessed_word: str) -> bool:
    """Return whether `verb` and `possessed_word` imply that the possessor is the subject.

    This matches "her own bag", "lost his temper" and "apologised for his delay".
    """
    return (
        possessed_word == "own"
        or _matches_collocation(_SUBJECT_POSSESSOR_COLLOCATIONS, verb, [possessed_word])
        or (verb in _APOLOGY_VERBS and previous_word == "for")
    )


def _attributes_to_object(verb: str, preposition: str, is_causal: bool) -> bool:
    """Return whether `verb` and `preposition` imply that the possessor is the object.

    This matches "thanked the cook for her", "admires the cook because of her" and "helped the cook with her".
    """
    return (
        (verb in _ATTITUDE_PREDICATES and preposition == "for")
        or (verb in en.JUDGMENT_VERBS and (is_causal or preposition == "on"))
        or (verb in _HELPING_VERBS and preposition == "with")
    )


def _attributes_to_other_person(verb: str, previous_word: str) -> bool:
    """Return whether `verb` and `previous_word` imply a possessor other than the subject.

    This matches "was impressed by her" and "accepted his".
    """
    if previous_word in en.PREPOSITIONS and previous_word != "to":
        return verb in _EMOTION_PREDICATES or (verb in en.JUDGMENT_VERBS and previous_word == "for")
    return verb in _DISJOINT_POSSESSOR_VERBS or verb in en.JUDGMENT_VERBS


def find_speech_verb(sentence: Sentence, pronoun: Mention, hearer: Mention) -> int:
    """Return the expected index in `sentence` of the verb that reports the clause of `pronoun` to `hearer`.

    The hearer and the complementizer are optional: "asked (the cook) (if) she".
    """
    index = pronoun.first_index - 1
    if sentence.tokens.get_word(index) in _INTERROGATIVE_WORDS or sentence.tokens.get_word(index) == "that":
        index -= 1
    return (
        hearer.start_index - 1 - (sentence.get_word_before(hearer) == "to")
        if index == hearer.last_index
        else index
    )


def _find_predicate(sentence: Sentence, pronoun: Mention) -> int:
    """Return the index of the first word after `pronoun` that is no auxiliary or adverb."""
    index = sentence.find_next_non_adverb(pronoun.first_index)
    while sentence.tokens.get_word(index) in _AUXILIARY_TOKENS:
        index = sentence.find_next_non_adverb(index)
    return index


def has_mental_state_predicate(sentence: Sentence, pronoun: Mention) -> bool:
    """Return whether `pronoun` in `sentence` is the subject of a mental state, which only that person can report."""
    predicate = sentence.tokens.get_word(_find_predicate(sentence, pronoun))
    return predicate in _MENTAL_STATE_ADJECTIVES or (
        predicate in _MENTAL_STATE_VERBS and not _is_passive(sentence, pronoun, predicate)
    )


def _is_passive(sentence: Sentence, pronoun: Mention, predicate: str) -> bool:
    return sentence.get_next_non_adverb(pronoun.first_index) in ("is", "was") and not predicate.endswith(
        "ing"
    )


def _get_modal_and_verb(sentence: Sentence, pronoun: Mention) -> tuple[str, str]:
    """Return the first two words after `pronoun` that are not adverbs: "(she) could (kindly) help"."""
    modal_index = sentence.find_next_non_adverb(pronoun.first_index)
    return sentence.tokens.get_word(modal_index), sentence.get_next_non_adverb(modal_index)


def announces_action(sentence: Sentence, pronoun: Mention, *, allow_object: bool) -> bool:
    """Return whether `pronoun` in `sentence` commits to a future voluntary action: "(said) she would call".

    Without `allow_object` the verb may have no noun as its object, as in "she would leave the hospital".
    """
    tokens = sentence.tokens
    modal_index = sentence.find_next_non_adverb(pronoun.first_index)
    verb_index = sentence.find_next_non_adverb(modal_index)
    verb, following = tokens.get_word(verb_index), tokens.get_next_word(verb_index)
    if tokens.get_word(modal_index) not in ("will", "would") or not (
        verb in _VOLITIONAL_VERBS or verb in _REQUESTED_ACTION_VERBS
    ):
        return False
    is_function_word = following in en.FUNCTION_WORDS and following not in en.DETERMINERS
    return allow_object or is_function_word or en.is_adverb(following) or not following.isalpha()


def resolve_reported_pronoun(
    sentence: Sentence, pronoun: Mention, speaker: Mention, hearer: Mention
) -> Mention | None:
    """Return `speaker` or `hearer` if `pronoun` is the "I" or the "you" of their reported speech, or else None.

    All three mentions are in `sentence`.
    """
    verb = sentence.tokens.get_word(find_speech_verb(sentence, pronoun, hearer))
    is_mental_state = has_mental_state_predicate(sentence, pronoun)
    if sentence.get_word_before(pronoun) in _INTERROGATIVE_WORDS:
        is_about_hearer = (
            is_mental_state or _is_request(sentence, pronoun) or _asks_about_hearer(sentence, pronoun, hearer)
        )
        return hearer if verb in en.ASK_FORMS and is_about_hearer else None
    modal, action = _get_modal_and_verb(sentence, pronoun)
    if verb in _PROMISE_VERBS and modal in ("will", "would"):
        return speaker
    if verb in _ADVICE_VERBS and modal in ("should", "ought") and action not in ("be", "have", "get"):
        return hearer
    return speaker if verb in _STATEMENT_VERBS and is_mental_state and modal != "would" else None


def _is_request(sentence: Sentence, pronoun: Mention) -> bool:
    """Return whether the indirect question whose subject is `pronoun` is a request.

    This matches "(asked if) she could recommend", but not the offer in "(asked if) she could help".
    """
    modal, action = _get_modal_and_verb(sentence, pronoun)
    object_word = sentence.tokens.get_next_word(_find_predicate(sentence, pronoun), 2)
    is_offer = action in ("help", "assist") and object_word not in ("her", "him")
    return modal in ("can", "could", "would", "will") and action in _REQUESTED_ACTION_VERBS and not is_offer


def _asks_about_hearer(sentence: Sentence, pronoun: Mention, hearer: Mention) -> bool:
    """Return whether the question of `pronoun` is about what `hearer` knows, needs or does.

    Examples are "(asked) if she knew" and "(asked) why she left".
    """
    predicate_index = _find_predicate(sentence, pronoun)
    predicate, question_word = sentence.tokens.get_word(predicate_index), sentence.get_word_before(pronoun)
    if _is_passive(sentence, pronoun, predicate):
        return False
    if (
        predicate in _KNOWLEDGE_VERBS
        and sentence.tokens.get_next_word(predicate_index) != "to"
        and hearer.lemma not in REPORTING_ROLES
    ):
        return True
    if question_word == "what":
        return predicate.endswith("ing")
    return question_word == "why" and predicate in _VOLITIONAL_VERBS
