"""Parse the predicate of a Spanish linking verb: "está cansado", "fue elegido alcalde", "es el mejor"."""

from collections.abc import Callable
from typing import NamedTuple

from equimt_gender.lexicon import parse_word_set
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.copulas import LinkingVerb
from equimt_gender.spanish.morphology import (
    APOCOPATED_ADJECTIVES,
    DETERMINERS,
    PARTITIVE_PRONOUN,
    PERSONAL_ADJECTIVES,
    AgreeingWords,
    GenderForms,
    NounPhrase,
    accept_as_feminine,
    get_adjective_forms,
    get_spanish_lexicon,
    guess_adjective_forms,
    is_participle,
    is_plural,
    select_words_from,
)
from equimt_gender.tokens import Tokens

NounPhraseParser = Callable[[int], NounPhrase | None]
"""Returns the phrase headed by a token index, or None if that token is not a person noun."""

_RANK_ADJECTIVES = parse_word_set("""
    primero segundo tercero cuarto quinto sexto séptimo octavo noveno décimo último único mejor peor mayor menor
    siguiente próximo favorito primeros últimos únicos mejores peores mayores
""")
_NOMINAL_PREDICATE_VERB_STEMS = ("parec", "parez", "volv", "vuelv", "consider")
_MAX_TOKEN_DISTANCE = 14


class Predicate(NamedTuple):
    """The words of a predicate that agree with its subject."""

    agreeing_words: AgreeingWords
    last_index: int
    plural: bool = False
    is_personal: bool = False
    """Whether it almost always describes a person."""
    is_ambiguous: bool = False


def parse_predicate(
    tokens: Tokens, linking_verb: LinkingVerb, parse_noun_phrase: NounPhraseParser, name_indices: set[int]
) -> Predicate | None:
    """Return the predicate of `linking_verb` in `tokens`, or None.

    `name_indices` are the token indices of person names. `parse_noun_phrase` parses predicate nominals.
    """
    verb = tokens.get_word(linking_verb.verb_index)
    index = _find_predicate_start(tokens, linking_verb, name_indices)
    word, required_markers = tokens.get_word(index), _get_required_markers(linking_verb, verb)
    if word in required_markers or (word == "como" and linking_verb.kind in ("reflexive", "event")):
        nominal = parse_predicate_nominal(tokens, index + 1, parse_noun_phrase)
        return nominal or _guess_nominal_predicate(tokens, index + 1)
    return (
        None if required_markers else _parse_direct_predicate(tokens, linking_verb, index, parse_noun_phrase)
    )


def _find_predicate_start(tokens: Tokens, linking_verb: LinkingVerb, name_indices: set[int]) -> int:
    """Return the first index after `linking_verb`, its adverbs and an inverted subject: "¿Está Ada despierta?"."""
    index = linking_verb.verb_index + 1
    is_question = tokens.get_previous_word(linking_verb.start_index) in ("¿", "qué")
    while is_question and index in name_indices:
        index += 1
    return es.skip_adverbs_forward(tokens, index + (tokens.get_word(index) in ("él", "ella", "yo", "ni")))


def _get_required_markers(linking_verb: LinkingVerb, verb: str) -> tuple[str, ...]:
    """Return the prepositions that must introduce the predicate of `verb`: "trabaja como", "se convirtió en"."""
    if linking_verb.kind == "work":
        return "como", "de"
    return ("en",) if verb.startswith("conv") else ()


def _parse_direct_predicate(
    tokens: Tokens, linking_verb: LinkingVerb, index: int, parse_noun_phrase: NounPhraseParser
) -> Predicate | None:
    """Return the predicate at `index`, which follows `linking_verb` without a preposition."""
    predicate = parse_adjective_list(tokens, index, parse_noun_phrase, _allows_adverb(tokens, linking_verb))
    if _allows_nominal(tokens, linking_verb, index):
        if nominal := parse_predicate_nominal(tokens, index, parse_noun_phrase):
            # The adjective list is longer in "fue detenido y condenado".
            return predicate if predicate and predicate.last_index > nominal.last_index else nominal
        if tokens.get_word(index) in DETERMINERS:
            return predicate or _guess_nominal_predicate(tokens, index)
    if linking_verb.kind == "event":
        return predicate if predicate and predicate.is_personal else None
    return predicate or _guess_adjective_predicate(tokens, index, tokens.get_word(linking_verb.verb_index))


def _allows_nominal(tokens: Tokens, linking_verb: LinkingVerb, index: int) -> bool:
    """Return whether a noun at `index` would be a predicate: "se hizo médico", but not "se hizo un café"."""
    verb = tokens.get_word(linking_verb.verb_index)
    return (
        linking_verb.kind == "ser"
        or verb.startswith(_NOMINAL_PREDICATE_VERB_STEMS)
        or (verb.startswith("h") and tokens.get_word(index) not in DETERMINERS)
    )


def _guess_adjective_predicate(tokens: Tokens, index: int, verb: str) -> Predicate | None:
    """Treat an unknown word after "estar" or "muy" as an adjective. After "ser" it may be a noun: "es fruto de"."""
    word, forms = tokens.get_word(index), guess_adjective_forms(tokens.get_word(index))
    if forms is None or get_adjective_forms(word) or not es.is_open_class(word) or es.is_infinitive(word):
        return None
    if tokens.get_next_word(index) == "que" and tokens.get_previous_word(index) != "tan":
        return Predicate({}, index, is_plural(word), is_ambiguous=True)  # "está previsto que"
    is_adjective_position = tokens.get_previous_word(index) in ("muy", "tan") or verb.startswith(
        ("est", "sient", "sent", "sint")
    )
    # A form in -a may be invariable.
    is_certain = (
        is_adjective_position and es.is_phrase_boundary(tokens.get_next_word(index)) and word == forms.m
    )
    return Predicate(
        {index: forms} if is_certain else {}, index, is_plural(word), is_ambiguous=not is_certain
    )


def _guess_nominal_predicate(tokens: Tokens, index: int) -> Predicate | None:
    """Return an ambiguous predicate for an unknown noun, which may be inanimate: "es un gondolero", "es un tesoro"."""
    nouns = filter(None, map(get_spanish_lexicon().find_noun, tokens.get_words(index, index + 3)))
    if tokens.get_word(index) in ("al", "del") or any(noun.is_epicene for noun in nouns):
        return None
    return (
        Predicate({}, index, is_ambiguous=True)
        if tokens.get_word(index) in DETERMINERS or es.is_open_class(tokens.get_word(index))
        else None
    )


def _allows_adverb(tokens: Tokens, linking_verb: LinkingVerb) -> bool:
    return linking_verb.kind == "event" or tokens.get_word(linking_verb.verb_index) in ("fue", "fui", "fuera")


def parse_adjective_list(
    tokens: Tokens, index: int, parse_noun_phrase: NounPhraseParser, allows_adverb: bool = False
) -> Predicate | None:
    """Return the coordinated adjectives at `index`, with any role noun after a participle: "elegido alcalde".

    `allows_adverb` is whether the verb can also take an adverb with the form of an adjective. `index` refers to
    `tokens`, and `parse_noun_phrase` parses the role noun.
    """
    if not _is_predicative(tokens, index, allows_adverb):
        return None
    first_word = tokens.get_word(index)
    predicate = Predicate(
        {}, index, is_plural(first_word), first_word in PERSONAL_ADJECTIVES or first_word in ("solo", "sola")
    )
    next_index: int | None = index
    while next_index is not None and next_index - index < 2 * _MAX_TOKEN_DISTANCE:
        predicate.agreeing_words[next_index] = _get_forms_or_invariable(tokens.get_word(next_index))
        predicate = predicate._replace(last_index=next_index)
        if role := _parse_role_complement(tokens, next_index, parse_noun_phrase):
            predicate = predicate._replace(
                agreeing_words=predicate.agreeing_words | role.agreeing_words,
                last_index=role.last_index,
                is_personal=True,
            )
        next_index = _find_next_adjective(tokens, predicate, first_word)
    return predicate


def _parse_role_complement(
    tokens: Tokens, index: int, parse_noun_phrase: NounPhraseParser
) -> Predicate | None:
    is_promotion = (
        tokens.get_word(index).startswith(("ascendid", "promovid")) and tokens.get_next_word(index) == "a"
    )
    if is_promotion or (is_participle(tokens.get_word(index)) and tokens.get_next_word(index) == "como"):
        return parse_predicate_nominal(tokens, index + 2, parse_noun_phrase)
    return (
        parse_predicate_nominal(tokens, index + 1, parse_noun_phrase)
        if es.NAMING_PARTICIPLE_PATTERN.fullmatch(tokens.get_word(index))
        else None
    )


def _get_forms_or_invariable(word: str) -> GenderForms:
    return get_adjective_forms(word) or GenderForms(word, word)


def _is_predicative(tokens: Tokens, index: int, allows_adverb: bool) -> bool:
    """Return whether the token at `index` is an adjective that is predicated of the subject."""
    word, next_word = tokens.get_word(index), tokens.get_next_word(index)
    if get_adjective_forms(word) is None or word == "mismo":  # "ahora mismo"
        return False
    if word in es.ADJECTIVE_ADVERB_HOMOGRAPHS:
        if word in ("solo", "justo", "bajo", "salvo", "puesto"):
            return _is_predicative_homograph(tokens, index, allows_adverb)
        if allows_adverb:
            return False
    if next_word == "que" and tokens.get_previous_word(index) not in ("más", "menos", "tan"):
        return word in PERSONAL_ADJECTIVES  # not "está claro que"
    if es.is_infinitive(next_word):  # "es necesario ir"
        return False
    if is_participle(word):
        return not _precedes_inverted_subject(tokens, index)
    return es.is_phrase_boundary(next_word) or _precedes_time_adverbial(tokens, index)


def _is_predicative_homograph(tokens: Tokens, index: int, allows_adverb: bool) -> bool:
    """Return whether a word at `index` that is usually an adverb or a preposition is an adjective: "está solo"."""
    next_word = tokens.get_next_word(index)
    is_phrase_end = not next_word[:1].isalnum() or next_word == "y"
    means_alone = (
        tokens.get_word(index) == "solo"
        and (is_phrase_end or next_word in ("en", "desde", "aquí", "allí", "cuando", "porque"))
        and tokens.get_previous_word(index) not in ("es", "era", "no")
    )
    return means_alone or (is_phrase_end and not allows_adverb)


def _precedes_inverted_subject(tokens: Tokens, participle_index: int) -> bool:
    """Return whether the subject follows `participle_index`: "fue publicado el libro"."""
    determiner, noun = tokens.get_next_word(participle_index), tokens.get_next_word(participle_index, 2)
    if determiner in ("al", "del") or noun.isdigit() or noun in es.TIME_NOUNS:
        return False
    is_determiner = determiner in DETERMINERS or determiner in ("mi", "tu", "su")
    return is_determiner and not es.NAMING_PARTICIPLE_PATTERN.fullmatch(tokens.get_word(participle_index))


def _precedes_time_adverbial(tokens: Tokens, index: int) -> bool:
    """Return whether "mañana" or a phrase such as "esta semana" follows `index`."""
    next_word = tokens.get_next_word(index)
    return next_word == "mañana" or (
        next_word in DETERMINERS and tokens.get_next_word(index, 2) in es.TIME_NOUNS
    )


def _find_next_adjective(tokens: Tokens, predicate: Predicate, first_word: str) -> int | None:
    """Return the index of the next adjective that is coordinated with `predicate`, which starts with `first_word`.

    A participle may be distant: "detenido en 1990 y condenado".
    """
    start = predicate.last_index + 1
    separator_index = _find_separator(
        tokens, start, _MAX_TOKEN_DISTANCE - 1 if is_participle(first_word) else 1
    )
    if separator_index is None:
        return None
    index = es.skip_adverbs_forward(tokens, separator_index + 1)
    word = tokens.get_word(index)
    if not _is_predicative(tokens, index, allows_adverb=False) or is_plural(word) != predicate.plural:
        return None
    if separator_index == start:
        may_be_verb = word in es.ADJECTIVE_VERB_HOMOGRAPHS and tokens.get_next_word(index).isalpha()
        return None if may_be_verb else index
    # A date has no noun that the participle could agree with.
    follows_date = all(map(es.is_date_word, tokens.get_words(start, separator_index)))
    is_coordinated = follows_date or _continues_predicate(tokens, separator_index, first_word, word)
    return index if is_coordinated and is_participle(word) else None


def _find_separator(tokens: Tokens, start: int, max_count: int) -> int | None:
    """Return the index of the first list separator among `max_count` tokens from `start`, within the clause."""
    for index, word in enumerate(tokens.get_words(start, start + max_count), start):
        if word in es.LIST_SEPARATORS:
            return index
        if es.is_clause_boundary(word) or es.is_finite(word):
            break
    return None


def _continues_predicate(tokens: Tokens, separator_index: int, first_word: str, participle: str) -> bool:
    """Return whether "y" joins `participle` to `first_word`, of the same gender, and not to a nearer adjective."""
    genders = {_get_forms_or_invariable(word).get_marked_gender(word) for word in (first_word, participle)}
    return (
        len(genders) == 1
        and tokens.get_word(separator_index) in ("y", "e")
        and not get_adjective_forms(tokens.get_previous_word(separator_index))
    )


def parse_predicate_nominal(
    tokens: Tokens, start: int, parse_noun_phrase: NounPhraseParser
) -> Predicate | None:
    """Return the person noun phrase at `start`, or a headless one: "el primero en", "uno de los mejores".

    `start` refers to `tokens`, and `parse_noun_phrase` parses each candidate head.
    """
    first_word = tokens.get_word(start)
    if first_word in ("uno", "una") and tokens.get_next_word(start) == "de":
        return _parse_partitive(tokens, start, parse_noun_phrase)
    if first_word in ("al", "del"):  # "fue al médico"
        return None
    for index in range(start, start + 6):
        phrase = (
            None if _is_prenominal_adjective(tokens, index, parse_noun_phrase) else parse_noun_phrase(index)
        )
        if phrase and phrase.start_index <= start:
            return _build_nominal_predicate(tokens, start, index, phrase)
        if not _may_precede_noun(tokens.get_word(index), is_first=index == start):
            break
    return _parse_headless_phrase(tokens, start) if first_word in ("el", "la", "los", "las") else None


def _is_prenominal_adjective(tokens: Tokens, index: int, parse_noun_phrase: NounPhraseParser) -> bool:
    """Return whether the token at `index`, which may also be a noun, precedes the head: "un famoso actor"."""
    return bool(
        get_adjective_forms(tokens.get_word(index))
        and get_spanish_lexicon().find_noun(tokens.get_next_word(index))
        and parse_noun_phrase(index + 1)
    )


def _may_precede_noun(word: str, is_first: bool) -> bool:
    """Return whether `word` may be in a noun phrase before its head. If `is_first`, a conjunction may not."""
    is_adjective = word in APOCOPATED_ADJECTIVES or get_adjective_forms(word) is not None
    return (
        is_adjective or es.is_determiner(word) or es.is_adverb(word) or (not is_first and word in ("y", "e"))
    )


def _build_nominal_predicate(
    tokens: Tokens, start: int, noun_index: int, phrase: NounPhrase
) -> Predicate | None:
    """Return the part of `phrase` from `start` as a predicate, or None if its head is used as an adjective."""
    word = tokens.get_word(noun_index)
    forms = get_adjective_forms(word) if noun_index == start else None
    if forms and (forms.f == forms.m or not es.is_phrase_boundary(tokens.get_next_word(phrase.last_index))):
        return None  # "es dependiente de", "es famoso el caso"
    # "Es un compilador": after an article, a noun that is inferred from its suffix often denotes a tool.
    is_inferred = noun_index > start and not get_spanish_lexicon().find_noun(word)
    is_personal = word in PERSONAL_ADJECTIVES or (forms is None and not is_inferred)
    agreeing_words = select_words_from(phrase.agreeing_words, start)
    return Predicate(agreeing_words, phrase.last_index, phrase.plural, is_personal, phrase.is_ambiguous)


def _parse_headless_phrase(tokens: Tokens, start: int) -> Predicate | None:
    index = start + 1 + (tokens.get_next_word(start) in ("más", "menos"))
    forms = get_adjective_forms(tokens.get_word(index))
    is_rank = forms and (index > start + 1 or forms.m in _RANK_ADJECTIVES)
    if (
        forms
        and is_rank
        and es.is_phrase_boundary(tokens.get_next_word(index))
        and not tokens.get_next_word(index).isdigit()
    ):
        predicate = Predicate(
            {start: DETERMINERS[tokens.get_word(start)], index: forms},
            index,
            is_plural(tokens.get_word(start)),
        )
        return _add_coordinated_rank(tokens, predicate)
    if tokens.get_next_word(start) == "que":  # "ella es la que manda"
        return Predicate(
            {start: DETERMINERS[tokens.get_word(start)]}, start, is_plural(tokens.get_word(start))
        )
    return None


def _add_coordinated_rank(tokens: Tokens, predicate: Predicate) -> Predicate:
    """Add the second rank of "el primero en llegar y el último en irse"."""
    start = predicate.last_index + 4
    if (
        tokens.get_next_word(predicate.last_index) != "en"
        or tokens.get_previous_word(start) != "y"
        or tokens.get_word(start) not in ("el", "la")
    ):
        return predicate
    forms = get_adjective_forms(tokens.get_next_word(start))
    if forms is None or forms.m not in _RANK_ADJECTIVES or tokens.get_next_word(start, 2) != "en":
        return predicate
    return predicate._replace(
        agreeing_words=predicate.agreeing_words
        | {start: DETERMINERS[tokens.get_word(start)], start + 1: forms},
        last_index=start + 1,
    )


def _parse_partitive(tokens: Tokens, start: int, parse_noun_phrase: NounPhraseParser) -> Predicate | None:
    """Parse "uno de" or "una de" with its plural phrase. "Una de los escritores" is correct for a woman."""
    group = parse_predicate_nominal(tokens, start + 2, parse_noun_phrase)
    if group is None or not group.agreeing_words:
        return None
    group_words = group.agreeing_words
    if tokens.get_word(start) == "una":
        group_words = accept_as_feminine(tokens, group_words)
    return group._replace(agreeing_words={start: PARTITIVE_PRONOUN, **group_words}, plural=False)
