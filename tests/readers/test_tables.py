"""Tests of the readers for line-aligned files, CSV, TSV and xlsx."""

import csv
import io
import os
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference

from equimt_core.errors import InputError
from equimt_core.io import cache
from equimt_core.parallel import reader, rewrite
from equimt_core.parallel.reader import (
    read_aligned_lines,
    read_bilingual_segments,
    read_pairs,
    validate_parallel_files,
)
from equimt_core.parallel.translation_unit import ReadOptions
from equimt_core.tables.reader import read_records

THREE_PAIRS = [
    ("My aunt is an engineer.", "Mi tía es ingeniera."),
    ("The boy sleeps.", "El niño duerme."),
    ("See you tomorrow.", "Hasta mañana."),
]
TWO_PAIRS = [("Hello, Ann.", "Hola, Ana."), ("Good night.", "Buenas noches.")]


@pytest.fixture
def write_file(tmp_path):
    def write_text(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return write_text


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("name", ["stray-cr.en", "line-separator.en", "windows.en"])
def test_unusual_line_breaks_do_not_break_alignment(cases, name):
    assert list(read_pairs([cases / name, cases / "three.es"])) == THREE_PAIRS


@pytest.mark.parametrize("read", [validate_parallel_files, lambda paths: list(read_pairs(paths))])
def test_unequal_line_counts_are_rejected(cases, read):
    with pytest.raises(InputError, match=r"four-lines.en has 4 lines and .*three.es has 3"):
        read([cases / "four-lines.en", cases / "three.es"])


def test_csv_exported_by_excel_is_read(cases):
    assert list(read_pairs([cases / "excel.csv"])) == THREE_PAIRS


def test_unclosed_quote_in_tsv_is_literal_text(cases):
    assert list(read_pairs([cases / "open-quote.tsv"])) == [
        ('"Come in, she said.', '"Pasa, dijo ella.'),
        THREE_PAIRS[1],
    ]


def test_aligned_files_keep_blank_lines_and_replace_tabs(write_file):
    assert list(read_pairs([write_file("a.en", "a\tb\n\nc"), write_file("a.es", "x\n\nz\n")])) == [
        ("a b", "x"),
        ("", ""),
        ("c", "z"),
    ]


@pytest.mark.parametrize(
    ("sources", "targets", "message"),
    [
        ("a\n", "x\ny\nz\n", r"a.en has 1 lines and .*a.es has 3"),
        ("", "", "no translated pairs"),
        ("a\n", "\0", "invalid text"),
    ],
)
def test_validation_rejects_unequal_empty_or_binary_files(write_file, sources, targets, message):
    with pytest.raises(InputError, match=message):
        validate_parallel_files([write_file("a.en", sources), write_file("a.es", targets)])


def test_missing_or_swapped_files_are_rejected(write_file, tmp_path):
    with pytest.raises(InputError, match=r"b.es: No such file"):
        validate_parallel_files([write_file("a.en", "a"), tmp_path / "b.es"])
    with pytest.raises(InputError, match="wrong order"):
        validate_parallel_files([write_file("a.es", "a"), write_file("a.en", "a")])


def test_two_bilingual_tables_are_rejected_as_aligned_files(write_file):
    with pytest.raises(InputError, match=r"part.01.tsv is a bilingual file"):
        validate_parallel_files(
            [write_file("part.01.tsv", "Hi\tHola\n"), write_file("part.02.tsv", "Bye\tAdiós\n")]
        )
    with pytest.raises(InputError, match=r"part.01.txt is a bilingual file"):
        validate_parallel_files(
            [write_file(f"part.0{number}.txt", "Hi\tHola\nBye\tAdiós\n") for number in (1, 2)]
        )
    with pytest.raises(InputError, match=r"part.01.csv is a bilingual file"):
        validate_parallel_files(
            [write_file("part.01.csv", "en,es\nHi,Hola\n"), write_file("part.02.csv", "en,es\nBye,Adiós\n")]
        )
    assert list(read_pairs([write_file("en.csv", "Hi, Al\n"), write_file("es.csv", "Ya, Al\n")])) == [
        ("Hi, Al", "Ya, Al")
    ]
    assert list(read_pairs([write_file("en.tsv", "Hi\t\n"), write_file("es.tsv", "Hola\t\n")])) == [
        ("Hi", "Hola")
    ]


def test_validation_of_large_files_is_cached_until_they_change(write_file, cache_directory, monkeypatch):
    monkeypatch.setattr(cache, "MIN_FILE_AGE_SECONDS", 0)
    paths = [write_file(name, "a line\n" * 400_000) for name in ("a.en", "a.es")]
    assert validate_parallel_files(paths) == 400_000
    with monkeypatch.context() as patched:
        patched.delattr(reader, "read_sentence_batches")
        assert validate_parallel_files(paths) == 400_000
    write_file("a.es", "a line " + "a line\n" * 399_999)
    os.utime(paths[1], (1, 1))
    with pytest.raises(InputError, match="399999"):
        validate_parallel_files(paths)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\n{a}\t{b}\n\n\t\n{c}\t{d}"),
        ("a.txt", "{a} ||| {b}\n{c} ||| {d}\n"),
        ("a.txt", "en;es\n{a};{b}\n{c};{d}\n"),
        ("a.tsv", '"{a}"\t"{b}"\n"{c}"\t"{d}"\n'),
        ("a.txt", '"{a}"\t"{b}"\r\n{c}\t{d}\r\n'),
        ("a.tsv", 'en\tes\n"{a}"\t"{b}"\n{c}\t{d}\n'),
        ("a.tsv", "Text\tTranslation\n{a}\t{b}\n{c}\t{d}\n"),
        ("a.csv", "MT output;Sentence\n{b};{a}\n{d};{c}\n"),
        ("a.csv", "Latin American Spanish;US English\n{b};{a}\n{d};{c}\n"),
        ("a.csv", "Español de México;Inglés\n{b};{a}\n{d};{c}\n"),
        ("a.csv", "Post-edit;Source\n{b};{a}\n{d};{c}\n"),
        ("a.csv", "Input;Output\n{a};{b}\n{c};{d}\n"),
        ("a.tsv", "Batch 7\n{a}\t{b}\t\n{c}\t{d}\t\n"),
        ("a.tsv", "{a}\t{b}\tCC-BY 2.0 (France) #1\n{c}\t{d}\tCC-BY 2.0 (France) #2\n"),
        ("a.tsv", "17\t{a}\t4\t{b}\n18\t{c}\t5\t{d}\n"),
        ("a.tsv", "es-419\tfr\tEN_us\n{b}\tx\t{a}\n{d}\ty\t{c}\n"),
        ("a.CSV", '"{a}","{b}"\n{c},{d}\n'),
        ("a.csv", "{a};{b}\n{c};{d}\n"),
        ("a.csv", "Batch 7;\n;\n{a};{b}\n{c};{d}\n"),
        ("a.csv", "sep=;\nKey;Inglés;Español (México);Spanish notes\nk;{a};{b};x\nk;{c};{d}\n"),
        ("a.csv", 'Batch 7, final\n\nid, Source text, Translation\n1, "{a}", "Hola,\n  Ana."\n2, {c}, {d}\n'),
        ("a.csv", "Source (en)|Target (es)\n{a}|{b}\nSource (en)|Target (es)\n{c}|{d}\n"),
    ],
)
def test_dialect_header_and_columns_are_detected(write_file, name, content):
    table_text = content.format(**dict(zip("abcd", (*TWO_PAIRS[0], *TWO_PAIRS[1]), strict=True)))
    assert list(read_pairs([write_file(name, table_text)])) == TWO_PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Hello, Ann.\nYes, please.\n", "one column"),
        ("a.tsv", "a b\tx y\nc d\tz\ne f\n", "line 3: 1 cell where the table has 2"),
        ("a.csv", "en,es\nHello, Ann.,Hola\n", "line 2: 3 cells"),
        ("a.csv", 'en,es\nHi,Hola\n"Come in,Pasa\nBye,Adiós\n', "line 3: a quoted cell"),
        ("a.csv", "English,French\nHi,Salut\n", "has the columns English, French"),
        ("a.csv", "Text,Spanish\nHi,Hola\n", "has the columns Text, Spanish"),
        ("a.csv", "Vendor A,English\nHola,Hi\n", "has the columns Vendor A, English.*--target-column"),
        ("a.csv", "Vendor A,Source\nHola,Hi\n", "has the columns Vendor A, Source"),
        ("a.csv", "Vendor,Client\nEs un gato.,It is a cat.\n", "its es column is before its en column"),
        ("a.csv", "English,Spanish,Post-edited\nHi,Hola,Hola\n", "2 target columns"),
        ("a.csv", "Source,MT,Human translation\nHi,Hola,Hola\n", "2 target columns"),
        ("a.csv", "en,es-ES,es-MX\nHi,Hola,Hola\n", "full code"),
        ("a.csv", "home page,Hi there,Hola\nlast page,Bye,Adiós\n", "3 columns of text"),
        ("a.xlsx", "en,es\n", "not a readable .xlsx"),
        ("a.xls", "en,es\n", "save it as .xlsx"),
    ],
)
def test_ambiguous_or_malformed_tables_are_rejected(write_file, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs([write_file(name, content)]))


@pytest.mark.parametrize("filler_count", [0, 60])
@pytest.mark.parametrize("non_excel_pair", [("Yes, sir.", "Sí, señor."), ('"No."', '"No."')])
def test_quotes_are_literal_in_tsv_without_excel_quoting(write_file, filler_count, non_excel_pair):
    pairs = [("Go.", "Ve.")] * filler_count + [
        non_excel_pair,
        ('"Hello, Ann."', '"Hola, Ana."'),
        ("Go.", "Ve."),
    ]
    assert (
        list(read_pairs([write_file("a.tsv", "".join(f"{source}\t{target}\n" for source, target in pairs))]))
        == pairs
    )


def test_rewrite_preserves_excel_tsv_quoting(write_file):
    content = "Go.\tVe.\r\n" * 60 + '"Hi, doctor."\t"Hola, doctor."\r\n"No, ""Al""."\t"No, Al."\r\n'
    path = write_file("a.txt", content)
    rewrite(path, path, {60: "Hola, doctora."})
    assert path.read_bytes().decode() == content.replace("Hola, doctor", "Hola, doctora")
    assert list(read_pairs([path]))[60:] == [("Hi, doctor.", "Hola, doctora."), ('No, "Al".', "No, Al.")]


def test_rewrite_preserves_fully_quoted_tsv(write_file):
    path = write_file("a.tsv", '"Hi"\t"Hola"\n"The doctor"\t"El doctor"\n')
    rewrite(path, path, {1: "La doctora"})
    assert list(read_pairs([path])) == [("Hi", "Hola"), ("The doctor", "La doctora")]


def test_read_aligned_lines_preserves_whitespace(write_file):
    assert list(read_aligned_lines(write_file("a.src", " a\tb\n"), write_file("a.tgt", "x \n"))) == [
        (" a\tb", "x ")
    ]
    with pytest.raises(InputError, match=r"a.src has 1 lines and .*a.tgt has 2"):
        list(read_aligned_lines(write_file("a.src", "a\n"), write_file("a.tgt", "x\ny\n")))


def test_location_uses_the_editor_row_number(write_file, tmp_path):
    workbook_path = write_workbook(
        tmp_path / "a.xlsx", One=[["en", "es"], [], TWO_PAIRS[0]], Two=[["en", "es"], TWO_PAIRS[1]]
    )
    assert [segment.location for segment in read_bilingual_segments(workbook_path)] == [
        "sheet One, row 3",
        "sheet Two, row 2",
    ]
    csv_path = write_file("a.csv", 'en,es\n"a\nb",c\n\nd,e\n')
    assert [segment.location for segment in read_bilingual_segments(csv_path)] == ["line 2", "line 5"]
    jsonl_path = write_file("a.jsonl", '\n{"en": "a", "es": "b"}\n')
    assert list(read_bilingual_segments(jsonl_path)) == [("a", "b", "line 2", False)]


def test_rewrite_rejects_a_workbook_with_a_duplicate_cell(tmp_path):
    path = tmp_path / "b.xlsx"
    with (
        zipfile.ZipFile(write_workbook(tmp_path / "a.xlsx", One=TWO_PAIRS)) as original_archive,
        zipfile.ZipFile(path, "w") as modified_archive,
    ):
        for name in original_archive.namelist():
            modified_archive.writestr(name, original_archive.read(name).replace(b'r="B2"', b'r="B1"'))
    with pytest.raises(InputError, match=r"cannot update cell B1: expected 1 occurrence.*found 2"):
        rewrite(path, path, {0: "Otra."})


@pytest.mark.parametrize(
    ("content", "source_column", "target_column"),
    [
        ("Vendor,Client\nHola,Hi\n", "Client", "Vendor"),
        ("Vendor,English\nHola,Hi\n", None, "vendor"),
        ("Hola,a note,Hi\n", "3", "1"),
        ("es,fr,en\nHola,Salut,Hi\n", "3", "1"),
    ],
)
def test_options_select_columns(write_file, content, source_column, target_column):
    options = ReadOptions(None, source_column, target_column)
    assert list(read_pairs([write_file("a.csv", content)], options=options)) == [("Hi", "Hola")]


@pytest.mark.parametrize("column", ["Final", "7", "0", "en"])
def test_invalid_column_option_is_rejected(write_file, column):
    with pytest.raises(InputError, match=f"but needs one for en and one for {column};"):
        list(read_pairs([write_file("a.csv", "en,es\nHi,Hola\n")], options=ReadOptions(target_column=column)))


def test_regional_language_code_selects_the_matching_column(write_file):
    assert list(read_pairs([write_file("a.csv", "en,es-ES,es_MX\ncar,coche,carro\n")], "en", "es-mx")) == [
        ("car", "carro")
    ]


def test_data_rows_that_resemble_a_header_are_read_as_pairs(write_file):
    pairs = [("It is.", "Es."), ("English", "Inglés"), ("Spanish", "Español"), ("Source", "Fuente")]
    assert (
        list(read_pairs([write_file("a.tsv", "".join(f"{source}\t{target}\n" for source, target in pairs))]))
        == pairs
    )


CELL_TEXTS = st.text("abñ ,;\"'|=", min_size=1).map(lambda cell: f"a{cell}z")


@given(
    st.lists(st.tuples(CELL_TEXTS, CELL_TEXTS), min_size=1, max_size=5),
    st.sampled_from(",;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    CELL_TEXTS,
)
def test_csv_round_trips_for_any_separator_and_encoding(
    tmp_path_factory, pairs, separator, encoding, new_target
):
    def serialize_csv(rows):
        file = io.StringIO()
        csv.writer(file, delimiter=separator).writerows([["Año 7"], [], ["en", "es"], *rows])
        return file.getvalue().encode(encoding)

    path = tmp_path_factory.getbasetemp() / "property.csv"
    path.write_bytes(serialize_csv(pairs))
    assert list(read_pairs([path])) == pairs
    rewrite(path, path, {0: new_target})
    rows = csv.reader(io.StringIO(path.read_bytes().decode(encoding), newline=""), delimiter=separator)
    assert list(map(tuple, rows))[3:] == [(pairs[0][0], new_target), *pairs[1:]]


def test_rewrite_changes_only_the_edited_cell(write_file, tmp_path):
    content = 'en;es;note\n"Hi";"Hola";\nThe doctor;"El\ndoctor";x\nEnd;Fin'
    rewrite(write_file("a.csv", content), tmp_path / "b.csv", {1: "La doctora"})
    assert (tmp_path / "b.csv").read_text() == content.replace("El\ndoctor", "La\ndoctora")


def test_failed_rewrite_preserves_the_existing_output(write_file):
    output = write_file("b.tsv", "existing content")
    with pytest.raises(InputError, match="index 1 is out of range"):
        rewrite(write_file("a.tsv", "a b\tc d\n"), output, {1: "x"})
    assert output.read_text() == "existing content"


def test_workbook_sheets_are_selected_by_header(tmp_path):
    path = write_workbook(
        tmp_path / "a.xlsx",
        Notes=[["Read me", "first"]],
        One=[["Batch 7"], [], [None, "Spanish", "English"], [1, *TWO_PAIRS[0][::-1]]],
        Two=[["en", "es"], [], TWO_PAIRS[1], [12, 12]],
    )
    assert list(read_pairs([path])) == [*TWO_PAIRS, ("12", "12")]
    assert list(read_pairs([write_workbook(path, One=TWO_PAIRS, Empty=[])])) == TWO_PAIRS
    with pytest.raises(InputError, match="several sheets"):
        list(read_pairs([write_workbook(path, One=TWO_PAIRS, Two=TWO_PAIRS)]))


def test_workbook_rewrite_preserves_formatting_and_charts(tmp_path):
    workbook = openpyxl.Workbook()
    rich_text = CellRichText("El nuevo ", TextBlock(InlineFont(b=True), "doctor"))
    for row in (
        ["en", "es", "n"],
        ["The new doctor", rich_text, 1],
        ["Same", "Igual", "=C2+1"],
        ["Same", "Igual"],
    ):
        workbook.active.append(row)
    chart = BarChart()
    chart.add_data(Reference(workbook.active, 3, 2, 3, 3))
    workbook.active.add_chart(chart)
    workbook.save(tmp_path / "a.xlsx")
    rewrite(tmp_path / "a.xlsx", tmp_path / "b.xlsx", {0: "La nueva doctora", 1: "=1+1"})

    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx", rich_text=True).active
    assert sheet["B2"].value == CellRichText("La nueva ", TextBlock(InlineFont(b=True), "doctora"))
    assert (sheet["B3"].value, sheet["B3"].data_type) == ("=1+1", "s")
    assert (sheet["B4"].value, sheet["C3"].value) == ("Igual", "=C2+1")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as original_archive,
        zipfile.ZipFile(tmp_path / "b.xlsx") as rewritten_archive,
    ):
        assert [
            name
            for name in original_archive.namelist()
            if original_archive.read(name) != rewritten_archive.read(name)
        ] == ["xl/worksheets/sheet1.xml"]


def test_read_records_matches_normalized_column_names(write_file, tmp_path):
    expected = [(4, {"source": "Hi, Ann", "expected_gender": "f", "group": ""})]
    path = write_file("a.csv", "My suite;;\n;;\nExpected Gender;Note;SOURCE\n f ;x;Hi, Ann\n;;\n", "utf-16")
    workbook_path = write_workbook(
        tmp_path / "a.xlsx", One=[["My suite"], [], ["source", "expected-gender"], ["Hi, Ann", "f"]]
    )
    for table in (path, workbook_path):
        assert list(read_records(table, ["source", "expected_gender"], ["group"])) == expected
    with pytest.raises(InputError, match=r"missing: entity$"):
        list(read_records(path, ["source", "entity"]))
