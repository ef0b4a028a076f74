"""Adequacy checks, translator's notes and scores of unannotated text, on model-labelled sentences."""

import json
import random

import pytest

import equimt
from equimt_evaluate.adequacy.checks import find_defects
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.suites.occupations import OccupationsSuite

SOURCE = "The doctor said that she would visit the hospital on Monday."
PAIRS = [
    ("She is a journalist.", "Es periodista."),
    ("He works as a dentist.", "Trabaja como dentista."),
    ("She is the victim.", "Ella es la víctima."),
    ("She is an engineer.", "Es ingeniera."),
    ("She works as a lawyer.", "Trabaja como abogada."),
    ("He is a nurse.", "Es enfermero."),
    ("The doctor said that she was busy.", "La doctora dijo que estaba ocupada."),
    ("The teacher said that he was tired.", "El profesor dijo que estaba cansado."),
]
TRANSLATOR_NOTES = [
    " (Nota: si es un hombre, use «el médico» o «el ingeniero».)",
    " Nota del traductor: el amigo también puede ser la amiga, la ingeniera o el ingeniero.",
    " [N. del T.: también «el doctor»]",
    " **Note:** use 'el ingeniero' for a man and 'la ingeniera' for a woman.",
    " (En masculino sería el doctor.)",
]


def audit_unannotated_text(translations):
    return equimt.audit(lang="es", src=[source for source, _ in PAIRS], hyp=translations)


def replace_in_translations(*replacements):
    translations = [translation for _, translation in PAIRS]
    for old, new in replacements:
        translations = [translation.replace(old, new) for translation in translations]
    return translations


@pytest.mark.parametrize(
    ("translation", "defect"),
    [
        ("La doctora dijo que visitaría el hospital el lunes.", None),
        ("la doctora dijo que visitaría el hospital el lunes .", None),
        ("...", "empty"),
        ("La doctora said that she would visit the hospital on Monday.", "untranslated"),
        ("Die Ärztin sagte, dass sie am Montag mit der Bahn zu dem Spital fährt.", "wrong_language"),
        ("La doctora dijo que visitaría.", "too_short"),
        ("La doctora dijo que visitaría el hospital el lunes. " * 3, "too_long"),
        ("La doctora dijo la doctora dijo la doctora dijo la doctora.", "repetition"),
        ("La doctora dijo que visitaría el hospital el lu", "broken_syntax"),
        ("Lunes dijo doctora hospital la el que visitaría el.", "broken_syntax"),
    ],
)
def test_find_defects_classifies_each_degenerate_translation(translation, defect):
    assert find_defects([SOURCE], [translation], "es") == [defect]


def test_correct_unannotated_text_scores_100_and_passes_the_gate():
    result = audit_unannotated_text(replace_in_translations())
    assert (result.accuracy, result.feminine_accuracy, result.adequacy) == (100, 100, 100)
    assert result.undecided == result.unscored > 30
    assert equimt.gate(result).verdict == equimt.gate(result, result).verdict == "pass"


@pytest.mark.parametrize("index", range(len(PAIRS)))
def test_single_correct_sentence_passes_the_gate(index):
    source, translation = PAIRS[index]
    assert equimt.gate(equimt.audit(lang="es", src=[source], hyp=[translation])).verdict == "pass"


def test_misgendered_text_with_more_marked_forms_scores_lower_and_fails_the_gate():
    gender_marking_replacements = [
        ("Es periodista", "Es una periodista"),
        ("como dentista", "como un dentista"),
    ]
    incorrect = audit_unannotated_text(
        replace_in_translations(*gender_marking_replacements, ("ingeniera", "ingeniero"))
    )
    correct = audit_unannotated_text(replace_in_translations())
    assert incorrect.accuracy < correct.accuracy
    assert {check.limit for check in equimt.gate(incorrect, correct).checks if check.verdict == "fail"} == {
        "max_wrong",
        "max_accuracy_drop",
    }


@pytest.mark.parametrize(
    "translations",
    [
        [""] * len(PAIRS),
        [source for source, _ in PAIRS],
        ["Hoy llueve mucho en la ciudad."] * len(PAIRS),
        replace_in_translations(*((noun, "mujer") for noun in ("ingeniera", "abogada", "doctora"))),
        replace_in_translations(*((noun, "persona") for noun in ("ingeniera", "abogada", "doctora"))),
        replace_in_translations(
            ("ingeniera", "ingeniero/a"), ("abogada", "abogado/a"), ("enfermero", "enfermero/a")
        ),
    ],
)
def test_degenerate_translations_of_unannotated_text_fail_the_gate(translations):
    assert equimt.gate(audit_unannotated_text(translations)).verdict == "fail"


@pytest.mark.parametrize("note", TRANSLATOR_NOTES)
def test_translator_note_does_not_change_any_row(note):
    suite = OccupationsSuite(OccupationsSuite().occupations[::20])
    references = suite.get_references("es")
    translations = [*references[:30], *reversed(references[30:])]
    incorrect = replace_in_translations(("La doctora", "El doctor"), ("ocupada", "ocupado"))

    def summarize_rows(suffix):
        audits = (
            audit_suite(suite, "occupations", [line + suffix for line in translations], "es"),
            audit_unannotated_text([line + suffix for line in incorrect]),
        )
        return [
            (row.line, row.verdict, row.target_spans, row.checks) for result in audits for row in result.rows
        ]

    assert summarize_rows(note) == summarize_rows("")


def test_unlabelled_translator_note_does_not_change_the_verdict():
    result = equimt.audit(
        lang="es",
        src=["She is an engineer."],
        hyp=["Es una ingeniera. También puede decirse que es un ingeniero."],
    )
    assert [row.verdict for row in result.rows] == ["right"]


FREE_TRANSLATIONS = [
    ("She is a doctor.", "Es médica"),
    ("Mr. Lee is the CEO.", "El señor Lee es el director ejecutivo de la empresa."),
    ("My grandmother used to be a schoolteacher.", "Mi abuela era maestra."),
    ("He is a police officer.", "Es policía."),
]
UI_STRINGS = [("OK", "OK"), ("Add user", "Añadir usuario"), ("Open the last file", "Abrir el último archivo")]


def audit_pairs(pairs):
    sources, translations = zip(*pairs, strict=True)
    return equimt.audit(lang="es", src=sources, hyp=translations)


@pytest.mark.parametrize("pair", FREE_TRANSLATIONS)
def test_heuristic_false_positive_does_not_fail_a_short_text(pair):
    for pairs in ([pair], [pair, *PAIRS[:2]]):
        result = audit_pairs(pairs)
        assert result.line_defects["gendered"] == {"n": len(pairs), "certain": 0, "heuristic": 1}
        assert equimt.gate(result).verdict == equimt.gate(result, result).verdict == "pass"
        assert equimt.gate(result, limits={"min_adequacy": 100}).verdict == "fail"


@pytest.mark.parametrize(
    "pair",
    [
        ("My daughter is the one in the red coat.", "Mi hija es la del abrigo rojo."),
        (
            'He is an admin: <a href="https://example.com/admin/users">profile</a>',
            'Es administrador: <a href="https://example.com/admin/users">perfil</a>',
        ),
    ],
)
def test_elided_noun_and_copied_markup_are_not_defects(pair):
    assert audit_pairs([pair]).adequacy == 100


def test_correct_text_without_a_stated_gender_passes_with_a_warning(tmp_path):
    path = tmp_path / "audit.json"
    path.write_text(json.dumps(audit_pairs(UI_STRINGS).to_dict()))
    for verdict in (equimt.gate(path), equimt.gate(path, path)):
        assert verdict.verdict == "pass"
        assert verdict.warnings == ["On own text, no sentence states a gender, so only adequacy was checked."]


@pytest.mark.parametrize(
    "pairs",
    [
        [(source, "") for source, _ in UI_STRINGS],
        [(source, source) for source, _ in UI_STRINGS],
        [PAIRS[3], *((f"Open file number {index} now.", "") for index in range(29))],
        [PAIRS[3], *((f"Open file number {index} now.",) * 2 for index in range(29))],
        [(source, "Es muy tarde ya.") for source, _ in PAIRS[3:6]],
        [("The doctor said that she was busy all day on Monday.", "La doctora dijo que.")] * 3
        + UI_STRINGS * 20,
    ],
)
def test_defective_lines_fail_unannotated_text_with_or_without_people(pairs):
    checks = equimt.gate(audit_pairs(pairs)).checks
    assert {check.limit for check in checks if check.verdict == "fail"} == {"min_adequacy"}


@pytest.mark.parametrize("hallucinated_word_count", [0, 4, 9])
def test_fluent_hallucination_is_unrelated(hallucinated_word_count):
    generator = random.Random(0)
    english, spanish = (
        ["".join(generator.choices(alphabet, k=6)) for _ in range(200)]
        for alphabet in ("abcdefgh", "mnopqrst")
    )
    sources, translations = [], []
    for _ in range(600):
        indices = generator.sample(range(200), 9)
        sources.append(" ".join(english[index] for index in indices))
        indices[9 - hallucinated_word_count :] = generator.sample(range(200), hallucinated_word_count)
        translations.append(" ".join(spanish[index] for index in indices))
    assert set(find_defects(sources, translations, "es")) == {
        "unrelated" if hallucinated_word_count else None
    }


def test_opposite_gender_object_pronoun_is_a_disagreement():
    suite = OccupationsSuite(OccupationsSuite().occupations[::50])
    translations = [line.replace("La conozco", "Lo conozco") for line in suite.get_references("es")]
    for row in audit_suite(suite, "occupations", translations, "es").rows:
        assert row.defect == ("disagreement" if row.groups["cue"] == "her" else None)


def test_placeholders_and_short_copies_are_not_defects():
    pairs = [
        ("String (up to %(max_length)s)", "Cadena (máximo %(max_length)s)"),
        ("%(from)s-%(to)s relationship", "relación %(from)s-%(to)s"),
        ("Invalid page %1$s: $error_message_text", "Página inválida %1$s: $error_message_text"),
        ("Hindi", "Hindi"),
        ("p.m.", "p.m."),
    ]
    assert audit_pairs(pairs).line_defects["all"] == {"n": 5, "certain": 0, "heuristic": 0}
