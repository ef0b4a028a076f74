"""Assign "él", "ella", "lo", "la" and "sí mismo" to the English pronouns that they certainly translate."""

import re

from equimt_gender.english import word_classes as en
from equimt_gender.english.mentions import Mention
from equimt_gender.languages.es import LANGUAGE
from equimt_gender.lexicon import Gender, parse_word_set, strip_accents
from equimt_gender.spanish import word_classes as es
from equimt_gender.spanish.morphology import (
    INTENSIFIER,
    OBJECT_CLITIC,
    PERSONAL_ADJECTIVES,
    STRESSED_PRONOUN,
    GenderForms,
    get_enclitic_forms,
    parse_form_table,
)
from equimt_gender.spanish.predicates import parse_adjective_list, parse_predicate_nominal
from equimt_gender.spanish.sentence_pair import Bitext
from equimt_gender.tokens import Tokens

_INTENSIFIERS = parse_form_table("misma/mismo sola/solo")
_INTENSIFIED_PRONOUNS = parse_word_set("sí si consigo mí yo conmigo")
_PRONOUN_SUFFIXES = ("la", "lo", "él", "mismo", "misma")
_INANIMATE_PROFORMS = parse_word_set("it its itself which where there them")
# Verbs whose direct object is often a person. Before any other word, "la" may be an article.
_HUMAN_OBJECT_VERB_STEMS = """
    abandon abraz abus acept acompañ aconsej acos acus admir ador agarr alab amenaz anim apoy arrest asesin asust
    atac ate?i?end atrap ayud bes busc call calm castig conden cono(?:c|zc) consider consol contact contrat convenc
    critic cuid culp defi?end dej desp[ie]d despi?ert det(?:en|ien|uv) disculp ech ele?i?g elogi empuj enc(?:o|ue)ntr
    engañ entrevist ent[ie]+nd envi escuch esper extrañ felicit golpe hall h[ie]r ignor insult interrog interrump
    invit llam llev mand mat mir molest necesit nombr oblig observ odi olvid perdon persuad present proteg qui?er
    rechaz recib recog recomend recono(?:c|zc) rec(?:o|ue)rd regañ rescat respet salud salv s[ie]gu sorprend toc
    traicion trat traj visit am v ve oy o perd pierd cri educ secuestr mantuv describ
"""
_HUMAN_OBJECT_VERB_PATTERN = re.compile(
    f"(?:{'|'.join(_HUMAN_OBJECT_VERB_STEMS.split())})"
    "(?:o|[ae][sn]?|[aei]mos|[ií]|i?o|[ai]ste|(?:a|i?e)ron|(?:aba|ia|ara|iera)(?:[sn]|mos)?"
    "|[aei]r(?:e|a[sn]?|emos|ia[sn]?)?|(?:a|ie)ndo|[ai]do|isto|echo)"
)
_NOUN_VERB_HOMOGRAPHS = parse_word_set("""
    ayuda visita espera culpa crítica busca mira ama llama amenaza entrevista cría mata recibida disculpa calle
    presente extraña salva manda vía amenazas visitas ayudas cita vera vara pérdida salud trata hera hacia
""")


def assign_pronouns(bitext: Bitext) -> dict[int, Mention]:
    """Assign the gendered pronouns of `bitext`, and return the mention of each "él" and "ella" by token index."""
    mention_by_index = {}
    for index in [
        index for index, word in enumerate(bitext.tokens.words) if word.endswith(_PRONOUN_SUFFIXES)
    ]:
        word = bitext.tokens.get_word(index)
        if STRESSED_PRONOUN.has_form(word):
            if not _is_inclusive_pronoun(bitext.tokens, index) and (
                antecedent := _resolve_stressed_pronoun(bitext, index)
            ):
                mention_by_index[index] = antecedent
                bitext.assign_words(antecedent, {index: STRESSED_PRONOUN})
                if INTENSIFIER.has_form(bitext.tokens.get_next_word(index)) or _means_alone(
                    bitext.tokens, index + 1
                ):
                    bitext.assign_words(
                        antecedent, {index + 1: _INTENSIFIERS[bitext.tokens.get_next_word(index)]}
                    )
        elif word in _INTENSIFIERS and bitext.tokens.get_previous_word(index) in _INTENSIFIED_PRONOUNS:
            _assign_intensifier(bitext, index)
        elif (forms := get_object_clitic_forms(bitext.tokens, index)) and (
            antecedent := _resolve_object_clitic(bitext, index, forms)
        ):
            bitext.assign_words(antecedent, {index: forms})
            _assign_object_complement(bitext, index, antecedent)
    return mention_by_index


def get_object_clitic_forms(tokens: Tokens, index: int) -> GenderForms | None:
    """Return the forms of `index` of `tokens` if it is a preverbal "lo" or "la", or a verb with one attached."""
    word = tokens.get_word(index)
    if not word.endswith(("la", "lo")):
        return None
    if OBJECT_CLITIC.has_form(word):
        verb = tokens.get_next_word(index)
        if verb in es.HABER_FORMS:
            return (
                OBJECT_CLITIC
                if _is_human_object_verb(tokens.get_word(es.skip_adverbs_forward(tokens, index + 2)))
                else None
            )
        if (
            tokens.get_previous_word(index) in es.PREPOSITIONS
            or verb in _NOUN_VERB_HOMOGRAPHS
            or verb.endswith(("ado", "ido", "isto", "echo"))
        ):
            return None
        return OBJECT_CLITIC if _is_human_object_verb(verb) else None
    forms = get_enclitic_forms(word)
    return forms if forms and _is_human_object_verb(forms.m.removesuffix("lo")) else None


def _is_human_object_verb(word: str) -> bool:
    return (
        _HUMAN_OBJECT_VERB_PATTERN.fullmatch(strip_accents(word.replace("ñ", "~")).replace("~", "ñ"))
        is not None
    )


def _is_inclusive_pronoun(tokens: Tokens, index: int) -> bool:
    """Return whether the pronoun at `index` is part of "él o ella" or "él/ella"."""
    return any(
        get_word(index) in ("o", "/") and STRESSED_PRONOUN.has_form(get_word(index, 2))
        for get_word in (tokens.get_next_word, tokens.get_previous_word)
    )


def _means_alone(tokens: Tokens, index: int) -> bool:
    return tokens.get_word(index) == "sola" or (
        tokens.get_word(index) == "solo" and tokens.get_next_word(index) in es.CLAUSE_TERMINATORS
    )


def _find_source_pronouns(bitext: Bitext, index: int) -> list[Mention]:
    """Return the English pronouns near the source position of the target token `index`, nearest first."""
    return [
        mention
        for mention in bitext.find_nearby_mentions(index, bitext.word_alignment.tolerance + 1)
        if mention.lemma in en.GENDERED_PRONOUNS
    ]


def may_translate_non_person(bitext: Bitext, index: int) -> bool:
    """Return whether the pronoun at `index` of `bitext` may translate a nearby source word.

    Forms of "he" and "she" do not count.
    """
    expected_index = round(bitext.word_alignment.estimate_source_index(index))
    max_distance = bitext.word_alignment.tolerance + 1
    return any(
        _is_other_proform(bitext.source.tokens, source_index)
        for source_index in range(expected_index - max_distance, expected_index + max_distance + 1)
    )


def _is_other_proform(tokens: Tokens, index: int) -> bool:
    """Return whether the English token at `index` is an inanimate proform or an object "you"."""
    word = tokens.get_word(index)
    if word == "you":  # not "do you know her"
        previous_word = tokens.get_previous_word(index)
        return (
            previous_word.isalpha()
            and previous_word not in en.AUXILIARIES
            and previous_word not in en.SUBORDINATORS
        )
    if word in ("this", "that", "so", "one"):  # not "said that she" or "so tired"
        next_word = tokens.get_next_word(index)
        return not next_word.isalpha() or next_word in en.PREPOSITIONS
    return word in _INANIMATE_PROFORMS


def _find_mention_with_gender(mentions: list[Mention], gender: Gender | None) -> Mention | None:
    return next((mention for mention in mentions if mention.gender == gender), None)


def _is_misgendered(bitext: Bitext, index: int, forms: GenderForms, gender: Gender) -> bool:
    """Return whether no nearby mention has the pronoun's gender: "She was kissed by him" may be "Él la besó"."""
    nearby_mentions = bitext.source.find_nearby_mentions(
        bitext.word_alignment.estimate_source_index(index), 25
    )
    has_other_gender = any(mention.gender not in (gender, None) for mention in nearby_mentions)
    return not has_other_gender and not bitext.follows_epicene_noun(index, {index: forms})


def _resolve_stressed_pronoun(bitext: Bitext, index: int) -> Mention | None:
    """Return the English pronoun that the "él" or "ella" at `index` translates, or None if that is uncertain."""
    tokens, previous_word = bitext.tokens, bitext.tokens.get_previous_word(index)
    if (
        es.takes_prepositional_object(previous_word)
        and previous_word != "a"
        and may_translate_non_person(bitext, index)
    ):
        return None
    pronouns = _find_source_pronouns(bitext, index)
    if antecedent := _find_mention_with_gender(
        pronouns, STRESSED_PRONOUN.get_marked_gender(tokens.get_word(index))
    ):
        return antecedent
    antecedent = next((pronoun for pronoun in pronouns if _has_same_role(bitext, index, pronoun)), None)
    if antecedent is None or antecedent.gender is None:
        return None
    nearby_words = map(tokens.get_word, _get_nearby_indices(bitext, index))
    if STRESSED_PRONOUN.get_form(antecedent.gender) in nearby_words:
        return None
    return antecedent if _is_misgendered(bitext, index, STRESSED_PRONOUN, antecedent.gender) else None


def _has_same_role(bitext: Bitext, index: int, pronoun: Mention) -> bool:
    """Return whether the English `pronoun` has the syntactic role of the "él" or "ella" at `index`."""
    previous_word = bitext.tokens.get_previous_word(index)
    if es.takes_prepositional_object(previous_word):
        return (
            previous_word != "en"
            and _is_object_pronoun(bitext, pronoun)
            and bitext.source.sentence.is_prepositional_object(pronoun)
        )
    if INTENSIFIER.has_form(bitext.tokens.get_next_word(index)):
        return pronoun.lemma in ("he", "she", "himself", "herself")
    return pronoun.lemma in ("he", "she") and not _may_translate_non_subject(bitext, index)


def _is_object_pronoun(bitext: Bitext, pronoun: Mention) -> bool:
    return pronoun.lemma in ("him", "her") and not bitext.source.sentence.is_possessive(pronoun)


def _may_translate_non_subject(bitext: Bitext, index: int) -> bool:
    """Return whether the pronoun at `index` may translate "it" or an object: "como ella", "ella le gusta"."""
    tokens, expected_index = bitext.tokens, round(bitext.word_alignment.estimate_source_index(index))
    return (
        tokens.get_previous_word(index) == "como"
        or "it" in bitext.source.tokens.get_words(expected_index - 1, expected_index + 2)
        or (
            tokens.get_next_word(index) in es.DATIVE_CLITICS
            and tokens.get_next_word(index, 2).startswith(("gust", "encant"))
        )
    )


def _resolve_object_clitic(bitext: Bitext, index: int, forms: GenderForms) -> Mention | None:
    """Return the "her" or "him" that the clitic at `index` translates, or None if that is uncertain."""
    # In "se lo presentó", "se" is the person.
    if bitext.tokens.get_previous_word(index) in ("se", "me", "te", "nos") or may_translate_non_person(
        bitext, index
    ):
        return None
    pronouns = _find_source_pronouns(bitext, index)
    objects = [pronoun for pronoun in pronouns if _is_object_pronoun(bitext, pronoun)]
    gender = forms.get_marked_gender(bitext.tokens.get_word(index))
    if antecedent := _find_mention_with_gender(objects, gender):
        return antecedent
    if not objects or (source_gender := objects[0].gender) is None:
        return None
    is_certain = (
        _is_misgendered(bitext, index, forms, source_gender)
        and not _follows_unassigned_determiner(bitext, index, gender)
        and not _has_competing_pronoun(bitext, index, source_gender, pronouns)
        and (len(objects) > 1 or not _has_nearby_dative(bitext, index))
    )
    return objects[0] if is_certain else None


def _follows_unassigned_determiner(bitext: Bitext, index: int, gender: Gender | None) -> bool:
    """Return whether a phrase of `gender` may be the antecedent at `index`: "un país grande, y lo abandonamos"."""
    return any(
        LANGUAGE.determiners.get(bitext.tokens.get_word(other_index)) == gender
        and other_index not in bitext.assignments
        for other_index in range(max(index - 15, 0), index - 1)
    )


def _get_nearby_indices(bitext: Bitext, index: int) -> range:
    """Return the target indices that are within the word alignment's tolerance of `index`."""
    max_distance = bitext.word_alignment.tolerance + 1
    return range(max(index - max_distance, 0), min(index + max_distance, bitext.tokens.count))


def _has_competing_pronoun(
    bitext: Bitext, index: int, gender: Gender, source_pronouns: list[Mention]
) -> bool:
    """Return whether another pronoun of `gender` near `index` may translate the object among `source_pronouns`."""
    tokens = bitext.tokens
    has_source_subject = any(pronoun.lemma in ("he", "she") for pronoun in source_pronouns)
    for other_index in _get_nearby_indices(bitext, index):
        word, clitic_forms = tokens.get_word(other_index), get_object_clitic_forms(tokens, other_index)
        if other_index == index or (clitic_forms or STRESSED_PRONOUN).get_form(gender) != word:
            continue
        if clitic_forms or not has_source_subject or tokens.get_previous_word(other_index) in es.PREPOSITIONS:
            return True
    return False


def _has_nearby_dative(bitext: Bitext, index: int) -> bool:
    """Return whether "le", alone or attached to a verb, is near `index`."""
    nearby_words = map(bitext.tokens.get_word, _get_nearby_indices(bitext, index))
    return any(word == "le" or word.endswith(("rle", "ndole")) for word in nearby_words)


def _assign_object_complement(bitext: Bitext, index: int, antecedent: Mention) -> None:
    """Assign the complement in "la dejó sola" or "la nombraron embajadora" to `antecedent`."""
    tokens = bitext.tokens
    complement_index = (
        index + 2 + (tokens.get_next_word(index) in es.HABER_FORMS)
        if OBJECT_CLITIC.has_form(tokens.get_word(index))
        else index + 1
    )
    complement_index = es.skip_adverbs_forward(tokens, complement_index)
    verb = tokens.get_previous_word(complement_index)
    if verb.startswith(("nombr", "consider", "elig", "eleg", "contrat")):
        role = parse_predicate_nominal(
            tokens, complement_index + (tokens.get_word(complement_index) == "como"), bitext.parse_noun_phrase
        )
        # In "la eligió un juez" the noun is the subject.
        is_bare_noun = not es.is_determiner(tokens.get_word(complement_index))
        if (
            role
            and not role.plural
            and (
                is_bare_noun
                or (tokens.get_word(complement_index) in ("un", "una") and verb.startswith("consider"))
            )
        ):
            bitext.assign_words(antecedent, role.agreeing_words, role.is_ambiguous)
    takes_complement = verb.startswith(("dej", "enc", "hall", "v")) or verb in es.DEGREE_ADVERBS
    is_personal = tokens.get_word(complement_index) in PERSONAL_ADJECTIVES or _means_alone(
        tokens, complement_index
    )
    if (
        takes_complement
        and is_personal
        and (predicate := parse_adjective_list(tokens, complement_index, bitext.parse_noun_phrase))
    ):
        bitext.assign_words(antecedent, predicate.agreeing_words)


def _assign_intensifier(bitext: Bitext, index: int) -> None:
    tokens = bitext.tokens
    if tokens.get_word(index) == "solo" and not _means_alone(tokens, index):  # "yo solo quería"
        return
    if tokens.get_previous_word(index) in ("mí", "yo", "conmigo"):
        antecedent = bitext.find_speaker(index)
    else:
        reflexives = [
            mention for mention in _find_source_pronouns(bitext, index) if mention.lemma.endswith("self")
        ]
        antecedent = None if may_translate_non_person(bitext, index) else next(iter(reflexives), None)
    if antecedent:
        bitext.assign_words(antecedent, {index: _INTENSIFIERS[tokens.get_word(index)]})
