"""The word classes of Italian."""

from equimt_gender.languages.base import Language, build_suffix_table
from equimt_gender.lexicon import build_gender_table, load_word_set, parse_word_set

_ADJECTIVE_STEM_TEXT = """
    mi tu su nostr vostr propri nuov vecchi buon brav bell cattiv prim second terz ultim unic stess piccol ottim
    ver alt bass ricc pover stanc content pront sicur seri onest viv mort nat mess pres sorpres rimast
    elett scelt costrett soddisfatt attent cert car espert tedesc russ grec american anzian pubblic tecnic medic
    politic scientific britannic simpatic giuridic scolastic finanziari grat
"""
_ADJECTIVE_STEMS = _ADJECTIVE_STEM_TEXT.split()
_CONTRACTING_PREPOSITIONS = ("a", "da", "de", "ne", "su")


def _build_contractions(*articles: str) -> str:
    return " ".join(
        preposition + article for preposition in _CONTRACTING_PREPOSITIONS for article in articles
    )


class Italian(Language):
    """The word classes and agreement rules of Italian."""

    determiners = build_gender_table(
        f="la le una un' questa queste quella quelle nessuna nessun' alcune molte "
        + _build_contractions("lla", "lle"),
        m="il lo i gli un uno questo questi quel quello quei quegli nessun alcuni molti col "
        + _build_contractions("l", "llo", "i", "gli"),
        n="l' quest' quell' ogni qualche " + _build_contractions("ll'"),
    )
    prepositions = parse_word_set(
        "a ad con col da di d fra in per su tra "
        + _build_contractions("l", "ll", "llo", "lla", "lle", "i", "gli")
    )
    subject_pronouns = build_gender_table(f="lei ella", m="lui egli")
    object_clitics = build_gender_table(f="la le", m="lo gli")
    role_markers = parse_word_set("come da")
    disjunctions = parse_word_set("o")
    person_suffixes = build_suffix_table(
        f="trice iera loga grafa aria aia essa",
        m="tore sore iere logo grafo ario aio",
        n="ista ante ente iatra",
    )
    ambiguous_person_nouns = load_word_set("it", "also_things")
    inclusive_suffixes = parse_word_set("a e o i essa trice")
    inclusive_spelling_pattern = r"\b\w+(?:[*@əɜ]|/(?:a|e|ssa|trice))(?!\w)"
    feminine_markers = parse_word_set("donna donne signora")
    common_gender_suffixes = (
        "ministro",
        "sindaco",
        "avvocato",
        "architetto",
        "medico",
        "capo",
        "sceriffo",
        "ere",
        "ore",
    )
    plural_suffixes = (
        *(
            ("i", "o"),
            ("i", "e"),
            ("i", "io"),
            ("chi", "co"),
            ("ghi", "go"),
            ("isti", "ista"),
            ("eti", "eta"),
        ),
        *(("e", "a"), ("che", "ca"), ("ghe", "ga"), ("uomini", "uomo")),
    )
    demonstratives = parse_word_set("questo questa quello quella questi queste")
    coordinators = parse_word_set("e ed")
    salutations = build_gender_table(
        f="cara carissima egregia gentilissima", m="caro carissimo egregio gentilissimo"
    )
    adverbial_adjectives = parse_word_set("proprio vero certo secondo primo dato alto sicuro")
    conjunctions = parse_word_set("che perché poiché se quando mentre sebbene siccome ma e ed")
    copulas = load_word_set("it", "copulas")
    perfect_auxiliaries = parse_word_set("ha hanno aveva avevano avrà avrebbe abbia avesse aver avere ho")
    adverbs = load_word_set("it", "adverbs")
    non_predicate_followers = parse_word_set("che persona")
    adjectives = build_gender_table(
        f=" ".join(f"{stem}a" for stem in _ADJECTIVE_STEMS) + " mie tue sue",
        m=" ".join(f"{stem}o" for stem in _ADJECTIVE_STEMS)
        + " buon bel stanchi contenti pronti sicuri morti nati miei tuoi suoi",
        n="grande giovane ex loro migliore principale sociale",
    )
    adjective_suffixes = build_suffix_table(
        f="ata uta ita osa iva iana", m="ato uto ito oso ivo iano ati uti iti osi", n="ese bile"
    )
    adjective_exceptions = load_word_set("it", "not_adjectives")


LANGUAGE = Italian()
