"""Link coreferent mentions through apposition, titles and predicate nominals.

Each rule abstains where the link would require world knowledge.
"""

from collections.abc import Iterator

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import CoreferenceLink, Mention
from equimt_gender.english.names import is_title_of
from equimt_gender.english.nominal_anaphora import find_nominal_antecedent
from equimt_gender.english.predicate_nominals import find_role_holder
from equimt_gender.english.syntax import CLAUSE_TERMINATORS, MAX_TOKEN_DISTANCE, QUOTES, Sentence

Roles = dict[Mention, Mention]
"""The holder of each noun that describes a person, in text order."""

_MAX_APPOSITION_DISTANCE = 12
_APPOSITIVE_CONTINUATIONS = frozenset((",", "of", "by", "and", "in", "at", "from"))
_LIST_SEPARATORS = frozenset((",", "and", "but", "(", "/", "&"))
_COMPLEMENT_PREPOSITIONS = frozenset(("of", "for", "at"))
_ADDRESSEE_MARKERS = frozenset(("you", "your", "please", "thanks"))
_INTRODUCTION_VERBS = frozenset(("meet", "introduce", "introducing", "welcome"))
_INTRODUCTION_POSSESSIVES = en.POSSESSIVES - {"your"}


def find_description_links(sentence: Sentence) -> Iterator[CoreferenceLink]:
    """Yield a link from each mention in `sentence` to the noun or name that describes the same person."""
    for person, description in _find_descriptions(sentence):
        if _is_addressee(sentence, person, description):
            continue
        is_ambiguous = _is_ambiguous(sentence, person, description)
        yield CoreferenceLink(person, description, "likely" if is_ambiguous else "established")


def _is_addressee(sentence: Sentence, person: Mention, description: Mention) -> bool:
    """Return whether `description` is a vocative and not an appositive of `person`.

    This matches the vocatives in "As a doctor, madam, I object" and "I am a messenger, Princess.".
    """
    if description.start_index != person.last_index + 2 or not sentence.is_vocative(description):
        return False
    if (
        description.kind == "noun"
        and description.gender
        and sentence.get_word_after(description) in CLAUSE_TERMINATORS
    ):
        return description.lemma not in en.ABBREVIATED_TITLES and person.kind == "noun"
    is_title_or_name = description.kind == "name" or description.lemma in en.COURTESY_TITLES
    return is_title_or_name and sentence.get_word_after(description, 2) in ("i", "we")


def _is_ambiguous(sentence: Sentence, person: Mention, description: Mention) -> bool:
    """Return whether `description` has a second reading: a vocative, a list item, or someone else's role."""
    start, end = sentence.get_bounds(description.first_index)
    if not start <= person.first_index < end:
        return True
    if sentence.get_word_before(description) == "as":  # "She works with Acme as a partner"
        return "with" in sentence.tokens.get_words(person.last_index, description.start_index)
    if sentence.get_word_before(description) != "," or description.start_index <= person.last_index:
        return False
    if description.kind == "name" or description.lemma in en.COURTESY_TITLES:
        return _may_be_vocative(sentence, person, description)
    is_adjacent = description.start_index == person.last_index + 2
    return is_adjacent and _is_ambiguous_apposition(sentence, person, description)


def _is_ambiguous_apposition(sentence: Sentence, person: Mention, noun: Mention) -> bool:
    if sentence.is_prepositional_object(person) and sentence.get_mention_before(person, 2):
        return True  # "the lawyer for Mrs. Lee, a former judge,"
    if sentence.get_first_word(noun) not in en.DETERMINERS:  # "Mrs Bauer, Commissioner, we agree"
        is_titled = bool(en.get_preceding_title(sentence.tokens, person.first_index))
        return is_titled and sentence.get_word_after(noun) == "," and sentence.is_vocative(person)
    is_listed = sentence.get_words_after(noun, 2) in ([",", "and"], [",", "or"])
    is_list_item = (
        is_listed and person not in sentence.subjects and sentence.get_mention_after(noun, 3) is not None
    )
    return is_list_item or _may_open_clause(sentence, person, noun)


def _may_be_vocative(sentence: Sentence, noun: Mention, name: Mention) -> bool:
    """Return whether `name` may be a vocative and not an appositive of `noun`.

    This matches "I called the plumber, Mary.", but not "This is our plumber, Mary." or "the plumber, Mary Lee.".
    """
    is_titled = name.start_index < name.first_index or name.kind == "noun"
    if name.is_multiword and not is_titled:
        return False
    if sentence.get_word_after(name) not in CLAUSE_TERMINATORS:  # "Tell the doctor, Anna, what happened"
        start, _ = sentence.get_bounds(noun.first_index)
        return sentence.tokens.get_word(start) in en.BASE_FORM_VERBS and noun.start_index == start + 1
    has_possessive = sentence.get_first_word(noun) in _INTRODUCTION_POSSESSIVES
    follows_this_is = sentence.get_words_before(noun, 2) == ["this", "is"]
    is_presented = follows_this_is or sentence.get_word_before(noun) in _INTRODUCTION_VERBS
    return not (has_possessive and (is_presented or is_titled))


def _may_open_clause(sentence: Sentence, name: Mention, noun: Mention) -> bool:
    """Return whether `name` may be a sentence-initial vocative before `noun`.

    This matches "Mary, the manager of the store is here" and "Mary, the plumber!", where `name` is a vocative.
    """
    start, end = sentence.get_bounds(name.first_index)
    is_bare = (
        name.start_index == start
        and not name.is_multiword
        and sentence.tokens.get_word(start) not in en.DETERMINERS
    )
    return is_bare and "," not in sentence.tokens.get_words(noun.end_index, end)


def _find_descriptions(sentence: Sentence) -> Iterator[tuple[Mention, Mention]]:
    """Yield each described mention of `sentence` with the noun or name that describes it."""
    roles: Roles = {}
    noun: Mention | None = None
    previous_noun: Mention | None = None
    for mention in sentence.mentions:
        if mention.kind == "name" and noun and not noun.plural:
            yield from _link_name(sentence, mention, noun, previous_noun, roles)
        elif mention.kind == "noun":
            previous_noun, noun = noun, mention
            yield from _link_noun(sentence, noun, previous_noun, roles)


def _link_name(
    sentence: Sentence, name: Mention, noun: Mention, previous_noun: Mention | None, roles: Roles
) -> Iterator[tuple[Mention, Mention]]:
    """Yield the links to `name` from `noun` and `previous_noun`, the last two nouns before it."""
    if not _attach_name(sentence, noun, name, roles):
        return
    # "our director, Ms. Tanaka,", but not the greeting "Commissioner, Ms. Tanaka,"
    if (
        previous_noun
        and noun.lemma in en.COURTESY_TITLES
        and sentence.get_first_word(previous_noun) in en.DETERMINERS
        and _attach_name(sentence, previous_noun, name, roles)
    ):
        yield previous_noun, name
    yield noun, name


def _link_noun(
    sentence: Sentence, noun: Mention, previous_noun: Mention | None, roles: Roles
) -> Iterator[tuple[Mention, Mention]]:
    """Yield the links that `noun` establishes as a description, and add it to `roles` if it is a role."""
    if noun.plural:
        if previous_noun and _is_plural_predicate_nominal(sentence, previous_noun, noun):
            yield previous_noun, noun
    elif previous_noun and _has_courtesy_title(sentence, previous_noun, noun):
        yield previous_noun, noun
    elif not sentence.is_possessive(noun) and not _is_title_of_possessor(sentence, noun):
        yield from _link_role(sentence, noun, roles)


def _link_role(sentence: Sentence, noun: Mention, roles: Roles) -> Iterator[tuple[Mention, Mention]]:
    subject = find_role_holder(sentence, noun) or _find_fronted_appositive_subject(sentence, noun)
    holder = (
        subject or _find_coordinated_role(sentence, noun, roles) or _find_apposition_anchor(sentence, noun)
    )
    if holder is None:
        return
    roles[noun] = holder
    if holder.plural:
        return
    if subject and (topic := find_nominal_antecedent(sentence, subject, noun)):
        yield topic, subject
    yield holder, noun


def _has_courtesy_title(sentence: Sentence, title: Mention, office: Mention) -> bool:
    """Return whether `title` is a courtesy title directly before `office`, as in "Madam President"."""
    return title.lemma in en.COURTESY_TITLES and is_title_of(title, office.first_index, sentence.tokens)


def _is_title_of_possessor(sentence: Sentence, noun: Mention) -> bool:
    """Return whether `noun` is the title of a possessive name.

    This matches "Mr" in "she is Mr. Uda's secretary".
    """
    names = (
        name
        for name in sentence.get_mentions_between(noun.end_index, noun.last_index + 5)
        if name.kind == "name"
    )
    return any(
        is_title_of(noun, name.first_index, sentence.tokens) and sentence.is_possessive(name)
        for name in names
    )


def _is_plural_predicate_nominal(sentence: Sentence, subject: Mention, noun: Mention) -> bool:
    """Return whether `noun` is a predicate nominal of the plural `subject`.

    This matches "my sisters are engineers".
    """
    verb_words = sentence.get_words_between(subject, noun)
    is_sole_subject = subject in sentence.subjects and sentence.get_word_before(subject) != "and"
    return (
        subject.plural
        and is_sole_subject
        and verb_words in (["are"], ["were"], ["became"], ["work", "as"], ["worked", "as"])
    )


def _attach_name(sentence: Sentence, noun: Mention, name: Mention, roles: Roles) -> bool:
    """Return whether `name` is the name of `noun`. If `noun` is its title, also extend `name` over it."""
    if _is_indirect_object_before_possessor(sentence, noun, name):
        return False
    if not is_title_of(noun, name.first_index, sentence.tokens):
        return _is_name_of_noun(sentence, noun, name, is_role=noun in roles)
    name.start_index = noun.start_index
    if noun in sentence.subjects:
        sentence.subjects.add(name)
    elif not sentence.is_followed_by_verb(name.last_index):
        sentence.subjects.discard(name)  # the full stop of "Mr." is not a sentence boundary
    return True


def _is_indirect_object_before_possessor(sentence: Sentence, noun: Mention, name: Mention) -> bool:
    """Return whether `noun` is an indirect object before the possessive `name`.

    This matches "showed the teacher Ada's drawing".
    """
    return (
        sentence.get_first_word(noun) in en.DETERMINERS
        and sentence.get_word_before(noun) in en.DITRANSITIVE_VERBS
        and sentence.is_possessive(name)
    )


def _is_name_of_noun(sentence: Sentence, noun: Mention, name: Mention, is_role: bool) -> bool:
    """Return whether `name` is the name of the person that `noun` denotes.

    This matches "the head of sales, Ada,", "a nurse called Ada" and "the winner is Ada".
    """
    if (
        noun.plural
        or sentence.is_possessive(name)
        or name.first_index - noun.last_index > _MAX_APPOSITION_DISTANCE
    ):
        return False
    *complement_words, connective = sentence.get_words_between(noun, name) or [""]
    if complement_words and (is_role or not name.gender or not _is_simple_complement(complement_words)):
        return False
    if connective == ",":
        return not is_role and _is_appositive_name(sentence, noun, name)
    if connective in ("is", "was"):
        return noun in sentence.subjects and name.gender is not None
    is_indefinite = sentence.get_first_word(noun) in en.INDEFINITE_DETERMINERS
    return connective in ("named", "called") and not complement_words and is_indefinite


def _is_simple_complement(phrase: list[str]) -> bool:
    """Return whether `phrase` is a prepositional phrase without a comma, a verb or a first name: "of sales"."""
    return phrase[0] in _COMPLEMENT_PREPOSITIONS and not any(
        word == "," or en.is_verb(word) or word in en.FIRST_NAMES for word in phrase
    )


def _is_appositive_name(sentence: Sentence, noun: Mention, name: Mention) -> bool:
    """Return whether `name`, after a comma, ends its phrase and is neither a list item nor a vocative."""
    next_word = sentence.get_word_after(name)
    is_delimited = (
        next_word in CLAUSE_TERMINATORS
        or next_word == "("
        or (next_word == "," and sentence.get_word_after(name, 2) not in ("and", "or"))
    )
    return is_delimited and not (_is_list_item(sentence, name) or _may_be_addressee(sentence, noun, name))


def _may_be_addressee(sentence: Sentence, noun: Mention, name: Mention) -> bool:
    """Return whether the `name` after `noun` may denote the addressee.

    This matches "Please ask your doctor, Susan.", but not "Please welcome our doctor, Susan.".
    """
    if (
        name.is_multiword
        or sentence.get_word_after(name) not in CLAUSE_TERMINATORS
        or sentence.get_first_word(noun) in _INTRODUCTION_POSSESSIVES
    ):
        return False
    return not _ADDRESSEE_MARKERS.isdisjoint(
        sentence.tokens.get_words(noun.start_index - MAX_TOKEN_DISTANCE, noun.first_index)
    )


def _is_list_item(sentence: Sentence, mention: Mention) -> bool:
    """Return whether `mention` is the second item of a list of at least three people."""
    next_mention = sentence.get_mention_after(mention, 2)
    return (
        next_mention is not None
        and next_mention.kind != "pronoun"
        and sentence.get_first_word(next_mention) not in en.INDEFINITE_DETERMINERS
        and not sentence.is_followed_by_verb(next_mention.last_index)
    )


def _find_coordinated_role(sentence: Sentence, noun: Mention, roles: Roles) -> Mention | None:
    """Return the role that `noun` is coordinated with: "a poet, critic and editor", "a member and head of sales"."""
    role = next(reversed(roles), None)
    if role is None or noun.first_index - role.last_index > MAX_TOKEN_DISTANCE:
        return None
    index = sentence.find_previous_non_adverb(noun.start_index)
    if sentence.tokens.get_word(index) not in _LIST_SEPARATORS or _introduces_new_person(sentence, noun):
        return None
    while sentence.tokens.get_word(index) in _LIST_SEPARATORS:
        index -= 1
    previous_mention = sentence.mention_by_end.get(index)
    if previous_mention and previous_mention.kind == "noun" and not previous_mention.plural:
        return previous_mention if previous_mention in roles else None
    return role if _is_coordinated_across_complement(sentence, role, noun) else None


def _introduces_new_person(sentence: Sentence, noun: Mention) -> bool:
    """Return whether the coordinated `noun` denotes another person.

    This matches the second conjunct in "and the doctor is", "and the doctor, Ada", "and her aunt" and "and poet
    Ada".
    """
    determiner = sentence.get_first_word(noun)
    if determiner in en.POSSESSIVES or _is_followed_by_name(sentence, noun, 1):
        return True
    return determiner in en.DETERMINERS and (
        sentence.is_followed_by_verb(noun.last_index) or _is_followed_by_name(sentence, noun, 2)
    )


def _is_coordinated_across_complement(sentence: Sentence, role: Mention, noun: Mention) -> bool:
    """Return whether `noun` is coordinated with `role` across the role's complement.

    This matches "a member of the board and head", but not "the daughter of Lord Byron, a poet, and a
    mathematician".
    """
    if any(word in en.VERBS or word in CLAUSE_TERMINATORS for word in sentence.get_words_between(role, noun)):
        return False
    has_competitor = any(
        other.kind != "pronoun" and other.gender and not other.plural
        for other in sentence.get_mentions_between(role.end_index, noun.start_index)
    )
    return not has_competitor or (
        sentence.get_word_before(noun) == "and" and sentence.get_first_word(noun) not in en.DETERMINERS
    )


def _is_followed_by_name(sentence: Sentence, noun: Mention, distance: int) -> bool:
    name = sentence.get_mention_after(noun, distance)
    return name is not None and name.kind == "name" and (distance == 1 or name.gender is not None)


def _find_apposition_anchor(sentence: Sentence, noun: Mention) -> Mention | None:
    """Return the mention that `noun` is in apposition to: "Ada Lovelace, a mathematician,", "my aunt, a judge,"."""
    tokens = sentence.tokens
    separator_index = sentence.find_previous_non_adverb(noun.start_index)
    if tokens.get_word(separator_index) not in (",", "(") or not _may_be_appositive(sentence, noun):
        return None
    # "Ada, 36, a mathematician"
    has_age = (
        tokens.get_previous_word(separator_index).isdigit()
        and tokens.get_previous_word(separator_index, 2) == ","
    )
    person = sentence.mention_by_end.get(sentence.skip_parentheses(separator_index - (3 if has_age else 1)))
    if person is None or not _may_be_anchor(sentence, person):
        return None
    describes = _describes_noun if person.kind == "noun" else _describes_name
    return person if describes(sentence, noun, person) else None


def _may_be_appositive(sentence: Sentence, noun: Mention) -> bool:
    """Return False if `noun` starts a clause, or is the title of a name."""
    return not (
        sentence.get_first_word(noun) == "whose"
        or sentence.get_word_after(noun) in en.UNGENDERED_SUBJECTS
        or sentence.is_followed_by_verb(noun.last_index)
        or _is_followed_by_name(sentence, noun, 1)
    )


def _may_be_anchor(sentence: Sentence, person: Mention) -> bool:
    if person.kind == "pronoun" or _is_greeted(sentence, person):
        return False
    if sentence.get_word_before(person) == "of" and sentence.get_mention_before(person, 2):
        return False  # "the daughter of Lord Byron, a poet": ambiguous attachment
    # "the head of the local Police, the secretary and ..."
    return not (person.kind == "name" and not person.gender and sentence.get_word_before(person, 2) == "the")


def _is_greeted(sentence: Sentence, person: Mention) -> bool:
    """Return whether `person` is the addressee of a greeting.

    This matches "Ada" in "Hi Ada, your new coach, Sam, is here".
    """
    return (
        sentence.tokens.get_word(0) in ("dear", "hello", "hi")
        and person.last_index < 6
        and "," not in sentence.tokens.get_words(2, person.last_index)
    )


def _describes_noun(sentence: Sentence, appositive: Mention, noun: Mention) -> bool:
    """Return whether `appositive` describes `noun`.

    This matches "my aunt, a judge," and "my aunt, the judge.", but not a list of people.
    """
    determiner, next_word = sentence.get_first_word(appositive), sentence.get_word_after(appositive)
    if sentence.get_first_word(noun) in en.INDEFINITE_DETERMINERS or next_word in ("and", "or"):
        return False
    return determiner in en.INDEFINITE_DETERMINERS or (
        determiner == "the" and next_word in CLAUSE_TERMINATORS and noun.gender is not None
    )


def _describes_name(sentence: Sentence, appositive: Mention, name: Mention) -> bool:
    """Return False for "According to Ada, the judge of the case ..." and "Ada, her aunt and I"."""
    determiner = sentence.get_first_word(appositive)
    if determiner not in en.DETERMINERS or determiner in en.INDEFINITE_DETERMINERS:
        return True
    is_fronted = sentence.is_prepositional_object(name) and name is sentence.first_mention
    return not is_fronted and sentence.get_word_after(appositive) != "and"


def _find_fronted_appositive_subject(sentence: Sentence, noun: Mention) -> Mention | None:
    """Return the subject after the fronted appositive `noun`: "A gifted pianist, she ..."."""
    if (
        sentence.get_word_before(noun) not in CLAUSE_TERMINATORS
        or sentence.get_first_word(noun) not in en.ARTICLES
        or sentence.get_word_after(noun) not in _APPOSITIVE_CONTINUATIONS
    ):
        return None
    for index in sentence.get_indices_after(noun.last_index):
        word = sentence.tokens.get_word(index)
        if word in CLAUSE_TERMINATORS or word in QUOTES or en.is_verb(word):
            return None
        person = sentence.mention_by_end.get(index)
        if (
            person
            and person.kind != "noun"
            and sentence.get_word_before(person) == ","
            and sentence.is_followed_by_verb(index)
        ):
            return None if sentence.is_parenthetical_subject(person) else person
    return None
