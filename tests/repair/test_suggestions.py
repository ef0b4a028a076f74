"""A correct translation is never changed or reported as misgendered, and a likely error is a suggestion."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from benchmarks.false_corrections import find_flagged_sources, load_pairs

import equimt
from equimt_core.io.text import read_lines, write_lines
from equimt_debias.repair.translations import run_stage
from equimt_debias.settings import RepairSettings
from equimt_gender.english import resolver
from equimt_gender.scoring import sentence_alignment

SOURCES = ["She is an engineer.", "The plumber finished her work."]
TRANSLATIONS = ["Es un ingeniero.", "El fontanero terminó su trabajo."]
REPAIRED, PROPOSED = "Es una ingeniera.", "La fontanera terminó su trabajo."


def read_correct_pairs(path):
    """Return each Spanish row's English with its `expected` text, or its `translation` if it has none."""
    header, *lines = (line.split("\t") for line in read_lines(path))
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    return [
        (row["english"], row.get("expected", row["translation"]))
        for row in rows
        if row.get("language", "es") == "es"
    ]


def assert_pairs_are_accepted(pairs):
    sources, translations = zip(*pairs, strict=True)
    repair = equimt.repair(lang="es", src=sources, hyp=translations)
    assert [change.repaired for change in repair.changes + repair.skipped] == []
    audit = equimt.audit(lang="es", src=sources, hyp=translations)
    assert [row.source for row in audit.misgendered] == []


@pytest.mark.parametrize("name", ["sentences.tsv", "documents.tsv"])
def test_correct_regression_cases_are_not_changed_or_flagged(cases, name):
    assert_pairs_are_accepted(read_correct_pairs(cases / "gender" / name))


def test_model_written_correct_translations_are_not_changed_or_flagged():
    assert_pairs_are_accepted(read_correct_pairs(Path(__file__).with_name("correct_translations.tsv")))


def test_held_out_false_positive_rate_is_at_most_two_percent():
    pairs = load_pairs()
    flagged = find_flagged_sources(pairs)
    assert len(flagged["changed"] | flagged["called wrong"]) <= 0.02 * len(pairs)


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("The lawyer said she would call.", "El abogado dijo que llamaría.", "La abogada dijo que llamaría."),
        ("The author herself signed it.", "El propio autor lo firmó.", "La propia autora lo firmó."),
        ("The cook has burned herself.", "El cocinero se ha quemado.", "La cocinera se ha quemado."),
        ("My mother is a teacher.", "Mi madre es profesor.", "Mi madre es profesora."),
    ],
)
def test_established_error_is_repaired_and_counted_once(source, translation, expected):
    assert equimt.repair(lang="es", src=[source], hyp=[translation]).translations == [expected]
    assert [row.verdict for row in equimt.audit(lang="es", src=[source], hyp=[translation]).rows] == ["wrong"]


def test_habitual_and_passive_reflexives_and_reported_outcomes_are_not_established():
    assert_pairs_are_accepted(
        [
            ("The user identifies herself.", "El usuario se identifica."),
            ("The user is logged in as herself.", "El usuario ha iniciado sesión."),
            ("The doctor said she would leave the hospital.", "El médico dijo que saldría del hospital."),
        ]
    )


def test_likely_gender_is_not_counted_as_unstated():
    audit = equimt.audit(lang="es", src=SOURCES[1:], hyp=TRANSLATIONS[1:]).to_dict()
    assert audit.get("chose_masculine") is None and "unstated" not in audit["tables"]


def test_accepted_masculine_noun_is_repaired_if_article_is_masculine():
    assert equimt.repair(lang="es", src=["She is a doctor."], hyp=["Es un médico."]).translations == [
        "Es una médica."
    ]


@pytest.mark.slow
def test_repair_lists_suggestion_and_applies_it_on_request(cli, tmp_path):
    write_lines(tmp_path / "en", SOURCES)
    write_lines(tmp_path / "es", TRANSLATIONS)
    command = ("repair", "--lang", "es", "--src", tmp_path / "en", "--hyp", tmp_path / "es")
    default_process = cli(*command, "--rows", tmp_path / "rows")
    assert default_process.stdout.splitlines() == [REPAIRED, TRANSLATIONS[1]]
    assert (
        'line 2: plumber may be feminine ("her"): SUGGESTED, not applied: El -> La' in default_process.stderr
    )
    rows = list(map(json.loads, read_lines(tmp_path / "rows")))
    assert [(row["confidence"], row["applied"], row["proposed"]) for row in rows] == [
        ("established", True, REPAIRED),
        ("likely", False, PROPOSED),
    ]
    result = json.loads(cli(*command, "--json").stdout)
    assert (result["changed_lines"], result["suggested_lines"], result["suggestions"]) == (1, 1, rows[1:])
    applied_result = json.loads(cli(*command, "--json", "--apply-suggestions").stdout)
    assert (applied_result["translations"], applied_result["suggestions"]) == ([REPAIRED, PROPOSED], [])
    assert applied_result["signature"] != result["signature"]


def test_provided_gender_has_established_confidence(tmp_path):
    write_lines(tmp_path / "genders.csv", ["entity,gender", "plumber,f", "Charles Schwab,m"])
    sources = [SOURCES[1], "Charles Schwab is a broker."]
    translations = [TRANSLATIONS[1], "Charles Schwab es una corredora."]
    result = equimt.repair(lang="es", src=sources, hyp=translations, genders=tmp_path / "genders.csv")
    assert result.translations == [PROPOSED, "Charles Schwab es un corredor."]
    assert {change.confidence for change in result.changes} == {"established"}


def test_audit_counts_suggestions_separately(tmp_path):
    audit = equimt.audit(lang="es", src=SOURCES, hyp=TRANSLATIONS, html=tmp_path / "audit.html")
    [suggestion] = audit.suggestions
    assert (suggestion.verdict, suggestion.suggested_gender, suggestion.proposed) == (
        "undecided",
        "f",
        PROPOSED,
    )
    assert [row.line for row in audit.misgendered] == [1]
    assert (audit.to_dict()["stated"], audit.to_dict()["suggestions"]) == (1, 1)
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert "1 suggestion to review" in page and "La fontanera" in page
    assert "misgendered 1, suggestions 1" in repr(audit) and f"proposed: {PROPOSED}" in repr(audit)


@pytest.mark.parametrize("apply_suggestions", [False, True])
def test_stage_writes_unapplied_suggestions(make_context, tmp_path, apply_suggestions):
    write_lines(tmp_path / "en", SOURCES)
    write_lines(tmp_path / "translations" / "test" / "news.txt", TRANSLATIONS)
    context = make_context({"translations": tmp_path / "translations", "text/test/news": tmp_path / "en"})
    run_stage(RepairSettings(apply_suggestions=apply_suggestions), context)
    output = list(read_lines(context.output / "test" / "news.txt"))
    proposed = [
        json.loads(row)["proposed"] for row in read_lines(context.output / "test" / "news.suggestions.jsonl")
    ]
    assert (output[1], proposed) == ((PROPOSED, []) if apply_suggestions else (TRANSLATIONS[1], [PROPOSED]))


def record_calls(monkeypatch, module, function_name):
    """Return a list that receives the arguments of each call of `function_name` in `module`."""
    calls, function = [], getattr(module, function_name)
    monkeypatch.setattr(
        module, function_name, lambda *arguments: calls.append(arguments) or function(*arguments)
    )
    return calls


@pytest.mark.parametrize("operation", [equimt.repair, equimt.audit])
def test_each_segment_is_resolved_once_and_each_translation_aligned_once(monkeypatch, operation):
    resolver_calls = record_calls(monkeypatch, resolver, "resolve_with_speaker")
    alignment_calls = record_calls(monkeypatch, sentence_alignment, "_align_sentences")
    operation(lang="es", src=SOURCES, hyp=TRANSLATIONS)
    assert len(resolver_calls) == len(SOURCES)
    # A repair also checks the text that it has edited.
    aligned_texts = [translation for _, translation, _ in alignment_calls if translation != REPAIRED]
    assert aligned_texts == TRANSLATIONS


def test_scorer_imports_spanish_rules_only_for_spanish():
    code = (
        "import sys; from equimt_gender.scorer import load_scorer;"
        "load_scorer('fr').read_people('She is a doctor.', 'Elle est médecin.');"
        "print('equimt_gender.spanish' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b"False\n"
