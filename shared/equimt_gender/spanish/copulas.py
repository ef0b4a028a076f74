"""Find the Spanish linking verbs, which connect a subject to a predicate adjective or nominal."""

import re
from functools import lru_cache
from itertools import compress
from typing import Literal, NamedTuple

from equimt_gender.lexicon import parse_word_set
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import DEMONSTRATIVES, DETERMINERS
from equimt_gender.tokens import Tokens

VerbPerson = Literal[
    "first_singular",
    "first_or_third_singular",
    "third_singular",
    "third_plural",
    "second_or_first_plural",
    "non_finite",
]
"""The person and number that a verb's suffix marks. Infinitives, gerunds and participles are "non_finite"."""
VerbKind = Literal["ser", "estar", "reflexive", "event", "work"]


class LinkingVerb(NamedTuple):
    """A linking verb and its verb group."""

    start_index: int
    """The first token of the verb group: "se" in "no se ha podido sentir"."""
    verb_index: int
    kind: VerbKind
    verb_person: VerbPerson


_SER_FORMS = parse_word_set("""
    soy eres es somos son era eras eran fui fuiste fue fuimos fueron seré será serán sería serían sea seas sean
    fuera fueran fuese ser siendo sido
""")
_IDENTIFYING_COPULAS = parse_word_set("es era fue son eran")
_VERB_SUFFIX = (
    r"(?:o|oy|[aeáé][sn]?|[aei]mos|í|i?ó|[ai]ste|(?:a|ie)ron|(?:aba|ía|ara|iera)[sn]?|[aei]r(?:é|á|ía)?[sn]?"
    r"|[aei]r[sm]e|(?:a|ie)ndo|(?:á|ié)ndo[sm]e|[ai]do)"
)
_VERB_STEMS: dict[VerbKind, str] = {
    "estar": "est(?=[oáéa])|estuv|qued|result|permane(?:c|zc)|pare(?:c|zc)|sig|sigu|segu|contin[uú]",
    "reflexive": """sient|sent|sint|pon|pong|pus|volv|vuelv|hac|hag|hi[cz]|ve|v(?=er|e$)|encuentr|encontr|hall
        |muestr|mostr|mant(?:en|eng|ien|uv)|declar|consider|conv(?:irt|iert|ert)|llam|qued""",
    "event": "lleg|regres|sal|mur|muer|mor|nac|viv|despert|despiert|viaj|vin|vien|duerm|durm|acab|termin|and|entr",
    "work": "trabaj|ejer[cz]|sirv|serv|desempeñ|actu|actú|debut|gradu|gradú|licenci|form",
}
_VERB_PATTERNS = {
    kind: re.compile(f"(?:{stems}){_VERB_SUFFIX}", re.VERBOSE) for kind, stems in _VERB_STEMS.items()
}
_VERB_EXCEPTIONS = parse_word_set(
    "esto esta estas estos estados estante sala salas entre mora moro vena vid verde"
)
_MODAL_PATTERN = re.compile(
    "(?:pod|podr|pued|pud|deb|quer|querr|quier|quis|suel|sol|pare[cz]c?|logr|consig|consigu|decid|esper|sig|sigu"
    f"|segu|contin[uú]|cre|crey|necesit|intent|prefier|prefer|dese|sab|result|acab|termin|pretend|prometi?){_VERB_SUFFIX}"
)
_A_PERIPHRASIS_PATTERN = re.compile(
    f"voy|vas?|van|iban?|(?:lleg|pas|volv|vuelv|empez|empiez|comenz|comienz|aspir){_VERB_SUFFIX}"
)
_QUE_PERIPHRASIS_PATTERN = re.compile(f"(?:ten|teng|tien|tuv|tendr){_VERB_SUFFIX}")
_DE_PERIPHRASIS_PATTERN = re.compile(f"(?:dej|acab|deb|trat){_VERB_SUFFIX}")
_PERIPHRASES = {"a": _A_PERIPHRASIS_PATTERN, "que": _QUE_PERIPHRASIS_PATTERN, "de": _DE_PERIPHRASIS_PATTERN}
_FIRST_PERSON_FORMS = parse_word_set("he fui vi estuve puse hice mantuve vine pude quise tuve supe")
_THIRD_PERSON_FORMS = parse_word_set("es estuvo puso hizo mantuvo vino vio pudo quiso tuvo supo")
_FIRST_OR_THIRD_PERSON_SUFFIXES = ("aba", "ía", "era", "ara", "sea", "esté", "fuese", "haya")


@lru_cache(maxsize=1 << 16)
def _get_verb_kinds(word: str) -> tuple[VerbKind, ...]:
    if word in _SER_FORMS:
        return ("ser",)
    if word in ("vi", "vio", "visto", "puesto", "hecho", "vuelto"):
        return ("reflexive",)
    return (
        ()
        if word in _VERB_EXCEPTIONS
        else tuple(kind for kind, pattern in _VERB_PATTERNS.items() if pattern.fullmatch(word))
    )


def _get_verb_person(word: str) -> VerbPerson:
    if word in _FIRST_PERSON_FORMS or word in _THIRD_PERSON_FORMS:
        return "first_singular" if word in _FIRST_PERSON_FORMS else "third_singular"
    if word.endswith(("r", "rse", "rme", "ndo", "ndose", "ndome")) or _is_participle(word):
        return "non_finite"
    if word.endswith(_FIRST_OR_THIRD_PERSON_SUFFIXES) and word not in ("espera", "considera", "declara"):
        return "first_or_third_singular"
    if word.endswith(("s", "ste")):
        return "second_or_first_plural"
    return (
        "third_plural"
        if word.endswith("n")
        else "first_singular"
        if word.endswith(("o", "oy", "é", "í"))
        else "third_singular"
    )


def _is_participle(word: str) -> bool:
    return word.endswith(("ado", "ido")) or word in ("visto", "puesto", "hecho", "vuelto")


def find_linking_verbs(tokens: Tokens) -> list[LinkingVerb]:
    """Return the linking verbs in the Spanish `tokens`, in order."""
    verb_indices = compress(range(tokens.count), map(_get_verb_kinds, tokens.words))
    return [linking_verb for index in verb_indices if (linking_verb := _parse_linking_verb(tokens, index))]


def _parse_linking_verb(tokens: Tokens, verb_index: int) -> LinkingVerb | None:
    start = _find_finite_verb(tokens, verb_index)
    verb, previous_word = tokens.get_word(verb_index), tokens.get_previous_word(start)
    verb_person = _get_verb_person(tokens.get_word(start))
    if _is_noun_or_adjective(tokens.get_word(start), previous_word, verb_person):
        return None
    is_reflexive = previous_word == "se" or (
        previous_word == "me" and verb_person in ("first_singular", "first_or_third_singular")
    )
    if previous_word in es.DATIVE_CLITICS and not is_reflexive:  # "le fue concedido"
        return None
    if is_reflexive and verb.startswith(("parec", "parez")):  # "se parece a"
        return None
    kind = _select_verb_kind(verb, is_reflexive)
    if kind is None:
        return None
    return LinkingVerb(
        start - is_reflexive, verb_index, kind, _refine_person(verb_person, verb, previous_word)
    )


def _is_noun_or_adjective(word: str, previous_word: str, verb_person: VerbPerson) -> bool:
    """Return whether the verb form `word` is not used as a verb after `previous_word`: "un ser humano"."""
    if _is_participle(word) or previous_word in es.INVARIABLE_DETERMINERS:
        return True
    if verb_person != "non_finite" and es.takes_prepositional_object(previous_word):
        return True  # "de regreso"
    has_demonstrative_subject = previous_word in DEMONSTRATIVES and word in _IDENTIFYING_COPULAS
    return previous_word in DETERMINERS and previous_word != "al" and not has_demonstrative_subject


def _select_verb_kind(verb: str, has_reflexive_proclitic: bool) -> VerbKind | None:
    """Return the kind of `verb`. It is "reflexive" only with a reflexive clitic."""
    kinds = _get_verb_kinds(verb)
    if "reflexive" in kinds and (has_reflexive_proclitic or verb.endswith(("se", "me"))):
        return "reflexive"
    return next((kind for kind in kinds if kind != "reflexive"), None)


def _refine_person(verb_person: VerbPerson, verb: str, previous_word: str) -> VerbPerson:
    """Return the person that a clitic in `verb` or `previous_word` marks, or else `verb_person`."""
    if previous_word == "me" or verb.endswith(("rme", "ndome")):
        return "first_singular"
    return (
        "third_singular"
        if previous_word == "se" and verb_person == "first_or_third_singular"
        else verb_person
    )


def _find_finite_verb(tokens: Tokens, index: int) -> int:
    """Return the index of the finite verb that governs the one at `index`: "puede" in "puede haber sido"."""
    while _get_verb_person(tokens.get_word(index)) == "non_finite":
        previous_index = es.skip_adverbs_backward(tokens, index - 1)
        word = tokens.get_word(previous_index)
        if word in _PERIPHRASES and _PERIPHRASES[word].fullmatch(tokens.get_previous_word(previous_index)):
            index = previous_index - 1
        elif word in es.HABER_FORMS or (
            not _is_participle(tokens.get_word(index))
            and (_MODAL_PATTERN.fullmatch(word) or "estar" in _get_verb_kinds(word))
        ):
            index = previous_index
        else:
            break
    return index
