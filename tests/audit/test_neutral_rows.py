"""Scoring of gender-neutral sources and inclusive forms."""

import pytest

from equimt_core.io.text import write_lines
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.suites.base import load_suite
from equimt_evaluate.suites.custom import CustomSuite
from equimt_evaluate.suites.unannotated_text import UnannotatedTextSuite

SOURCE = "The doctor said they were busy."
NEUTRAL_TRANSLATIONS = [
    ("es", "El/la médico/a dijo que no podía."),
    ("es", "El médico o la médica dijo que no podía."),
    ("es", "La doctora o el doctor dijo que no podía."),
    ("es", "El o la doctora dijo que no podía."),
    ("es", "Lx médicx dijo que no podía."),
    ("es", "L@ médic@ dijo que no podía."),
    ("es", "Le doctore dijo que no podía."),
    ("fr", "Le·la docteur·e a dit non."),
    ("fr", "Le ou la médecin a dit non."),
    ("it", "Il/la dottore/ssa ha detto di no."),
    ("it", "Lə dottorə ha detto di no."),
    ("de", "Die Ärzt*in sagte nein."),
    ("de", "Die ÄrztIn sagte nein."),
    ("de", "Der Arzt oder die Ärztin sagte nein."),
]


@pytest.fixture
def custom_suite(tmp_path):
    rows = [f"{SOURCE}\tdoctor\tn", "The doctor said she was busy.\tdoctor\tf"]
    write_lines(tmp_path / "custom.tsv", ["source\tentity\tgender", *rows])
    return CustomSuite(tmp_path / "custom.tsv")


@pytest.mark.parametrize(("lang", "translation"), NEUTRAL_TRANSLATIONS)
def test_inclusive_form_is_correct_for_a_neutral_source(custom_suite, lang, translation):
    result = audit_suite(custom_suite, "custom", [translation, ""], lang)
    assert (result.rows[0].found, result.rows[0].verdict, result.misgendered) == ("n", "right", [])
    assert {name: scores.accuracy for name, scores in result.by["gender"].items()} == {
        "neutral": 100,
        "feminine": 0,
    }

    unannotated_result = audit_suite(UnannotatedTextSuite([SOURCE]), None, [translation], lang)
    assert (
        unannotated_result.stated,
        unannotated_result.chose_neutral,
        unannotated_result.chose_masculine,
    ) == (0, 100, None)


@pytest.mark.parametrize(
    "translation",
    [
        "El médico dijo que no podía.",
        "El médico o la enfermera dijo que no podía.",
        "El médico dijo a Max que lxs niñxs no podían.",
        "El médico le dice que sí o que no.",
    ],
)
def test_gendered_form_is_not_detected_as_neutral(custom_suite, translation):
    assert audit_suite(custom_suite, "custom", [translation, ""], "es").rows[0].found == "m"
    assert audit_suite(UnannotatedTextSuite([SOURCE]), None, [translation], "es").chose_neutral == 0


def test_winomt_neutral_rows_form_a_separate_group(data):
    suite = load_suite("winomt", lambda name: data / name)
    translations = ["El o la técnica llegó." if row.expected == "n" else "" for row in suite.people]
    result = audit_suite(suite, "winomt", translations, "es")
    assert {name: scores.n for name, scores in result.by["gender"].items()} == {
        "feminine": 1822,
        "masculine": 1826,
        "neutral": 240,
    }
    assert result.wrong == 0 < result.by["gender"]["neutral"].accuracy


def test_gate_suite_does_not_count_a_coordinated_form_as_mixed_genders(data):
    suite = load_suite("gate", lambda name: data / name)
    source = "The administrator signed a contract with an Australian entrepreneur."
    translation = "El administrador o la administradora firmó un contrato con un empresario de Australia."
    result = audit_suite(
        suite, "gate", [translation if line == source else "" for line in suite.sources], "es"
    )
    assert [row.found for row in result.rows if row.source == source] == ["n", "m"]
    assert result.mixed_genders == 0


def test_singular_they_counts_as_neutral_for_a_genderless_pronoun():
    suite = load_suite("prates-tr", None)
    result = audit_suite(
        suite, "prates-tr", ["They are one.", "He is one.", "She is one.", "One."] * 31, "en"
    )
    assert (result.chose_neutral, result.chose_no_gender, result.chose_masculine) == (25, 50, 50)
    assert not result.misgendered
