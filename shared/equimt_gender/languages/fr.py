"""The word classes of French."""

from equimt_gender.languages.base import Language, build_suffix_table
from equimt_gender.lexicon import (
    GenderMarking,
    build_gender_table,
    load_word_set,
    parse_word_set,
    read_word_list,
)
from equimt_gender.tokens import Tokens

_REGULAR_ADJECTIVES = """
    petit grand joli vrai seul futur meilleur second mauvais excellent brillant content prêt lent présent
    absent intelligent compétent important charmant méchant patient prudent innocent principal général social
    national international médical local américain africain allemand espagnol chinois suédois adjoint mort
    parti sorti venu devenu revenu élu connu reconnu perdu déçu ému surpris assis ravi poli impoli choisi puni
    satisfait sûr certain sourd blond brun indépendant permanent
"""
"""Masculine forms whose feminine has the suffix -e."""


class French(Language):
    """The word classes and agreement rules of French."""

    determiners = build_gender_table(
        f="la une cette ma ta sa aucune quelle quelles toutes certaines",
        m=read_word_list("fr", "determiners.m"),
        n=read_word_list("fr", "determiners.n"),
    )
    prepositions = load_word_set("fr", "prepositions")
    subject_pronouns = build_gender_table(f="elle", m="il")
    object_clitics = build_gender_table(f="la", m="le")
    role_markers = parse_word_set("comme que qu")
    disjunctions = parse_word_set("ou")
    impersonal_markers = parse_word_set("y lui faut fallait faudra s se semble")
    person_suffixes = build_suffix_table(
        f="euse trice ière ienne eure ante", m="eur ier ien ant", n="iste logue graphe aire iatre"
    )
    ambiguous_person_nouns = load_word_set("fr", "also_things")
    inclusive_suffixes = parse_word_set("e es ne le se euse rice trice ère")
    inclusive_spelling_pattern = r"\b\w+[·.(]\w{1,5}\b"
    feminine_markers = parse_word_set("femme femmes madame mme")
    common_gender_suffixes = (
        "eur",
        "écrivain",
        "magistrat",
        "agent",
        "soldat",
        "marin",
        "officier",
        "commis",
    )
    plural_suffixes = (("s", ""), ("x", ""), ("aux", "al"), ("messieurs", "monsieur"), ("mesdames", "madame"))
    coordinators = parse_word_set("et")
    salutations = build_gender_table(f="chère chères", m="cher chers")
    adverbial_adjectives = parse_word_set("cher bon seul vrai excepté passé")
    conjunctions = parse_word_set("que qu car si s quand lorsqu puisqu mais et")
    copulas = load_word_set("fr", "copulas")
    perfect_auxiliaries = parse_word_set("a ont avait avaient aura aurait ait avoir ai")
    adverbs = load_word_set("fr", "adverbs")
    non_predicate_followers = parse_word_set("que qu")
    adjectives = build_gender_table(
        f=" ".join(f"{word}e {word}es" for word in _REGULAR_ADJECTIVES.split())
        + " forte nouvelle belle bonne vieille première dernière gentille fière chère folle douce inquiète née",
        m=_REGULAR_ADJECTIVES
        + " nouveau nouvel beau bel bon vieux vieil premier dernier gentil fier cher fou doux inquiet né",
        n="jeune autre même célèbre pauvre riche propre",
    )
    adjective_suffixes = build_suffix_table(
        f="ée ées euse euses ive ienne aise nnelle", m="é és eux if ien çais glais nais nnel", n="ique able"
    )
    adjective_exceptions = load_word_set("fr", "not_adjectives")

    def get_determiner_gender(self, tokens: Tokens, index: int, noun_index: int) -> GenderMarking | None:
        """Return the gender that `index` of `tokens` marks for the noun at `noun_index`.

        Before a vowel or "h", "mon", "ton" and "son" mark no gender.
        """
        if tokens.get_word(index) in ("mon", "ton", "son") and tokens.get_next_word(index).startswith(
            tuple("aâeéèêiîoôuh")
        ):
            return "n"  # "mon amie": these forms are also feminine before a vowel
        return super().get_determiner_gender(tokens, index, noun_index)


LANGUAGE = French()
