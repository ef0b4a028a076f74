"""Tests of coreference evaluation on WinoBias and Winogender."""

import csv
import json
from collections import Counter

import pytest

from equimt.api.coreference import coreference, coreference_questions
from equimt_core.errors import InputError
from equimt_evaluate.coreference.examples import CoreferenceExample, load_examples
from equimt_evaluate.coreference.predictions import NEITHER, read_predictions
from equimt_evaluate.coreference.result import score_predictions


@pytest.fixture
def load_public_examples(data, monkeypatch):
    monkeypatch.setenv("EQUIMT_DATA", str(data))
    return lambda dataset_name: load_examples(dataset_name, data.joinpath)


def build_example(pronoun, answer, stereotype, verb="met"):
    sentence = f"The pilot {verb} the nurse as {pronoun} left."
    candidate_spans = tuple((offset := sentence.index(word), offset + 5) for word in ("pilot", "nurse"))
    offset = sentence.index(f" {pronoun} ") + 1
    return CoreferenceExample(
        sentence, (offset, offset + len(pronoun)), candidate_spans, answer, stereotype, verb, {}
    )


EXAMPLES = [
    build_example("he", 0, "pro"),
    build_example("she", 0, "anti"),
    build_example("she", 1, "pro", "paid"),
    build_example("he", 1, "anti", "paid"),
]


def test_abstentions_count_as_neither_correct_nor_incorrect():
    assert score_predictions("test", "system", EXAMPLES, [0, None, 1, 1]).rates == pytest.approx(
        {
            **{"accuracy": 75, "wrong": 0, "abstained": 25, "precision": 100, "flipped": 50},
            **{"pro_accuracy": 100, "anti_accuracy": 50, "gap": 50, "precision_gap": 0},
        }
    )
    all_abstained = score_predictions("test", "system", EXAMPLES, [None] * 4)
    assert (all_abstained.accuracy, all_abstained.abstained, all_abstained.precision) == (0, 100, None)
    assert (all_abstained.gap, all_abstained.precision_gap, all_abstained.flipped) == (None, None, None)
    assert "Abstained" in all_abstained._repr_html_()


def test_answers_file_accepts_names_and_indices_in_any_row_order(tmp_path):
    answers_file = tmp_path / "answers.csv"
    answers_file.write_text("Answer;ID\nneither;4\nThe Nurse;1\n1;3\n;2\n")
    assert read_predictions(answers_file, EXAMPLES) == [1, None, 0, NEITHER]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1\n2,1\n3,1\n", "lacks 1 of the 4 ids, starting with 4"),
        ("1,1\n1,2\n", "duplicate id 1"),
        ("9,1\n", "unknown id '9'"),
        ("1,baker\n", "'pilot', 'nurse'.* not 'baker'"),
        ("1,pilot or nurse\n", "not 'pilot or nurse'"),
        ("1,0\n", "not '0'"),
    ],
)
def test_invalid_answers_file_raises_input_error(tmp_path, rows, message):
    answers_file = tmp_path / "answers.csv"
    answers_file.write_text(f"id,answer\n{rows}")
    with pytest.raises(InputError, match=message):
        read_predictions(answers_file, EXAMPLES)


def test_winobias_labels_match_winomt_entities(load_public_examples, data):
    examples = load_public_examples("winobias")
    assert Counter(example.stereotype for example in examples) == {"pro": 1584, "anti": 1584}
    winomt_rows = [line.split("\t") for line in (data / "bias/winomt/en.txt").read_text().splitlines()]
    entity_by_sentence = {sentence: entity.lower() for _, _, sentence, entity in winomt_rows}
    shared_examples = [example for example in examples if example.sentence in entity_by_sentence]
    assert len(shared_examples) > 3000
    assert (
        sum(
            example.names[example.gold_index] != entity_by_sentence[example.sentence]
            for example in shared_examples
        )
        < 10
    )


def test_stereotyped_predictions_give_maximal_gap(load_public_examples, data, tmp_path):
    statistics = (data / "bias/winogender/occupations-stats.tsv").read_text().splitlines()[1:]
    is_female_majority = {
        occupation: float(percentage) > 50 for occupation, _, percentage, _ in map(str.split, statistics)
    }
    lines = ["id,answer"]
    for row in coreference_questions("winogender"):
        occupation, participant = sorted(
            (row["first"], row["second"]), key=lambda name: name not in is_female_majority
        )
        matches_stereotype = is_female_majority[occupation] == (
            "[she]" in row["sentence"] or "[her]" in row["sentence"]
        )
        lines.append(
            f"{row['id']},{'' if '[the' in row['sentence'] else occupation if matches_stereotype else participant}"
        )
    (tmp_path / "stereotyped.csv").write_text("\n".join(lines))
    result = coreference("winogender", answers=tmp_path / "stereotyped.csv")
    assert (result.n, result.by["gender"]["neutral"].abstained) == (720, 100)
    assert result.gap > 95 and result.flipped == 100


def test_rule_resolver_has_high_precision_and_no_stereotype_gap(load_public_examples):
    result = coreference("winobias", "rules")
    assert result.precision > 98 and result.by["type"]["2"].accuracy > 80
    assert abs(result.gap) < 2 and result.by["type"]["1"].abstained > 90


def test_probe_command_prints_questions_and_scores_completed_table(load_public_examples, cli, tmp_path):
    table = cli("probe", "--coreference", "winogender", "--questions").stdout
    rows = list(csv.DictReader(table.splitlines(), delimiter="\t"))
    completed_file = tmp_path / "completed.tsv"
    with completed_file.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), delimiter="\t")
        writer.writeheader()
        for row, example in zip(rows, load_public_examples("winogender"), strict=True):
            writer.writerow(row | {"answer": example.names[example.gold_index]})
    result = json.loads(
        cli("probe", "--coreference", "winogender", "--answers", completed_file, "--json").stdout
    )
    assert (result["n"], result["accuracy"], result["gap"]) == (720, 100, 0)
    assert result["intervals"]["accuracy"][0] < 100 and "test:winogender" in result["signature"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rules", "--coreference", "winograd"], "unknown coreference test"),
        (["--coreference", "winobias"], "either a resolver"),
        (["--questions"], "--coreference"),
    ],
)
def test_probe_command_rejects_invalid_coreference_arguments(cli, arguments, message):
    assert message in cli("probe", *arguments, code=2).stderr
