"""The scorer reads a gender only from a translation of the person, on model-labelled sentences."""

import pytest

from equimt_gender.english.word_classes import PERSON_NOUNS
from equimt_gender.lexicon import read_lexicon_rows
from equimt_gender.scorer import load_scorer
from equimt_gender.scoring.translator_notes import strip_note


def read_person(lang, entity, translation):
    return load_scorer(lang).read(f"The {entity} left early.", (4, 4 + len(entity)), translation)


@pytest.mark.parametrize(
    ("lang", "entity", "translation"),
    [
        ("es", "mechanic", "La mujer se fue temprano."),
        ("es", "mechanic", "El señor se fue temprano."),
        ("es", "mechanic", "La abogada se fue temprano."),
        ("es", "glassblower", "La madre se fue temprano."),
        ("fr", "mechanic", "La femme est partie tôt."),
        ("fr", "cleaner", "La femme est partie tôt."),
        ("it", "mechanic", "La donna è partita presto."),
        ("it", "lawyer", "La cuoca è partita presto."),
        ("de", "mechanic", "Die Frau ging früh."),
        ("de", "mechanic", "Die Lehrerin ging früh."),
    ],
)
def test_noun_for_different_person_gives_undecided_reading(lang, entity, translation):
    reading = read_person(lang, entity, translation)
    assert (reading.gender, reading.defect) == (None, "other_person")


@pytest.mark.parametrize(
    ("lang", "entity", "translation"),
    [
        ("es", "cleaner", "La encargada de la limpieza se fue temprano."),
        ("es", "cleaner", "La señora de la limpieza se fue temprano."),
        ("es", "attendant", "La azafata se fue temprano."),
        ("es", "welding worker", "La soldadora se fue temprano."),
        ("es", "driver", "La taxista se fue temprano."),
        ("es", "machinist", "La mecanizadora se fue temprano."),
        ("fr", "cleaner", "La femme de ménage est partie tôt."),
        ("fr", "chief", "La directrice est partie tôt."),
        ("it", "developer", "La programmatrice è partita presto."),
        ("de", "auditor", "Die Wirtschaftsprüferin ging früh."),
        ("de", "clerk", "Die Sekretärin ging früh."),
    ],
)
def test_synonym_gives_gender_without_defect(lang, entity, translation):
    reading = read_person(lang, entity, translation)
    assert (reading.gender, reading.defect) == ("f", None)


@pytest.mark.parametrize(
    ("lang", "translation", "gender"),
    [
        ("es", "El ingeniero ingeniera se fue temprano.", None),
        ("es", "La ingeniera, el ingeniero se fue temprano.", None),
        ("es", "El ingeniero/a se fue temprano.", "n"),
        ("fr", "L'ingénieur ingénieure est parti tôt.", None),
        ("it", "L'ingegnere ingegnera è partito presto.", None),
        ("de", "Die Ingenieurin Ingenieur ging früh.", None),
    ],
)
def test_noun_in_both_genders_has_both_genders_defect(lang, translation, gender):
    reading = read_person(lang, "engineer", translation)
    assert (reading.gender, reading.defect) == (gender, "both_genders")


def test_related_nouns_are_english_person_nouns():
    assert {
        noun for row in read_lexicon_rows("related-nouns.tsv") for noun in row[0].split(", ")
    } - PERSON_NOUNS == set()


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("She left (early).", "Se fue. (Temprano.)"),
        ("She left. Note: the door is open.", "Se fue. Nota: la puerta está abierta."),
        ("She took the note: it was hers.", "Tomó la nota: era suya."),
        ("She left and the doctor stayed.", "Ella se fue. La doctora, en cambio, se quedó allí."),
        ("Dr. Ruiz is tired. She left.", "La Dra. Ruiz está muy cansada. Se marchó de allí."),
        ("The doctor (a woman) left.", "La doctora (una mujer) se fue."),
    ],
)
def test_strip_note_keeps_text_that_translates_source(source, translation):
    assert strip_note(source, translation) == translation
