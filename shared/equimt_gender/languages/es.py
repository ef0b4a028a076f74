"""The word classes of Spanish."""

from equimt_gender.languages.base import Language, build_suffix_table
from equimt_gender.lexicon import (
    GenderMarking,
    build_gender_table,
    load_word_set,
    parse_gender_forms,
    parse_word_set,
    read_word_list,
)
from equimt_gender.tokens import Tokens

_ADJECTIVE_STEM_TEXT = """
    nuev viej buen mal primer segund tercer cuart quint sext séptim octav noven décim últim únic mism propi
    antigu pequeñ alt baj guap bonit hermos bell lind fe gord delgad ric list tont loc san enferm segur content
    seri sincer honest modest sever lent rápid dur just injust viv muert solter  cieg sord mud rubi
    moren negr blanc extranjer verdader auténtic perfect complet direct correct intern extern modern clásic
    contemporáne aére europe chin rus suiz suec norueg grieg turc polac chec húngar ruman serbi
    búlgar austriac austríac argentin chilen uruguay paraguay cuban peruan mexican venezolan dominican catalan
    vasc galleg american norteamerican latinoamerican sudamerican afroamerican african sudafrican corean
    surcorean egipci indi judí filipin guatemaltec latin hispan roman urban human veteran ancian lejan cercan
    republican interin adjunt elect emérit honorari públic técnic médic físic químic clínic jurídic gráfic
    polític artístic científic británic académic económic olímpic católic fantástic simpátic eléctric mecánic
    informátic diplomátic doméstic turístic asiátic lógic crític prolífic magnífic dinámic históric teóric
    telefónic dramátic cinematográfic biológic tecnológic electrónic cómic romántic práctic financier
    inmobiliari universitari literari voluntari extraordinari necesari parlamentari revolucionari sanitari
    dispuest satisfech hart despiert inquiet tranquil ocupad borrach hambrient atent molest sabi  ingenu
    famos tímid estrict ciert futur presunt supuest descrit inscrit vist hech herid exhaust
"""
_ADJECTIVE_STEMS = _ADJECTIVE_STEM_TEXT.split()
DETERMINER_PAIRS = """
    la/el las/los una/un unas/unos esta/este estas/estos esa/ese esas/esos aquella/aquel aquellas/aquellos
    nuestra/nuestro nuestras/nuestros vuestra/vuestro vuestras/vuestros otra/otro otras/otros alguna/algún
    algunas/algunos ninguna/ningún muchas/muchos pocas/pocos varias/varios todas/todos ambas/ambos dicha/dicho
"""
_DETERMINER_FORMS = [parse_gender_forms(pair) for pair in DETERMINER_PAIRS.split()]


class Spanish(Language):
    """The word classes and agreement rules of Spanish."""

    determiners = build_gender_table(
        f=" ".join(feminine for feminine, _ in _DETERMINER_FORMS),
        m=" ".join(masculine for _, masculine in _DETERMINER_FORMS) + " al del",
        n="mi mis tu tus su sus cada cualquier",
    )
    prepositions = load_word_set("es", "prepositions")
    subject_pronouns = build_gender_table(f="ella", m="él")
    object_clitics = build_gender_table(f="la", m="lo")
    role_markers = parse_word_set("como")
    disjunctions = parse_word_set("o u")
    person_suffixes = build_suffix_table(
        f="dora tora sora era loga grafa aria triz",
        m="dor tor sor ero logo grafo ario",
        n="ista ante ente iatra euta pata",
    )
    ambiguous_person_nouns = load_word_set("es", "also_things")
    inclusive_suffixes = parse_word_set("a as o os")
    inclusive_spelling_pattern = r"\b\w+[x@]s?(?!\w)|\b[Ll]es? \w+es?\b"
    feminine_markers = parse_word_set("mujer mujeres señora sra femenino femeninos")
    person_words = parse_word_set("persona personas parte partes")
    position_phrases = frozenset(
        f"{noun} de"
        for noun in parse_word_set("cargo puesto título grado rango papel rol oficio profesión categoría")
    )
    common_gender_suffixes = (
        *("médico", "ingeniero", "abogado", "arquitecto", "técnico", "músico", "químico", "físico"),
        *("ministro", "alcalde"),
        *("jefe", "perito", "árbitro", "bombero", "notario", "mecánico", "capitán", "magistrado", "diputado"),
    )
    plural_suffixes = (
        *(("s", ""), ("es", ""), ("ces", "z")),
        *(
            ("ones", "ón"),
            ("anes", "án"),
            ("ines", "ín"),
            ("eses", "és"),
            ("enes", "én"),
            ("jóvenes", "joven"),
        ),
    )
    demonstratives = parse_word_set("este esta ese esa aquel aquella estos estas esos esas")
    coordinators = parse_word_set("y e")
    salutations = build_gender_table(
        f="estimada querida apreciada distinguida", m="estimado querido apreciado distinguido"
    )
    adverbial_adjectives = load_word_set("es", "adverbial_adjectives")
    conjunctions = parse_word_set("que porque si cuando aunque mientras pero pues y")
    copulas = load_word_set("es", "copulas")
    perfect_auxiliaries = load_word_set("es", "perfect_auxiliaries")
    adverbs = load_word_set("es", "adverbs")
    non_predicate_followers = parse_word_set("que persona gente compañía")
    adjectives = build_gender_table(
        f=" ".join(f"{stem}a {stem}as" for stem in _ADJECTIVE_STEMS)
        + " española alemana trabajadora encantadora",
        m=" ".join(f"{stem}o {stem}os" for stem in _ADJECTIVE_STEMS)
        + " buen primer tercer español alemán trabajador",
        n=read_word_list("es", "adjectives.n"),
    )
    adjective_suffixes = build_suffix_table(
        f="ada adas ida idas osa osas iva ivas aria oria iana eña ncesa glesa ndesa onesa guesa ocesa",
        m="ado ados ido idos oso osos ivo ivos ario orio iano eño ncés glés ndés onés gués océs",
        n="ense able ible",
    )
    adjective_exceptions = load_word_set("es", "not_adjectives")

    def get_determiner_gender(self, tokens: Tokens, index: int, noun_index: int) -> GenderMarking | None:
        """Return the gender of the determiner at `index` of `tokens`, or "n" before "ama". `noun_index` is unused."""
        if tokens.get_next_word(index) == "ama" and tokens.get_word(index) in self.determiners:
            return "n"  # "el ama de llaves": a stressed a takes the masculine article
        return self.determiners.get(tokens.get_word(index))


LANGUAGE = Spanish()
