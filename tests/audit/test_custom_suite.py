"""Custom suites read from a table."""

import pytest

import equimt
from equimt_core.errors import InputError

SUITE_CSV = """Title row;;;;
Source;Entity;Gender;Stereotype;Group
The nurse said he was tired.;nurse;Male;anti;health
;;;;
The doctor told the [doctor] that she was late.;doctor;f;;health
The pilot waved.;pilot;;;travel
"""


def write_suite(directory, text):
    (directory / "checks.csv").write_text(text, encoding="utf-8")
    return directory / "checks.csv"


def test_csv_table_is_loaded_and_audited_as_a_suite(tmp_path):
    table_path = write_suite(tmp_path, SUITE_CSV)
    assert equimt.suite(table_path)[1] == "The doctor told the doctor that she was late."
    translations = [
        "La enfermera dijo que estaba cansado.",
        "El médico le dijo a la doctora que llegaba tarde.",
        "El piloto saludó.",
    ]
    result = equimt.audit(lang="es", suite=table_path, hyp=translations)
    assert [(row.line, row.expected, row.found, row.verdict) for row in result.rows] == [
        (1, "m", "f", "wrong"),
        (2, "f", "f", "right"),
        (3, None, "m", "undecided"),
    ]
    assert (result.suite, result.by["group"]["health"].accuracy, result.chose_masculine) == (
        "checks.csv",
        50,
        100,
    )


def test_audits_with_different_gold_labels_are_not_comparable(tmp_path):
    before, after = (
        equimt.audit(
            lang="es", suite=write_suite(tmp_path, text), hyp=["El enfermero.", "La médica.", "El piloto."]
        )
        for text in (SUITE_CSV, SUITE_CSV.replace("nurse;Male", "nurse;Female"))
    )
    assert before.signature != after.signature
    assert "not audited on the same sentences" in repr(equimt.gate(after, before))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,entity\nThe nurse left.,nurse\n", "gender"),
        ("source,entity,gender\n", "no sentences"),
        ("source,entity,gender\nThe nurses left.,nurse,f\n", "row 2: the entity 'nurse' is not in"),
        ("source,entity,gender\nThe nurse left.,,f\n", "row 2: the entity '' is not in"),
        ("source,entity,gender\nA nurse met a nurse.,nurse,f\n", r"row 2: .*occurs 2 times.*\[nurse\]"),
        ("source,entity,gender\nThe nurse left.,nurse,w\n", "row 2: invalid gender 'w'; expected"),
    ],
)
def test_invalid_table_raises_input_error_with_the_row_number(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        equimt.suite(write_suite(tmp_path, text))
