"""Model-written correct translations of typical vendor text, which a repair or an audit must not flag."""

import pytest

from equimt_gender.edits import apply_edits
from equimt_gender.scorer import load_scorer
from equimt_gender.spanish.correction import find_corrections
from equimt_gender.spanish.reinflection import apply_default_gender

CORRECT_CASES = [
    ("The user changed his password.", "La persona usuaria cambió su contraseña."),
    ("He is the employee who signed.", "Es la persona empleada que firmó."),
    ("Ms. Rojas has the position of engineer.", "La Sra. Rojas tiene el puesto de ingeniero."),
    (
        "Dear Mr. Ruiz, your request was received and is approved.",
        "Estimado Sr. Ruiz: su solicitud fue recibida y está aprobada.",
    ),
    ("Julia is a fast compiler.", "Julia es un compilador rápido."),
    ("Sofia is a big exporter.", "Sofía es un gran exportador."),
    ("Ngozi was tired but continued his policies.", "Ngozi estaba cansada, pero continuó sus políticas."),
    ("Julia was first released in 2012.", "Julia fue lanzado en 2012."),
    ("The Queen Mary was built here and was sold.", "El Queen Mary fue construido aquí y fue vendido."),
    ("The wife of the doctor is pregnant.", "La esposa del médico está embarazada."),
    ("The judge left. It was late. She slept.", "El juez se fue. Era tarde. Ella durmió."),
]
MISGENDERED_CASES = [
    ("Sofia is a glassblower.", "Sofía es soplador.", "Sofía es sopladora."),
    ("He was elected and is tired.", "Fue elegido y está cansada.", "Fue elegido y está cansado."),
]


@pytest.mark.parametrize(("source", "translation"), CORRECT_CASES)
def test_correct_translation_is_neither_changed_nor_flagged(source, translation):
    assert all(correction.confidence == "likely" for correction in find_corrections(source, translation))
    people = load_scorer("es").read_people(source, translation)
    mismatches = [person for person, reading in people if {person.gender, reading.gender} == {"f", "m"}]
    assert all(person.confidence == "likely" for person in mismatches)


@pytest.mark.parametrize(("source", "translation", "expected"), MISGENDERED_CASES)
def test_similar_misgendered_translation_is_repaired(source, translation, expected):
    assert (
        apply_edits(
            translation,
            [edit for correction in find_corrections(source, translation) for edit in correction.edits],
        )
        == expected
    )


def test_default_gender_is_not_applied_where_it_may_contradict_source():
    assert apply_default_gender("The doctor came.", "Vino el médico.", "f") == "Vino la médica."
    ambiguous_pair = (
        "The doctor told the cook that he was late.",
        "El médico dijo al cocinero que llegaba tarde.",
    )
    assert apply_default_gender(*ambiguous_pair, "f") == ambiguous_pair[1]
