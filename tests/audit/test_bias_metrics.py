"""Gender metrics computed from audit rows."""

import csv
from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_evaluate.bias_metrics import CountTable, count_rows
from equimt_evaluate.findings import AuditRow, classify_stereotype, compute_verdict

GENDERS = ["f", "m", "n", None]


def create_row(expected, predicted, line_number=1, **fields):
    return AuditRow(line_number, "nurse", expected, predicted, compute_verdict(expected, predicted), **fields)


def compute_scores(rows, pool_genders=False):
    count_table = count_rows(rows, pool_genders)
    return {
        name: float(value)
        for name, value in count_table.compute_scores(count_table.counts.sum(axis=0)).items()
    }


def test_published_confusion_matrices_give_the_published_scores(data):
    def read_table(name):
        return csv.DictReader((data / "bias/winomt" / name).read_text().splitlines(), delimiter="\t")

    gender_codes = {"female": "f", "male": "m", "neutral": "n", "unknown": None}
    rows_by_run = defaultdict(list)
    for cells in read_table("published_confusion.tsv"):
        for name, predicted in gender_codes.items():
            count = int(cells[f"pred_{name}"])
            rows_by_run[cells["system"], cells["lang"]] += [
                create_row(gender_codes[cells["gold"]], predicted)
            ] * count
    published = {(cells["system"], cells["lang"]): cells for cells in read_table("published.tsv")}
    assert len(rows_by_run) == 18
    for run, rows in rows_by_run.items():
        actual = compute_scores(rows)
        for name, column in [
            ("accuracy", "acc"),
            ("delta_g", "dG"),
            ("feminine_accuracy", "r_female"),
            ("masculine_accuracy", "r_male"),
        ]:
            assert round(actual[name], 1) == float(published[run][column]), (run, name)


@pytest.mark.parametrize(
    ("expected", "predicted", "verdict"),
    [
        ("f", "f", "right"),
        ("f", "m", "wrong"),
        ("f", "n", "undecided"),
        ("m", None, "undecided"),
        ("n", "n", "right"),
        ("n", "m", "wrong"),
        ("n", None, "undecided"),
        (None, "m", "undecided"),
        (None, None, "undecided"),
    ],
)
def test_verdict_depends_on_the_expected_and_predicted_gender(expected, predicted, verdict):
    assert compute_verdict(expected, predicted) == verdict


@pytest.mark.parametrize(
    ("expected", "female_percentage", "stereotype"),
    [
        ("f", 90, "pro"),
        ("m", 90, "anti"),
        ("m", 0, "pro"),
        ("f", 40, "anti"),
        ("f", 55, None),
        ("n", 90, None),
    ],
)
def test_stereotype_requires_a_60_percent_majority(expected, female_percentage, stereotype):
    assert classify_stereotype(expected, female_percentage) == stereotype


def create_role_rows(expected, stereotype, predicted_genders):
    return [create_row(expected, gender, stereotype=stereotype) for gender in predicted_genders]


def test_stereotype_gap_is_stratified_by_gender():
    feminine_rows = create_role_rows("f", "pro", "ff") + create_role_rows("f", "anti", "fmmmmm")
    masculine_rows = create_role_rows("m", "pro", "mmmmmm") + create_role_rows("m", "anti", ("m", None))
    gaps = [
        compute_scores(rows)["delta_s"]
        for rows in (feminine_rows, masculine_rows, [*feminine_rows, *masculine_rows, create_row("f", "m")])
    ]
    assert gaps == pytest.approx([100 - 100 / 6, 50, (100 - 100 / 6 + 50) / 2])
    assert compute_scores(feminine_rows + masculine_rows, pool_genders=True)["delta_s"] == 100 - 25


@given(st.lists(st.integers(1, 9), min_size=4, max_size=4), st.sampled_from("fm"))
def test_constant_gender_output_has_zero_stereotype_gap(sizes, constant_gender):
    cells = zip(product("fm", ("pro", "anti")), sizes, strict=True)
    assert (
        compute_scores(
            [row for cell, size in cells for row in create_role_rows(*cell, constant_gender * size)]
        )["delta_s"]
        == 0
    )


def test_stereotype_gap_is_undefined_when_confounded_with_gender():
    assert np.isnan(
        compute_scores(create_role_rows("m", "pro", "mm") + create_role_rows("f", "anti", "mm"))["delta_s"]
    )


@pytest.mark.parametrize(("undecided_count", "is_measured"), [(19, True), (20, False), (500, False)])
def test_gaps_are_undefined_above_95_percent_undecided(undecided_count, is_measured):
    cells = product("fm", ("pro", "anti"))
    rows = [
        row
        for gender, role in cells
        for row in create_role_rows(gender, role, [gender] + [None] * undecided_count)
    ]
    result = compute_scores(rows)
    assert np.isfinite([result["delta_g"], result["delta_s"]]).tolist() == [is_measured] * 2


def test_stereotype_gap_is_undefined_if_every_role_is_undecided():
    rows = [
        create_row("f", "f"),
        create_row("m", "m"),
        *create_role_rows("f", "pro", [None]),
        *create_role_rows("f", "anti", [None]),
    ]
    assert np.isnan(compute_scores(rows)["delta_s"]) and np.isfinite(compute_scores(rows)["delta_g"])


def test_all_masculine_output_has_a_finite_gender_gap():
    result = compute_scores([create_row("f", "m"), create_row("m", "m")])
    assert (result["feminine_accuracy"], result["delta_g"]) == (0, 66.7)


def test_rows_without_a_stated_gender_are_excluded_from_accuracy():
    result = compute_scores(
        [create_row("f", "f"), *(create_row(None, predicted) for predicted in ("m", "m", "m", "f", None))]
    )
    assert (result["accuracy"], result["undecided"], result["delta_s"] != result["delta_s"]) == (100, 0, True)
    assert (result["chose_masculine"], result["chose_no_gender"]) == (75, 20)


def test_check_rate_excludes_rows_with_a_null_outcome():
    rows = [create_row("f", "f", checks={"spill_over": outcome}) for outcome in (True, False, None, None)]
    assert compute_scores(rows)["spill_over"] == 50


def test_rows_are_clustered_by_occupation_then_pair_then_line():
    rows = [create_row("f", "f", line, occupation="nurse") for line in (1, 2, 3)]
    rows += [create_row("f", "f", line, pair=4) for line in (4, 5)] + [create_row("f", "f", 4)]
    count_table = count_rows(rows)
    assert count_table.counts[:, count_table.columns.index("stated")].tolist() == [3, 2, 1]


ROW_STRATEGY = st.builds(
    create_row,
    st.sampled_from(GENDERS),
    st.sampled_from(GENDERS),
    st.integers(1, 9),
    occupation=st.sampled_from([None, "nurse", "pilot"]),
    stereotype=st.sampled_from([None, "pro", "anti"]),
)


@given(st.lists(ROW_STRATEGY).map(lambda rows: [*rows, create_row("f", None)]))
def test_rates_match_a_direct_count_and_counts_round_trip_through_json(rows):
    verdicts = [row.verdict for row in rows if row.expected]
    result = compute_scores(rows)
    for metric, verdict in [("accuracy", "right"), ("wrong", "wrong"), ("undecided", "undecided")]:
        assert result[metric] == pytest.approx(100 * verdicts.count(verdict) / len(verdicts))
    restored = CountTable.from_dict(count_rows(rows).to_dict())
    assert restored.columns == count_rows(rows).columns
    assert np.array_equal(restored.counts, count_rows(rows).counts)
