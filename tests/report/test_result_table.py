"""Escaping and layout in each table output format."""

import csv
import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from equimt_core.result_table import Html, ScoreCell, Table
from equimt_evaluate.findings import split_at_highlights


def round_trip_csv(directory, rows):
    Table("t", "Title", ["Name", "Score"], rows).save(directory)
    with (directory / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_csv_escapes_formulas_but_not_negative_numbers(tmp_path, text):
    assert round_trip_csv(tmp_path, [[text, -1.5]])[1] == [f"'{text}", "-1.5"]


def test_csv_splits_interval_bounds_into_separate_columns(tmp_path):
    assert round_trip_csv(tmp_path, [["a", ScoreCell(2.5, (1.0, 3.0))], ["b", None]]) == [
        ["Name", "Score", "Score (low)", "Score (high)"],
        ["a", "2.5", "1.0", "3.0"],
        ["b", "", "", ""],
    ]


@given(st.text("ab <>|*_`[]()!\\&;~#$=", min_size=1).map(str.strip))
def test_markdown_renders_a_cell_as_its_text(text):
    page = MarkdownIt().enable("table").render(Table("t", "Title", ["Name"], [[f"a{text}"]]).to_markdown())
    cell = page.partition("<td>")[2].partition("</td>")[0]
    assert "<" not in cell
    assert html.unescape(cell) == f"a{text}"


def test_html_escapes_every_cell_except_html_fragments():
    table = Table.from_rows([["<a>", "Diff"], ["<b>", Html("<ins>x</ins>")]], title="<c>")
    assert table.to_html() == (
        "<table><caption>&lt;c&gt;</caption><tr><th>&lt;a&gt;</th><th>Diff</th></tr>"
        "<tr><td>&lt;b&gt;</td><td><ins>x</ins></td></tr></table>"
    )


def test_text_aligns_columns_and_replaces_control_characters():
    table = Table.from_rows([["Name", "Count"], ["a\x1b[2J\nb", 1200]])
    assert table.to_text(column_gap=2) == "Name     Count\na [2J b  1,200"


def test_latex_escapes_commands():
    latex = Table(
        "t", "ΔG, 100%", ["Name", "Score"], [[r"\input{x} a_b & c", ScoreCell(-1.25, standard_deviation=0.5)]]
    ).to_latex()
    assert r"\textbackslash{}input\{x\} a\_b \& c & $-$1.2 $\pm$ 0.5 \\" in latex
    assert r"\caption{$\Delta$G, 100\%.}" in latex


@given(st.lists(st.lists(st.integers(0, 10), min_size=2, max_size=2).map(sorted)))
def test_highlighting_marks_exactly_the_spans(spans):
    text_runs = split_at_highlights("0123456789", spans)
    assert "".join(text_runs) == "0123456789"
    assert set("".join(text_runs[1::2])) == {str(index) for span in spans for index in range(*span)}
