"""Tests of segment locations in a gender table, and of the reporting of skipped corrections."""

import json

import pytest

from equimt.api.repair import repair
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines

DOCTOR_PAIR = "The doctor left.", "El médico se fue."


def format_trans_unit(unit_id, source, target, attributes=""):
    return f'<trans-unit id="{unit_id}" {attributes}><source>{source}</source><target>{target}</target></trans-unit>'


def write_xliff(path, **files):
    body = "".join(
        f'<file original="{name}"><body>{"".join(units)}</body></file>' for name, units in files.items()
    )
    path.write_text(f"<xliff>{body}</xliff>", encoding="utf-8")
    return path


@pytest.fixture
def xliff_file(tmp_path):
    app_units = [
        format_trans_unit(7, *DOCTOR_PAIR),
        format_trans_unit(17, *DOCTOR_PAIR),
        format_trans_unit(3, "Hello", "Hola"),
    ]
    return write_xliff(tmp_path / "a.xlf", app=app_units, help=[format_trans_unit(17, *DOCTOR_PAIR)])


def get_repaired_line_numbers(file, table):
    (file.parent / "genders.csv").write_text(table, encoding="utf-8")
    return list(repair(file, lang="es", genders=file.parent / "genders.csv").repaired)


@pytest.mark.parametrize(
    ("columns", "cells", "expected_lines"),
    [
        ("unit", "7", [1]),
        ("Unit", "7.0", [1]),
        ("unit", "unit 7", [1]),
        ("place", "Unit 7", [1]),
        ("place", '"file help, unit 17"', [4]),
        ("file,unit", "app,17", [2]),
        ("line", "2", [2]),
        ("line,place", "2,unit 17", [2]),
        ("place,note", ",unit 7", [1, 2, 4]),
    ],
)
def test_table_row_selects_segment_by_reported_location(xliff_file, columns, cells, expected_lines):
    assert (
        get_repaired_line_numbers(xliff_file, f"entity,gender,{columns}\ndoctor,f,{cells}\n")
        == expected_lines
    )


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("unit", "17", "both at 'file app, unit 17' and at 'file help, unit 17'"),
        ("unit", "3", "'doctor' is not in unit 3 of the source; it is at 'file app, unit 7'"),
        ("place", "7", "no segment is at '7'.*such as 'file app, unit 7'"),
        ("segment", "7", "no segment is at 'segment 7'"),
        ("ID", "7", "unsupported column 'id'"),
        ("Trans_unit ID", "7", "unsupported column"),
        ("Segment #", "7", "unsupported column"),
    ],
)
def test_ambiguous_or_unknown_location_raises_input_error(xliff_file, column, cell, message):
    with pytest.raises(InputError, match=message):
        get_repaired_line_numbers(xliff_file, f"entity,gender,{column}\ndoctor,f,{cell}\n")


def test_file_line_number_is_not_confused_with_segment_number(tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("en,es\n" + f"{','.join(DOCTOR_PAIR)}\n" * 2, encoding="utf-8")
    assert get_repaired_line_numbers(file, "entity,gender,place\ndoctor,f,line 2\n") == [1]
    assert get_repaired_line_numbers(file, "entity,gender,line\ndoctor,f,1\n") == [1]
    with pytest.raises(InputError, match="put 'line 2' in a `place` column"):
        get_repaired_line_numbers(file, "entity,gender,line\ndoctor,f,2\n")


def test_duplicate_location_requires_line_column(tmp_path):
    file = write_xliff(tmp_path / "a.xlf", app=[format_trans_unit(7, *DOCTOR_PAIR)] * 2)
    with pytest.raises(InputError, match="in 2 segments at 'file app, unit 7'; add a `line` column"):
        get_repaired_line_numbers(file, "entity,gender,unit\ndoctor,f,7\n")
    assert get_repaired_line_numbers(file, "entity,gender,unit,line\ndoctor,f,7,2\n") == [2]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        (
            "My brother is a teacher, and he is a good writer. My sister is a writer. So am I.",
            "Mi hermano es profesor. Es un buen escritor. Mi hermana es escritora, y yo también.",
        ),
        (
            "John arrived yesterday and he is tired. She is worried. The flight was long.",
            "John llegó ayer. Está cansado. Ella está preocupada porque el vuelo fue largo.",
        ),
    ],
)
def test_split_and_merged_sentences_stay_aligned(source, translation):
    result = repair(lang="es", src=[source], hyp=[translation])
    assert (result.translations, result.skipped) == ([translation], [])


def test_skipped_corrections_are_listed_with_reason(tmp_path):
    units = [
        format_trans_unit("a", "She is an engineer.", "Es ingeniero.", 'translate="no"'),
        format_trans_unit("b", "She is an engineer.", "Es ingeniera.", 'translate="no"'),
        format_trans_unit("c", "She is tired.", "Ella está &lt;code>cansado&lt;/code>."),
        format_trans_unit("d", "She is the new teacher.", "Es el {0} profesor."),
        format_trans_unit("e", "She is an engineer.", "Es ingeniero."),
    ]
    result = repair(write_xliff(tmp_path / "a.xlf", app=units), lang="es", rows=tmp_path / "rows.jsonl")
    record = result.to_dict()
    assert list(result.repaired) == [5]
    assert [(change["line"], change["left"], change["words"]) for change in record["left"]] == [
        (1, "locked", []),
        (3, "markup", []),
        (4, "doubt", []),
    ]
    assert list(map(json.loads, read_lines(tmp_path / "rows.jsonl"))) == record["changes"]
    assert 'unit a: engineer is feminine ("She"): NOT CHANGED, because the segment is locked\n' in repr(
        result
    )
    assert repr(result).endswith("repaired 1 of 5 lines; left someone misgendered in 3")
    assert "NOT CHANGED" in result._repr_html_()


@pytest.mark.parametrize("gender", "mn")
def test_overridden_name_is_neither_changed_nor_listed_as_skipped(tmp_path, gender):
    (tmp_path / "genders.csv").write_text(f"entity,gender\nAnna,{gender}\n")
    arguments = {"lang": "es", "src": ["Anna is an engineer."], "hyp": ["Anna es ingeniero."]}
    assert repair(**arguments).changes
    result = repair(**arguments, genders=tmp_path / "genders.csv")
    assert result.changes == result.skipped == []
