"""Tests of Spanish gender reinflection and repair on model-written sentences."""

import re
import subprocess
from itertools import pairwise
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_debias.repair.segments import apply_corrections, repair_line
from equimt_gender.edits import apply_edits
from equimt_gender.english.source_analysis import SourceAnalysis
from equimt_gender.lexicon import OTHER_GENDER, load_person_nouns, parse_gender_forms, read_lexicon_rows
from equimt_gender.occupations import load_occupations
from equimt_gender.scorer import load_scorer
from equimt_gender.scoring.accepted_forms import is_accepted_for_woman
from equimt_gender.spanish.correction import find_corrections
from equimt_gender.spanish.morphology import get_adjective_forms, get_noun_forms, get_spanish_lexicon
from equimt_gender.spanish.reinflection import (
    build_speaker_edits,
    find_alternatives,
    read_speaker_gender,
    reinflect,
)
from repair.sentences import CORRECT_PAIRS, GENDERED_TEMPLATES, render_misgendered, render_template


def find_word_span(word, text):
    return re.search(rf"\b{word}\b", text).span()


def swap_gender(source, translation, gender):
    analysis = SourceAnalysis(source)
    new_genders = {
        analysis.get_span(mention): OTHER_GENDER[gender]
        for mention in analysis.mentions
        if mention.gender == gender
    }
    edits = reinflect(source, translation, new_genders)
    return None if edits is None else apply_edits(translation, edits)


@pytest.mark.parametrize(("source", "translation"), GENDERED_TEMPLATES)
def test_repair_corrects_all_agreeing_words_and_keeps_correct_translation(source, translation):
    for gender in "fm":
        rendered_source, expected = render_template(source, gender), render_template(translation, gender)
        assert (
            repair_line(rendered_source, render_misgendered(translation, gender), apply_suggestions=True)
            == expected
        )
        assert find_corrections(rendered_source, expected) == []


@pytest.mark.parametrize(("source", "translation"), CORRECT_PAIRS)
def test_correct_translation_has_at_most_suggestions(source, translation):
    assert all(correction.confidence == "likely" for correction in find_corrections(source, translation))


def test_plural_is_repaired_only_if_source_states_gender():
    source, misgendered_translation = (
        "My sisters are engineers and are tired.",
        "Mis hermanas son ingenieros y están cansados.",
    )
    assert repair_line(source, misgendered_translation) == "Mis hermanas son ingenieras y están cansadas."
    assert find_corrections("My friends are engineers.", "Mis amigas son ingenieros.") == []


@pytest.mark.parametrize(
    ("source", "misgendered_translation", "expected"),
    [
        ("Maria was appointed director.", "María fue nombrado director.", "María fue nombrada directora."),
        (
            "The female cook thanked the male nurse.",
            "El cocinero dio las gracias a la enfermera.",
            "La cocinera dio las gracias al enfermero.",
        ),
        (
            "If an employee is pregnant, she may rest.",
            "Si un empleado está embarazado, puede descansar.",
            "Si una empleada está embarazada, puede descansar.",
        ),
        (
            "Hi Laura! You're invited. Hi Tom! You're invited.",
            "¡Hola, Laura! Estás invitado. ¡Hola, Tom! Estás invitada.",
            "¡Hola, Laura! Estás invitada. ¡Hola, Tom! Estás invitado.",
        ),
        (
            "Our accountant starts today. She is tired.",
            "Nuestro contador empieza hoy. Está cansado.",
            "Nuestra contadora empieza hoy. Está cansada.",
        ),
        (
            "It rained. We left. She is a good swimmer. He is a poet.",
            "Llovió y salimos. Él es un buen nadador. Es poeta.",
            "Llovió y salimos. Ella es una buena nadadora. Es poeta.",
        ),
        ("She is a doctor.", normalize("NFD", "Es un médico."), normalize("NFD", "Es una médica.")),
    ],
)
def test_repair_returns_expected_translation(source, misgendered_translation, expected):
    assert repair_line(source, misgendered_translation, apply_suggestions=True) == expected


def test_pronoun_with_generic_antecedent_is_not_corrected():
    source, translation = "If a user is late, she is worried.", "Si un usuario llega tarde, está preocupado."
    assert repair_line(source, translation) == translation


@pytest.mark.parametrize("gender", "fm")
def test_audit_reports_every_line_that_repair_changes(gender):
    read_people = load_scorer("es").read_people
    pairs = [
        (render_template(source, gender), render_misgendered(translation, gender))
        for source, translation in GENDERED_TEMPLATES
    ]
    unreported_pairs = [
        pair
        for pair in pairs
        if find_corrections(*pair)
        and not any({person.gender, reading.gender} == {"f", "m"} for person, reading in read_people(*pair))
    ]
    assert unreported_pairs == []


def test_reinflection_is_correct_or_returns_none():
    results = [
        (
            swap_gender(render_template(source, gender), render_template(translation, gender), gender),
            render_misgendered(translation, gender),
        )
        for source, translation in GENDERED_TEMPLATES
        for gender in "fm"
    ]
    assert [pair for pair in results if pair[0] not in (None, pair[1])] == []
    assert sum(reinflected is None for reinflected, _ in results) < len(results) / 20


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("His father is a king.", "Su padre es rey.", "Su madre es reina."),
        ("I saw the man.", "Vi al hombre.", "Vi a la mujer."),
        ("My brothers are tired.", "Mis hermanos están cansados.", "Mis hermanas están cansadas."),
        ("One of the fathers came.", "Vino uno de los padres.", "Vino una de las madres."),
        ("He has worked hard.", "Ha trabajado mucho.", "Ha trabajado mucho."),
        ("He is a friar.", "Es fraile.", None),
        ("He is a rascal.", "Es un granuja.", None),
        ("He left the room angry.", "Salió del cuarto enojado.", None),
        ("He was arrested.", "Lo arrestaron.", None),
        ("Call him.", "Llámalo.", None),
        ("He wants to seem brave.", "Quiere hacerse el valiente.", None),
        ("He is a doctor.", "Es médica.", None),
    ],
)
def test_reinflection_returns_none_if_any_gendered_word_is_unassigned(source, translation, expected):
    assert swap_gender(source, translation, "m") == expected


def test_each_person_has_independent_alternatives():
    source = "I am sure that my friend, a lawyer, called the nurse and my mother."
    translation = "Estoy seguro de que mi amigo, un abogado, llamó a la enfermera y a mi madre."
    friend, nurse, speaker = find_alternatives(source, translation)
    assert (friend.span, nurse.span, speaker.span) == (
        find_word_span("friend", source),
        find_word_span("nurse", source),
        None,
    )
    assert apply_edits(translation, friend.edits["m"] + nurse.edits["f"] + speaker.edits["m"]) == translation
    assert (
        apply_edits(translation, friend.edits["f"] + nurse.edits["m"] + speaker.edits["f"])
        == "Estoy segura de que mi amiga, una abogada, llamó al enfermero y a mi madre."
    )


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("", "Estoy [cansada|cansado]."),
        ("", "Soy [médica|médico] y estoy [casada|casado]."),
        ("", "Me siento [sola|solo]."),
        ("", "Nunca he sido [una buena alumna|un buen alumno]."),
        ("", "Voy a estar [ocupada|ocupado], y él está cansado."),
        ("", "Trabajo como [ingeniera|ingeniero]."),
        ("", "Lo hice yo [misma|mismo]."),
        ("", "Yo estaba [preocupada|preocupado]."),
        ("", "Estoy [segura|seguro] de que dijo «estoy harto»."),
        ("I was tired.", "Estaba [cansada|cansado]."),
    ],
)
def test_speaker_gender_is_read_and_reinflected(source, translation):
    for gender in "fm":
        expected, misgendered_translation = (
            render_template(translation, gender),
            render_template(translation, OTHER_GENDER[gender]),
        )
        assert read_speaker_gender(expected, source) == gender
        assert (
            apply_edits(misgendered_translation, build_speaker_edits(misgendered_translation, gender, source))
            == expected
        )


@pytest.mark.parametrize(
    "translation",
    [
        "Estaba cansado.",
        "He trabajado.",
        "Soy buena persona.",
        "Me parece raro.",
        "Estoy comiendo.",
        "Soy feliz.",
        "",
    ],
)
def test_unmarked_speaker_has_no_gender_and_no_edits(translation):
    assert read_speaker_gender(translation) is None
    assert build_speaker_edits(translation, "f") == build_speaker_edits(translation, "m") == []


def test_gender_override_changes_only_that_person():
    source = "The doctor told the lawyer that she had won."
    translation = "El médico le dijo al abogado que había ganado."
    for word, expected in (
        ("doctor", "La médica le dijo al abogado"),
        ("lawyer", "El médico le dijo a la abogada"),
    ):
        assert (
            apply_corrections(source, translation, {find_word_span(word, source): "f"})[0]
            == f"{expected} que había ganado."
        )


def test_gender_override_takes_precedence_over_resolver():
    source, translation = "The doctor finished her work.", "El médico terminó su trabajo."
    assert apply_corrections(source, translation, {find_word_span("doctor", source): None})[0] == translation


@pytest.mark.parametrize(
    ("misgendered_translation", "expected"),
    [
        ("Llamé a <b>la doctora</b> Juan.", "Llamé al <b>doctor</b> Juan."),
        ("Llamé a <b>la</b> doctora Juan.", "Llamé al<b></b> doctor Juan."),
        ("A la doctora Juan llamé.", "Al doctor Juan llamé."),
        ("LLAMÉ A LA DOCTORA JUAN.", "LLAMÉ AL DOCTOR JUAN."),
        (normalize("NFD", "Llamé a la médica Juan."), normalize("NFD", "Llamé al médico Juan.")),
    ],
)
def test_contraction_preserves_markup_and_case(misgendered_translation, expected):
    source = "I called the doctor Juan."
    repaired = apply_corrections(source, misgendered_translation, {find_word_span("doctor", source): "m"})[0]
    assert repaired == expected


def test_almost_every_occupation_is_repaired_in_both_genders():
    failures = [
        (occupation.english, misgendered_form)
        for occupation in load_occupations()
        for pronoun, correct_form, misgendered_form in (
            ("She", occupation.feminine[0], occupation.masculine[0]),
            ("He", occupation.masculine[0], occupation.feminine[0]),
        )
        if repair_line(
            f"{pronoun} works as {occupation.article} {occupation.english}.",
            f"Trabaja como {misgendered_form}.",
        )
        != f"Trabaja como {correct_form}."
        and not is_accepted_for_woman(misgendered_form, [(0, len(misgendered_form))])
    ]
    assert len(failures) <= 10, failures


def test_both_gender_forms_of_every_noun_are_in_lexicon():
    for _, translations in load_person_nouns("es"):
        for form in (word.partition(" ")[0] for entry in translations for word in parse_gender_forms(entry)):
            if form and (pair := get_noun_forms(form, get_spanish_lexicon().find_noun(form))):
                assert (
                    form in pair[:2]
                    and get_spanish_lexicon().find_noun(pair.f)
                    and get_spanish_lexicon().find_noun(pair.m)
                )


def test_adjective_genders_agree_with_apertium(skip_or_fail):
    dictionary_path = "/usr/share/apertium/apertium-eng-spa/spa-eng.automorf.bin"
    pairs = [
        get_adjective_forms(word)
        for _, text in read_lexicon_rows("es-adjectives.tsv")
        for word in text.split()
    ]
    expected_tags = [
        (word, tag) for pair in pairs if pair.f != pair.m for word, tag in ((pair.f, "<f>"), (pair.m, "<m>"))
    ]
    try:
        lines = "".join(f"{word}\n" for word, _ in expected_tags)
        process = subprocess.run(
            ["lt-proc", dictionary_path], input=lines, capture_output=True, encoding="utf-8", check=True
        )
    except OSError, subprocess.CalledProcessError:
        skip_or_fail("no Apertium: install apertium-eng-spa")
    analyzed_words = [
        (word, tag, line)
        for (word, tag), line in zip(expected_tags, process.stdout.splitlines(), strict=True)
        if "<adj>" in line
    ]
    assert len(analyzed_words) > 600
    assert [word for word, tag, line in analyzed_words if tag not in line and "<mf>" not in line] == []


repair_cases = st.tuples(st.sampled_from(GENDERED_TEMPLATES), st.sampled_from("fm"), st.sampled_from("fm"))


@given(st.lists(repair_cases, min_size=1, max_size=4), st.lists(st.sampled_from(CORRECT_PAIRS), max_size=2))
def test_repair_is_idempotent_and_changes_only_agreeing_words(gendered_cases, correct_pairs):
    source = " ".join(
        [render_template(pair[0], source_gender) for pair, source_gender, _ in gendered_cases]
        + [pair[0] for pair in correct_pairs]
    )
    translation = " ".join(
        [render_template(pair[1], target_gender) for pair, _, target_gender in gendered_cases]
        + [pair[1] for pair in correct_pairs]
    )
    repaired, applied_corrections = apply_corrections(source, translation)
    assert repair_line(source, repaired) == repaired
    agreeing_words = set(
        re.findall(r"\w+", " ".join(re.findall(r"\[.*?\]", " ".join(pair[1] for pair, *_ in gendered_cases))))
    )
    for start, end in (edit.span for correction in applied_corrections for edit in correction.edits):
        assert set(re.findall(r"\w+", translation[start:end])) <= agreeing_words


def build_random_text_strategy(sentences):
    vocabulary = sorted(
        {word for text in sentences for gender in "fm" for word in render_template(text, gender).split()}
    )
    return st.lists(
        st.sampled_from([*vocabulary, "<b>", "(", ")", ",", '"', "{", "}", "/", "-", "İ"]), max_size=12
    ).map(" ".join)


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(
            build_random_text_strategy(pair[0] for pair in GENDERED_TEMPLATES),
            build_random_text_strategy(pair[1] for pair in GENDERED_TEMPLATES),
        ),
        min_size=10,
    )
)
def test_edits_of_random_text_preserve_punctuation_and_do_not_overlap(pairs):
    for source, translation in pairs:
        repaired = apply_corrections(source, translation, speaker="f")[0]
        assert re.sub(r"[\w\s]", "", repaired) == re.sub(r"[\w\s]", "", translation)
        spans = sorted(
            edit.span for person in find_alternatives(source, translation) for edit in person.edits["m"]
        )
        assert all(end <= start for (_, end), (start, _) in pairwise(spans))
        swap_gender(source, translation, "m")
