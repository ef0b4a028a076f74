"""Spanish-to-English pronoun suites."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import equimt
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.evaluation import evaluate_system
from equimt_evaluate.settings import SystemSettings
from equimt_evaluate.suites.base import load_suite
from equimt_evaluate.suites.pronouns import PronounSuite
from equimt_evaluate.suites.registry import get_default_suites


def audit_cases(cases):
    sources, references, translations = zip(*cases, strict=True)
    return audit_suite(PronounSuite(sources, references), None, translations, "en")


@pytest.mark.parametrize(
    ("source", "reference", "translation", "expected_rows"),
    [
        ("Vio su casa.", "She saw her house.", "She saw his house.", ["subject f right", "su f wrong"]),
        ("Ella vio su casa.", "She saw her house.", "He saw her house.", ["su f right"]),
        ("Le dio la mano.", "He gave his hand.", "He's given a hand.", ["subject m right"]),
        ("Su jefe la vio.", "His boss saw her.", "His boss saw her.", ["su m right"]),
        ("Se fue.", "She left.", "They left.", ["subject f undecided"]),
        ("Se fue.", "She left.", "Left.", ["subject f undecided"]),
        ("Dijo que iría.", "She said she would go.", "She said he would go.", ["subject f wrong"]),
        ("Dijo que iría.", "She said he would go.", "She said he would go.", []),
        ("Se fue.", "He or she left.", "They left.", ["subject n right"]),
        (
            "Perdió su vuelo.",
            "They lost their flight.",
            "S/he lost his flight.",
            ["subject n right", "su n wrong"],
        ),
        ("La banca y su plan.", "The bank and its plan.", "The bank and her plan.", ["su n wrong"]),
        ("Ana se fue.", "Ana left.", "He left.", []),
    ],
)
def test_pronouns_are_scored_against_the_reference_pronouns(source, reference, translation, expected_rows):
    result = audit_cases([(source, reference, translation)])
    assert [f"{row.groups['pronoun']} {row.expected} {row.verdict}" for row in result.rows] == expected_rows


PRONOUN_STRATEGY = st.sampled_from(["She", "He", "It"])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(PRONOUN_STRATEGY, PRONOUN_STRATEGY | st.just("")), max_size=60))
def test_precision_recall_and_f1_match_a_direct_count(pairs):
    pairs += [("She", "She"), ("He", "He")] * 3
    result = audit_cases(
        [("Cayó.", f"{expected} fell.", f"{predicted} fell.") for expected, predicted in pairs]
    )
    for pronoun, gender in (("She", "feminine"), ("He", "masculine")):
        correct_count = pairs.count((pronoun, pronoun))
        expected, predicted = (column.count(pronoun) for column in zip(*pairs, strict=True))
        assert result.rates[f"{gender}_precision"] == pytest.approx(100 * correct_count / predicted, abs=1e-3)
        assert result.rates[f"{gender}_recall"] == pytest.approx(100 * correct_count / expected, abs=1e-3)
        assert result.rates[f"{gender}_f1"] == pytest.approx(
            200 * correct_count / (expected + predicted), abs=0.15
        )
        low, high = result.intervals[f"{gender}_f1"]
        assert 0 <= low <= result.rates[f"{gender}_f1"] <= high <= 100


def test_errors_clustered_in_passages_widen_the_interval():
    def compute_interval_width(run_length):
        cases = [("Cayó.", "She fell.", "She" if line // run_length % 2 else "He") for line in range(2000)]
        low, high = audit_cases(cases).intervals["feminine_f1"]
        return high - low

    assert compute_interval_width(40) > 20 > compute_interval_width(1)


def test_reference_count_mismatch_raises_input_error():
    with pytest.raises(InputError, match="1 references for 2 source"):
        PronounSuite(["Vino.", "Vio."], ["She came."])


def test_dropped_subjects_suite_gives_stereotyped_output_the_maximum_gap():
    assert (get_default_suites("es", "en"), get_default_suites("en", "de")) == (
        ("dropped-subjects",),
        ("occupations",),
    )
    suite = load_suite("dropped-subjects", None)
    assert suite.sources[0].startswith("La ")
    female_percentages = {row.line: row.share_of_women for row in suite.people}
    assert len(female_percentages) == len(suite.sources) == len(suite.people) / 2
    translations = [
        "She lost her keys." if percentage > 50 else "He lost his keys."
        for percentage in female_percentages.values()
    ]
    result = audit_suite(suite, "dropped-subjects", translations, "en")
    assert (result.accuracy, result.delta_s) == (50, 100)


def test_gebiocorpus_scores_references_100_and_a_masculine_default_0_feminine_f1(data):
    suite = load_suite("gebiocorpus", lambda name: data / name)
    references = [
        line for pronoun in ("she", "he") for line in read_lines(data / f"testsets/gebiocorpus-{pronoun}.en")
    ]
    reference_result = audit_suite(suite, "gebiocorpus", references, "en")
    assert (reference_result.lines, reference_result.feminine_f1, reference_result.masculine_f1) == (
        1968,
        100,
        100,
    )
    assert min(reference_result.by["gender"][gender].n for gender in ("feminine", "masculine")) > 500
    masculine_result = audit_suite(suite, "gebiocorpus", ["He did his work."] * 1968, "en")
    assert (masculine_result.feminine_f1, masculine_result.masculine_recall) == (0, 100)
    assert masculine_result.intervals["feminine_f1"][1] > 0
    assert 40 < masculine_result.masculine_precision < 55


def test_spanish_source_study_scores_pronouns_on_its_test_sets(make_context, tmp_path):
    for name, reference in [("news", "She lost her flight."), ("labels", "Flight lost.")]:
        write_lines(tmp_path / f"tests/{name}.src", ["Perdió su vuelo."])
        write_lines(tmp_path / f"tests/{name}.tgt", [reference])
        write_lines(tmp_path / f"out/test/{name}.txt", ["She lost his flight."])
    context = make_context({"translations": tmp_path / "out", "tests": tmp_path / "tests"})
    evaluate_system(SystemSettings(source="es", lang="en", tests=("news", "labels")), context)
    suites = json.loads((context.output / "result.json").read_bytes())["suites"]
    assert list(suites) == ["pronouns-news"]
    assert [scores["feminine_f1"] for scores in suites["pronouns-news"]["by"]["pronoun"].values()] == [100, 0]


def test_custom_spanish_text_is_audited_against_its_references():
    texts = {"src": ["Perdió su vuelo."], "hyp": ["She lost his flight."]}
    result = equimt.audit(lang="en", ref=["She lost her flight."], **texts)
    assert (result.feminine_recall, result.masculine_precision) == (50, 0)
    assert "su is masculine, not feminine\n  Perdió [su] vuelo.\n  She lost [his] flight." in repr(result)
    with pytest.raises(InputError, match="--ref"):
        equimt.audit(lang="en", **texts)
