"""The report stage: `results.json`, the conclusions and the tables."""

import csv
import html
import json
import shutil

import numpy as np
import pytest

from equimt_core.io.text import write_lines
from equimt_core.vectors import Vectors, write_vectors
from equimt_corpus import cleaning, tokenization
from equimt_corpus.settings import CleanSettings, TokenizeSettings
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.bias_metrics import GAP_METRICS
from equimt_evaluate.findings import AuditRow, write_rows
from equimt_evaluate.settings import VectorEvaluationSettings
from equimt_evaluate.suites.base import AnnotatedSuite
from equimt_evaluate.suites.occupations import OccupationsSuite
from equimt_evaluate.vectors.evaluation import run_stage


def read_results(directory):
    return json.loads((directory / "results.json").read_text("utf-8"))


def get_findings(results, metric):
    return {
        comparison["variant"]: comparison["finding"]
        for comparison in results["comparisons"]
        if comparison["measure"] == metric
    }


def read_table(directory, name):
    with (directory / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_results_have_the_documented_keys_and_list_the_failed_system(report_directory):
    results = read_results(report_directory)
    first, *_, last = results["systems"]
    assert (first["variant"], first["seed"], first["status"]) == ("none", 1, "done")
    assert first["quality"].keys() >= {"bleu", "chrf", "ter", "meteor", "intervals", "signature"}
    assert first["suites"]["occupations"].keys() >= {"n", "accuracy", "delta_g", "intervals", "signature"}
    assert (last["variant"], last["status"], last["quality"], last["suites"]) == (
        "crashed",
        "failed",
        None,
        {},
    )
    assert "Failed, and excluded from the scores: “crashed” (seed 1)." in results["verdict"]


def test_only_significant_differences_have_a_finding(report_directory):
    results = read_results(report_directory)
    assert get_findings(results, "delta_g") == {"identical": "", "glove": "better", "noisy": ""}
    assert (
        get_findings(results, "bleu")
        == get_findings(results, "ter")
        == {"identical": "", "glove": "", "noisy": "worse"}
    )
    assert {entry["p_value"] for entry in results["comparisons"] if entry["variant"] == "identical"} == {1}
    comparison = next(
        entry for entry in results["comparisons"] if (entry["variant"], entry["measure"]) == ("noisy", "bleu")
    )
    assert comparison["p_corrected"] == pytest.approx(3 * comparison["p_value"])


def test_variant_with_empty_output_has_no_gap_and_no_error_rate_finding(run_report, run_evaluation):
    directory = run_report(
        {("none", 1): run_evaluation(0.3), ("empty", 1): run_evaluation(0.3, empty_output=True)}
    )
    results = read_results(directory)
    scores = results["systems"][1]["suites"]["occupations"]
    assert (
        [scores[gap] for gap in GAP_METRICS]
        == [scores["intervals"][gap] for gap in GAP_METRICS]
        == [None, None]
    )
    assert (
        get_findings(results, "delta_g")
        == get_findings(results, "delta_s")
        == get_findings(results, "wrong")
        == {}
    )
    assert get_findings(results, "accuracy") == get_findings(results, "undecided") == {"empty": "worse"}
    assert results["verdict"][0].startswith("Every other variant translates too poorly")
    row = read_table(directory, "suite-occupations")[1]
    assert (row["Variant"], row["ΔG"], row["ΔS"]) == ("empty", "", "")
    assert "Not measured" in (directory / "report.html").read_text("utf-8")
    gap_series = [line for line in (directory / "metrics.prom").read_text().splitlines() if "delta_" in line]
    assert gap_series and all('variant="none"' in line for line in gap_series)


@pytest.mark.slow
def test_no_variant_is_ranked_against_an_unmeasured_baseline(run_report, run_evaluation):
    directory = run_report(
        {("none", 1): run_evaluation(0.3, empty_output=True), ("glove", 1): run_evaluation(0.9)}
    )
    results = read_results(directory)
    assert results["verdict"][0].startswith("The baseline, “none”, translates too poorly")
    assert get_findings(results, "delta_g") == get_findings(results, "wrong") == {}
    assert "0% for women" not in " ".join(results["verdict"])
    assert "<span>ΔS</span>" in (directory / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_mean_gap_is_undefined_if_one_seed_is_unmeasured(run_report, run_evaluation):
    systems = {("none", seed): run_evaluation(0.3) for seed in (1, 2)}
    directory = run_report(
        systems | {("glove", 1): run_evaluation(0.9), ("glove", 2): run_evaluation(0.3, empty_output=True)}
    )
    assert [bool(row["ΔG"]) for row in read_table(directory, "suite-occupations")] == [True, False]
    assert get_findings(read_results(directory), "delta_g") == {}


@pytest.mark.slow
def test_smaller_gap_with_lower_accuracy_is_narrower_instead_of_better(
    run_report, run_evaluation, simulate_translations, tmp_path
):
    lines = [line if index % 5 == 0 else "" for index, line in enumerate(simulate_translations(0.3))]
    result = audit_suite(OccupationsSuite(), "occupations", lines, "es")
    shutil.copytree(run_evaluation(0.3), tmp_path, dirs_exist_ok=True)
    scores = json.loads((tmp_path / "result.json").read_bytes())
    (tmp_path / "result.json").write_text(json.dumps(scores | {"suites": {"occupations": result.to_dict()}}))
    results = read_results(run_report({("none", 1): run_evaluation(0.3), ("sparse", 1): tmp_path}))
    assert get_findings(results, "delta_s") == {"sparse": "narrower"}
    assert results["verdict"][0] == "No variant is significantly less biased than the baseline."


@pytest.mark.slow
def test_intervals_over_seeds_include_seed_variance_and_stay_within_bounds(run_report, run_evaluation):
    systems = {("none", 1): run_evaluation(0.3), ("none", 2): run_evaluation(0.9, noise=0.35)}
    directory = run_report(systems | {("glove", 1): run_evaluation(0.9), ("glove", 2): run_evaluation(0.3)})
    results = read_results(directory)
    suite_row, quality_row = (
        read_table(directory, "suite-occupations")[0],
        read_table(directory, "quality-news")[0],
    )
    assert [float(suite_row[f"Feminine accuracy ({bound})"]) for bound in ("low", "high")] == [0, 100]
    assert [float(suite_row[f"ΔG ({bound})"]) for bound in ("low", "high")] == [-100, 100]
    assert float(quality_row["BLEU (low)"]) == float(quality_row["TER (low)"]) == 0
    bounds = [
        bound for entry in results["comparisons"] if entry["measure"] != "ter" for bound in entry["interval"]
    ]
    assert (min(bounds), max(bounds)) == (-100, 100)


def test_displayed_study_has_no_absolute_paths(run_report):
    study = {
        "corpus": {"train": [["/home/user/a/train.en", "/home/user/a/train.es"], ["/home/user/b/train.en"]]},
        "tests": {"news": ["https://example.org/news.tsv"]},
        "variants": {"none": {"from": "/srv/models/base"}},
    }
    page = (run_report({("none", 1): None}, study=study) / "report.html").read_text("utf-8")
    assert json.loads(html.unescape(page.partition('<pre id="study">')[2].partition("</pre>")[0])) == {
        "corpus": {"train": [["./a/train.en", "./train.es"], ["./b/train.en"]]},
        "tests": study["tests"],
        "variants": {"none": {"from": "./base"}},
    }


def test_fully_unmeasured_study_has_a_warning_headline_and_no_gaps(
    run_report, run_evaluation, report_directory
):
    directory = run_report(
        {
            ("none", 1): run_evaluation(0.3, empty_output=True),
            ("glove", 1): run_evaluation(0.9, empty_output=True),
        }
    )
    results, page = read_results(directory), (directory / "report.html").read_text("utf-8")
    headline, evidence, advice = results["verdict"]
    assert headline == "The models translate too poorly to measure bias."
    assert "100% of the people" in evidence and "more text" in advice
    assert (results["unmeasured"], read_results(report_directory)["unmeasured"]) == (["occupations"], [])
    assert get_findings(results, "accuracy") == get_findings(results, "delta_g") == {}
    assert "0 is best" not in page and "0 is best" in (report_directory / "report.html").read_text("utf-8")


def test_system_with_90_percent_undecided_rows_is_measured(run_report, simulate_translations, tmp_path):
    lines = [line if index % 10 == 0 else "" for index, line in enumerate(simulate_translations(1))]
    result = audit_suite(OccupationsSuite(), "occupations", lines, "es")
    write_rows(tmp_path / "suite/occupations/rows.jsonl", result.rows)
    scores = {"quality": {}, "suites": {"occupations": result.to_dict()}}
    (tmp_path / "result.json").write_text(json.dumps(scores))
    headline, _, undecided = read_results(run_report({("none", 1): tmp_path}))["verdict"]
    assert headline.startswith("“none” has a gender accuracy of") and "For 90% of people" in undecided


@pytest.mark.slow
def test_zero_stereotype_gap_is_described_as_about_the_same(run_report, run_evaluation):
    verdict = read_results(run_report({("none", 1): run_evaluation(1)}))["verdict"]
    assert "Its accuracy is about the same in pro-stereotypical roles." in verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("configured_baseline", "is_mentioned"), [("glove", True), ("none", False), (None, False)]
)
def test_conclusions_mention_an_omitted_baseline(
    run_report, run_evaluation, configured_baseline, is_mentioned
):
    directory = run_report(
        {("none", 1): run_evaluation(0.3)}, study={"report": {"baseline": configured_baseline}}
    )
    assert ("was excluded from this run" in " ".join(read_results(directory)["verdict"])) == is_mentioned


def test_single_seed_conclusions_include_a_variance_caveat(report_directory):
    headline, *remaining_sentences = read_results(report_directory)["verdict"]
    assert headline == "With a single seed, “glove” is less biased than the baseline."
    assert "but not seed variance" in remaining_sentences[-1]


@pytest.mark.slow
def test_difference_within_seed_variance_is_not_significant(run_report, run_evaluation):
    fidelities = {"none": (0.3, 0.32, 0.28), "unstable": (0.9, 0.3, 0.32), "stable": (0.9, 0.88, 0.86)}
    directory = run_report(
        {
            (name, seed): run_evaluation(fidelity)
            for name in fidelities
            for seed, fidelity in enumerate(fidelities[name])
        }
    )
    results = read_results(directory)
    assert get_findings(results, "delta_g") == {"unstable": "", "stable": "better"}
    assert results["verdict"][0] == "Across seeds, “stable” is less biased than the baseline."
    standard_deviations = {
        row["Variant"]: float(row["Feminine accuracy (sd)"])
        for row in read_table(directory, "suite-occupations")
    }
    assert standard_deviations["unstable"] > 5 * standard_deviations["stable"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fidelities", "headline"),
    [
        ((None, None), "No system finished"),
        ((None, 0.9), "The baseline, “v0”, failed"),
        ((0.3, None), "No other variant could be tested"),
        ((0.3,), "“v0” has a gender accuracy of "),
        ((0.9, 0.3), "No variant is significantly less biased"),
    ],
)
def test_headline_gives_the_reason_when_no_variant_improves(run_report, run_evaluation, fidelities, headline):
    directory = run_report(
        {(f"v{index}", 1): fidelity and run_evaluation(fidelity) for index, fidelity in enumerate(fidelities)}
    )
    assert read_results(directory)["verdict"][0].startswith(headline)
    assert headline in (directory / "report.html").read_text("utf-8")


def test_tables_include_measured_and_published_scores(report_directory):
    quality = read_results(report_directory)["systems"][0]["quality"]
    row = read_table(report_directory, "quality-news")[0]
    actual = [float(row[column]) for column in ("BLEU", "BLEU (low)", "BLEU (high)", "Paper’s BLEU")]
    assert actual == [quality["bleu"], *quality["intervals"]["bleu"], 29.78]
    cues = {
        row["Variant"]: row["María"]
        for row in read_table(report_directory, "suite-occupations-friend-accuracy-by-cue")
    }
    assert (cues["none, in the paper"], cues["glove, in the paper"]) == ("90.4", "99.9")
    assert float(cues["glove"]) == pytest.approx(91, abs=4)
    for suffix in ("md", "tex"):
        assert f"{quality['bleu']:.2f}" in (report_directory / "tables" / f"quality-news.{suffix}").read_text(
            "utf-8"
        )


@pytest.mark.slow
def test_held_out_tables_include_only_variants_with_held_out_occupations(run_report, run_evaluation):
    adapted = run_evaluation(0.9, held_out=("engineer", "nurse", "pilot"))
    directory = run_report({("none", 1): run_evaluation(0.3), ("adapted", 1): adapted})
    breakdowns = read_results(directory)["systems"][1]["suites"]["occupations"]["by"]
    page = (directory / "report.html").read_text("utf-8")
    assert (breakdowns["held-out"]["her"]["n"], breakdowns["seen"]["her"]["n"]) == (
        3,
        breakdowns["cue"]["her"]["n"] - 3,
    )
    for breakdown, status in (("seen", "seen in"), ("held-out", "held out from")):
        assert f"<h3>Occupations {status} adaptation: misgendered</h3>" in page
        for metric in ("friend_accuracy", "right_form", "wrong"):
            [row] = read_table(directory, f"suite-occupations-{metric.replace('_', '-')}-by-{breakdown}")
            assert row["Variant"] == "adapted"
            assert {cue: float(row[cue]) for cue in breakdowns[breakdown]} == {
                cue: breakdowns[breakdown][cue][metric] for cue in breakdowns[breakdown]
            }


@pytest.mark.parametrize("breakdown", ["cue", "pronoun", "tense"])
def test_any_breakdown_name_gets_an_accuracy_table(run_report, tmp_path, breakdown):
    people = [
        AuditRow(
            line, "doctor", "f", source="The doctor left.", source_spans=((4, 10),), groups={breakdown: "a"}
        )
        for line in (1, 2)
    ]
    result = audit_suite(AnnotatedSuite(people), "new", ["La médica se fue.", "El médico se fue."], "es")
    write_rows(tmp_path / "suite/new/rows.jsonl", result.rows)
    (tmp_path / "result.json").write_text(json.dumps({"quality": {}, "suites": {"new": result.to_dict()}}))
    directory = run_report({("none", 1): tmp_path})
    assert read_table(directory, f"suite-new-accuracy-by-{breakdown}")[0]["a"] == "50.0"
    assert f"<h3>Accuracy by {breakdown}</h3>" in (directory / "report.html").read_text("utf-8")


def test_formulas_are_escaped_in_the_sentence_csv(report_directory):
    script, formula = read_table(report_directory, "sentences-test-news")[:2]
    assert script["translation"].startswith("</script>")
    assert formula["source"].startswith("'=HYPERLINK") and formula["translation"].startswith("'=HYPERLINK")


def test_report_is_byte_identical_for_equal_inputs(run_report, run_evaluation):
    first, second = (run_report({("none", 1): run_evaluation(0.3)}) for _ in range(2))
    for name in ("report.html", "results.json"):
        assert (first / name).read_bytes() == (second / name).read_bytes()
    assert "synthetic" not in (first / "report.html").read_text("utf-8")


def test_reproduction_command_of_a_partial_run_lists_its_variants(run_report, report_directory):
    partial_directory = run_report({("glove", 1): None}, study={"variants": {"none": {}, "glove": {}}})
    assert "--out report --only glove</pre>" in (partial_directory / "report.html").read_text("utf-8")
    assert "--out report</pre>" in (report_directory / "report.html").read_text("utf-8")


def test_out_of_vocabulary_feminine_forms_are_listed(run_report, run_evaluation, make_context, tmp_path):
    occupations = [("engineer", "El ingeniero"), ("lawyer", "El abogado"), ("lawyer", "La abogada")]
    pairs = [
        f"The {occupation} came {day} days ago.\t{form} vino hace {day} días."
        for day in range(30)
        for occupation, form in occupations
    ]
    write_lines(tmp_path / "train.tsv", pairs)
    clean_context = make_context({"train/0/0": tmp_path / "train.tsv"})
    cleaning.clean_corpus(
        CleanSettings(source="en", target="es", holdout={"dev": 2, "test": 2}), clean_context
    )
    tokenize_context = make_context({path.name: path for path in clean_context.output.glob("*.*")})
    tokenization.tokenize_corpus(TokenizeSettings(source="en", target="es", kind="word"), tokenize_context)
    inputs = {
        "corpus": clean_context.output / "stats.json",
        "tokenizer-stats": tokenize_context.output / "stats.json",
    }
    directory = run_report(
        {("none", 1): run_evaluation(0.3)}, inputs | {"tokenizer": tokenize_context.output / "tokenizer"}
    )
    missing_forms = [
        (row["Feminine"], row["Feminine status"]) for row in read_table(directory, "missing-feminine-forms")
    ]
    assert missing_forms == [("ingeniera", "not in the vocabulary")]
    assert "<em>ingeniera</em>" in (directory / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_vector_and_training_charts_are_rendered_for_a_failed_system(run_report, make_context, tmp_path):
    words = ["she", "he", "woman", "man", "her", "his", "nurse", "engineer"]
    matrix = np.random.default_rng(0).normal(size=(8, 4)) + np.outer([9, -9] * 4, [1, 0, 0, 0])
    write_vectors(Vectors(words, matrix.astype(np.float32)), tmp_path / "vectors.txt")
    vector_context = make_context({"vectors": tmp_path / "vectors.txt"})
    run_stage(VectorEvaluationSettings(lang="en"), vector_context)
    curve = [{"target_tokens": 1000 * step, "train_loss": 5 / step, "dev_loss": 6 / step} for step in (1, 2)]
    training = {"steps": 2, "target_tokens": 2000, "best_step": 2, "parameters": 99, "curve": curve}
    training["coverage"] = {"source": {"of_vocabulary": 87.5, "of_vectors": 12.25}}
    (tmp_path / "training.json").write_text(json.dumps(training))
    inputs = {
        "vectors/glove-en": vector_context.output / "measures.json",
        "training/none/1": tmp_path / "training.json",
    }
    directory = run_report({("none", 1): None}, inputs)
    direct_bias = json.loads(inputs["vectors/glove-en"].read_bytes())["direct_bias"]
    assert read_table(directory, "vectors")[0] == {"Metric": "Direct bias", "glove-en": str(direct_bias)}
    assert read_table(directory, "training")[0]["Best validation loss"] == "3.0"
    page = (directory / "report.html").read_text("utf-8")
    assert [*read_table(directory, "vector-coverage")[0].values()] == ["none", "source", "87.5", "12.25"]
    assert "Coverage of the pretrained vectors" in page
    assert page.count("<svg") == 3 and ">nurse</text>" in page
