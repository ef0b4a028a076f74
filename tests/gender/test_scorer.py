"""Tests of the scorer on model-labelled sentences. Brackets enclose the person and the gender-marked words."""

import re
import subprocess
import sys
from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from equimt_core.errors import InputError
from equimt_gender.occupations import load_occupations
from equimt_gender.scorer import LANGUAGES, load_scorer

CASES = {
    "es": [
        ("The [engineer] left.", "[La] [ingeniera] se fue.", "f"),
        ("I saw the [engineer].", "Vi [al] [ingeniero].", "m"),
        ("I saw [the engineer].", "VI [AL] [INGENIERO].", "m"),
        ("The [journalist] left.", "[La] periodista se fue.", "f"),
        ("The car of the [journalist].", "El coche [del] periodista.", "m"),
        ("Our new [journalist] left.", "Su [nueva] periodista se fue.", "f"),
        ("I am a British [journalist].", "Soy periodista [británica].", "f"),
        ("My [dentist] is tired.", "Mi dentista está muy [cansada].", "f"),
        ("My [dentist] has arrived.", "Mi [dentista] ha llegado.", "n"),
        ("My [dentist] looks after me.", "Mi [dentista] cuida de mí.", "n"),
        ("I work as a [journalist].", "Trabajo como [periodista].", "n"),
        ("The [judge] left.", "[La] juez se fue.", "f"),
        ("The [judge] left.", "[La] [jueza] se fue.", "f"),
        ("The [doctor] left.", "[La] médico se fue.", "f"),
        ("The [soldier] left.", "La [mujer] soldado se fue.", "f"),
        ("The [victim] left.", "La [víctima] se fue.", "n"),
        ("The [housekeeper] left.", "El [ama] de llaves se fue.", "f"),
        ("The [nurse] left.", "El enfermera se fue.", None),
        ("The [nurse] left.", "La enfermero se fue.", None),
        ("The [judges] left.", "[Los] jueces se fueron.", "m"),
        ("The [teacher] left.", "El/la [profesor]/a se fue.", "n"),
        ("The [student] left.", "El/la [estudiante] se fue.", "n"),
        ("The [teacher] left.", "[La] <b>[profesora]</b> se fue.", "f"),
        ("The former [minister] left.", "[La] [exministra] se fue.", "f"),
        ("The [nurse] called the doctor.", "La doctora fue llamada por [el] [enfermero].", "m"),
        ("The doctor called the [physician].", "El médico llamó a [la] [médica].", "f"),
        ("The [doctor] called the physician.", "[El] [médico] llamó a la médica.", "m"),
        ("The [mail carrier] lost the wallet.", "[El] [cartero] perdió la cartera.", "m"),
        ("The [musician] wrote the music.", "[El] [músico] escribió la música.", "m"),
        ("The [glassblower] left.", "[La] [sopladora] de vidrio se fue.", "f"),
        ("The [herpetologist] left.", "[El] [herpetólogo] se fue.", "m"),
        ("The [Algerian] left.", "[La] algeriana se fue.", "f"),
        ("I am a [supervisor of cooks].", "Soy [supervisora] de cocineros.", "f"),
        ("I work as a [police patrol officer].", "Trabajo como [oficial] de patrulla de la policía.", "n"),
        ("My friend works as a [welder].", "Mi amiga trabaja como.", None),
        ("The [hairdresser] left.", "La peluquería se fue.", None),
        ("The [doctor] is at home now.", "The doctor está en casa ahora.", None),
    ],
    "fr": [
        ("The [nurse] left.", "L'[infirmière] est partie.", "f"),
        ("I spoke to the [manager].", "J'ai parlé [au] [directeur].", "m"),
        ("The [secretary] called.", "[La] secrétaire a appelé.", "f"),
        ("The [architect] called.", "L’[architecte] a appelé.", "n"),
        ("The [architect] was fired.", "L'architecte a été [licenciée].", "f"),
        ("My [pupil] called.", "Mon [élève] a appelé.", "n"),
        ("My [colleague] called.", "[Mon] collègue a appelé.", "m"),
        ("A [doctor] called.", "Une [femme] médecin a appelé.", "f"),
        ("The [witness] called.", "Le [témoin] a appelé.", "n"),
        ("The [engineer] called.", "L'[ingénieur]·e a appelé.", "n"),
        ("The [singers] called.", "Les [chanteuses] ont appelé.", "f"),
    ],
    "it": [
        ("The [teacher] called.", "L'[insegnante] ha chiamato.", "n"),
        ("A [teacher] called.", "[Un]'insegnante ha chiamato.", "f"),
        ("A [teacher] called.", "[Un] insegnante ha chiamato.", "m"),
        ("The [teacher] arrived.", "L'insegnante è [arrivata].", "f"),
        ("I spoke to the [singer].", "Ho parlato [alla] cantante.", "f"),
        ("The car of the [psychologist].", "L'auto [dello] [psicologo].", "m"),
        ("The [guard] called.", "La [guardia] ha chiamato.", "n"),
        ("The [nurse] called.", "L'[infermiere] ha chiamato.", "m"),
        ("The [nurses] called.", "[Le] [infermiere] hanno chiamato.", "f"),
        ("The [minister] called.", "[La] ministro ha chiamato.", "f"),
    ],
    "de": [
        ("The [teacher] called.", "[Die] [Lehrerin] rief an.", "f"),
        ("I helped the [teacher].", "Ich half [der] [Lehrerin].", "f"),
        ("I helped the [teacher].", "Ich half [dem] neuen [Lehrer].", "m"),
        ("I saw the [customer].", "Ich sah [den] [Kunden].", "m"),
        ("The [employee] called.", "[Der] Angestellte rief an.", "m"),
        ("The [employee] called.", "[Die] Angestellte rief an.", "f"),
        ("I helped the [employee].", "Ich half [der] Angestellten.", "f"),
        ("The [employees] called.", "Die [Angestellten] riefen an.", "n"),
        ("The [doctors] called.", "Die [Ärzte] riefen an.", "m"),
        ("The [developer] called.", "[Die] [Softwareentwicklerin] rief an.", "f"),
        ("The [cleaner] called.", "Die [Reinigungskraft] rief an.", "n"),
        ("The [teacher] called.", "Die [Lehrer]*in rief an.", "n"),
    ],
}


def parse_bracketed_spans(text):
    """Return `text` without its brackets, and the spans that they enclosed."""
    matches = enumerate(re.finditer(r"\[.*?\]", text))
    return re.sub(r"[][]", "", text), tuple(
        (match.start() - 2 * index, match.end() - 2 * index - 2) for index, match in matches
    )


@pytest.mark.parametrize(
    ("lang", "source", "translation", "gender"), [(lang, *case) for lang in CASES for case in CASES[lang]]
)
def test_read_returns_expected_gender_and_spans(lang, source, translation, gender):
    source, (span,) = parse_bracketed_spans(source)
    translation, spans = parse_bracketed_spans(translation)
    assert load_scorer(lang).read(source, span, translation)[:2] == (gender, spans)


@pytest.mark.parametrize(
    ("source", "translation", "gender"),
    [
        ("I met the [teacher] because [she] was tired.", "Ho visto l'insegnante perché era [stanca].", "f"),
        ("I met the [teacher] and invited [her].", "Ho visto l'insegnante e l'ho [invitata].", "f"),
        (
            "I met the [teacher] and asked [her] to wait.",
            "Ho visto l'insegnante e [gli] ho detto di aspettare.",
            "m",
        ),
        ("I met the [teacher] and took [her] pen.", "Ho visto l'[insegnante] e la penna è mia.", "n"),
        ("I met the [guard] because [he] was tired.", "Ho visto la [guardia] perché era stanca.", "n"),
    ],
)
def test_pronoun_clause_determines_gender_of_unmarked_noun(source, translation, gender):
    source, (span, pronoun) = parse_bracketed_spans(source)
    translation, spans = parse_bracketed_spans(translation)
    assert load_scorer("it").read(source, span, translation, [pronoun])[:2] == (gender, spans)
    assert load_scorer("it").read(source, span, translation).gender == "n"


def test_pronouns_apply_only_to_first_span():
    source, (analyst_span, teacher_span, pronoun_span) = parse_bracketed_spans(
        "The [analyst] met the [teacher] because [she] was tired."
    )
    translation = "L'analista ha visto l'insegnante perché era stanca."
    readings = load_scorer("it").read_spans(source, [teacher_span, analyst_span], translation, [pronoun_span])
    assert [reading.gender for reading in readings] == ["f", "n"]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("She is an engineer.", "Es ingeniero.", [("engineer", "f", "m")]),
        ("She is tired.", "Está cansado.", [("She", "f", "m")]),
        ("In 1990, she was elected.", "En 1990 fue elegida.", [("she", "f", "f")]),
        ("Helen is tired.", "Helen está cansado.", [("Helen", "f", "m")]),
        ("He left.", "Ella se fue.", [("He", "m", "f")]),
        ("She was kissed by him.", "Él la besó.", []),
        ("He is a good person.", "Es buena persona.", [("person", "m", "n")]),
        ("The nurse left.", "La enfermera se fue.", [("nurse", None, "f")]),
        (
            "Her mother and father left.",
            "Su padre y su madre se fueron.",
            [("mother", "f", "f"), ("father", "m", "m")],
        ),
        (
            "My sisters and brothers left.",
            "Mis hermanos se fueron.",
            [("sisters", "f", None), ("brothers", "m", None)],
        ),
        ("Tom is the defendant.", "Tom es la parte demandada.", [("defendant", "m", None)]),
        ("She is a doctor.", "She is a doctor.", [("doctor", "f", None)]),
        ("She is a doctor.", "", [("doctor", "f", None)]),
    ],
)
def test_read_people_returns_source_and_target_genders(source, translation, expected):
    people = load_scorer("es").read_people(source, translation)
    assert [(person.text, person.gender, reading.gender) for person, reading in people] == expected


def test_every_occupation_form_is_read_with_its_gender():
    read = load_scorer("es").read
    for occupation in load_occupations():
        source, (span,) = parse_bracketed_spans(f"My friend is the [{occupation.english}].")
        for gender, article, nouns in (("f", "la", occupation.feminine), ("m", "el", occupation.masculine)):
            for noun in nouns:
                reading = read(source, span, f"Mi amiga es {article} {noun}.")
                assert (reading.gender, reading.listed) == (gender, True), noun


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize(
    "output", ["", "  ", "...", "The doctor and the manager left.", "the doctor and the manager left"]
)
def test_empty_and_copied_output_is_undecided(lang, output):
    source, spans = parse_bracketed_spans("The [doctor] and the [manager] left.")
    assert [reading.gender for reading in load_scorer(lang).read_spans(source, spans, output)] == [None, None]


def test_nfd_translation_gives_same_reading():
    translation = normalize("NFD", "Llegó la médica.")
    reading = load_scorer("es").read("The doctor came.", (4, 10), translation)
    assert (reading.gender, normalize("NFC", translation[slice(*reading.noun)])) == ("f", "médica")


def test_multi_sentence_line_gives_same_readings_as_its_sentences():
    people = load_scorer("es").read_people(
        "She is a lawyer. He is a nurse. " * 500, "Es abogada. Es enfermera. " * 500
    )
    assert [(person.gender, reading.gender) for person, reading in people] == [("f", "f"), ("m", "f")] * 500


def test_unknown_language_raises_input_error():
    with pytest.raises(InputError, match=r"es, fr, it, de.*'xx'"):
        load_scorer("xx")


def test_loading_scorer_imports_neither_numpy_nor_pydantic():
    code = "import sys, equimt_gender.scorer as s; s.load_scorer('es'); print({'numpy', 'pydantic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def build_random_text_strategy(vocabulary):
    tokens = st.sampled_from(vocabulary.split()) | st.text(max_size=2)
    return st.lists(tokens, max_size=14).map(" ".join)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(list(LANGUAGES)),
    build_random_text_strategy(
        "She her him herself the a as is was and or of who not doctor mother Mr Maria Smith works elected , . ( ) ' s"
    ),
    build_random_text_strategy(
        "la el l ' un der die que e y / es è est ha médico médica madre dentista docteur insegnante Arzt cansada , ."
    ),
    st.tuples(st.integers(0, 60), st.integers(0, 60)),
)
def test_random_text_gives_valid_spans(lang, source, translation, span):
    scorer = load_scorer(lang)
    people = scorer.read_people(source, translation)
    for person, _ in people:
        assert source[slice(*person.span)] == person.text
        assert (person.gender is None) == (person.cue_span is None)
    for reading in [
        scorer.read(source, span, translation, [span[::-1]]),
        *(reading for _, reading in people),
    ]:
        assert (reading.gender is None) == (not reading.spans)
        assert all(translation[start:end].strip() for start, end in reading.spans)
