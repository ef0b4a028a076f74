"""Regression tests on the inputs in `cases/files` and `cases/apps`."""

import pytest

import equimt
from equimt_core.errors import InputError
from equimt_core.parallel import rewrite
from equimt_core.parallel.reader import read_bilingual_segments, read_pairs
from equimt_core.parallel.translation_unit import ReadOptions

ENGINEER_PAIR = ("She is an engineer.", "Es un ingeniero.")


def repair_to_bytes(path, output_directory):
    output = output_directory / f"repaired{path.suffix}"
    equimt.repair(path, lang="es", output=output)
    return output.read_bytes()


def read_with_skips(path):
    skipped = {}
    return list(read_pairs([path], skipped=skipped)), skipped


def test_inline_placeholder_may_be_a_person(cases, tmp_path):
    path = cases / "files/placeholder-subject.xlf"
    assert [segment.source for segment in read_bilingual_segments(path)] == ["Mary said {NAME} is tired."]
    assert repair_to_bytes(path, tmp_path) == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("octal-escape.po", "utf-8"),
        ("zero-width-no-break.xlf", "utf-8"),
        ("comment-without-space.po", "utf-8"),
        ("keyword-without-space.po", "utf-8"),
        ("adjacent-strings.po", "utf-8"),
        ("utf16-no-bom.xlf", "utf-16-le"),
        ("code-point.xlf", "utf-8"),
        ("sub-flow.xlf", "utf-8"),
        ("two-target-languages.xlf", "utf-8"),
        ("repeated-language.tmx", "utf-8"),
        ("gettext-header.xlf", "utf-8"),
    ],
)
def test_repair_changes_only_the_misgendered_words(cases, tmp_path, name, encoding):
    path = cases / "files" / name
    expected = path.read_bytes().decode(encoding).replace("Es un", "Es una").replace("ingeniero", "ingeniera")
    assert repair_to_bytes(path, tmp_path) == expected.encode(encoding) != path.read_bytes()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("octal-escape.po", [("She is an engineer here.", "Es un ingeniero aquí.")]),
        ("adjacent-strings.po", [ENGINEER_PAIR]),
        ("code-point.xlf", [ENGINEER_PAIR]),
        ("paragraph-tags.tmx", [("Her name Her job", "Su nombre Su empleo")]),
        ("sub-flow.xlf", [("See  here.", "Mira  aquí."), ENGINEER_PAIR]),
        ("gettext-header.xlf", [ENGINEER_PAIR]),
        ("repeated-language.tmx", [ENGINEER_PAIR, ("Hello", "Hola"), ("Hello", "Buenas")]),
        (
            "header-mexican-spanish.csv",
            [ENGINEER_PAIR, ("The doctor said that she was busy.", "El médico dijo que estaba ocupado.")],
        ),
    ],
)
def test_all_text_is_read(cases, name, expected):
    assert read_with_skips(cases / "files" / name) == (expected, {})


def test_words_with_accelerators_are_repaired(cases, tmp_path):
    path = cases / "files/accelerator.po"
    expected = (
        path.read_text().replace("un in_geniero", "una in_geniera").replace("un &médico", "una &médica")
    )
    assert repair_to_bytes(path, tmp_path).decode() == expected


def test_other_target_language_is_counted(cases):
    skipped = {"other_language_segments": {"count": 1, "examples": ["file b, unit 1"]}}
    assert read_with_skips(cases / "files/two-target-languages.xlf") == ([ENGINEER_PAIR], skipped)


def test_sheet_without_header_is_named(cases):
    _, skipped = read_with_skips(cases / "files/sheet-without-header.xlsx")
    assert skipped == {"sheets": {"count": 1, "examples": ["Two"]}}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (
            "untranslated-member.sdlppx",
            "1 untranslated archive member: es-ES/a.sdlxliff.*1 archive member in other languages: pl-PL",
        ),
        ("target-xml-lang.xlf", "into fr, not from en into es"),
        ("post-edit.csv", "'MT' and 'Post-edit'; select one with --target-column"),
    ],
)
def test_error_message_names_the_reason(cases, name, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs([cases / "files" / name]))


@pytest.mark.parametrize(
    ("name", "hint", "correction"),
    [
        ("target-language-en.xlf", "correct its target-language", ('t-language="en"', 't-language="es"')),
        ("control-reference.tmx", "line 4.*replace it with a space", ("&#xB;", " ")),
    ],
)
def test_applying_the_error_hint_makes_the_file_readable(cases, tmp_path, name, hint, correction):
    path = cases / "files" / name
    with pytest.raises(InputError, match=hint):
        list(read_pairs([path]))
    (tmp_path / name).write_text(path.read_text().replace(*correction))
    assert next(read_pairs([tmp_path / name])) == ENGINEER_PAIR


@pytest.mark.parametrize("column", ["Post-edit", "post-EDIT", "3"])
def test_option_selects_the_target_column(cases, tmp_path, column):
    path, options = cases / "files/post-edit.csv", ReadOptions(target_column=column)
    assert list(read_pairs([path], options=options)) == [ENGINEER_PAIR]
    rewrite(path, tmp_path / "a.csv", {0: "Es una ingeniera."}, options=options)
    assert (tmp_path / "a.csv").read_text() == path.read_text().replace("un ingeniero", "una ingeniera")


@pytest.mark.parametrize("operation", [equimt.audit, equimt.repair])
@pytest.mark.parametrize("has_suffix", [True, False])
@pytest.mark.parametrize("pattern", ["{}.ftl", "order_{}.xml", "{}.srt", "app_{}.arb"])
def test_application_files_are_rejected_as_line_aligned_text(cases, tmp_path, operation, has_suffix, pattern):
    source, target = (cases / "apps" / pattern.format(language) for language in ("en", "es"))
    if not has_suffix:
        source, target = source.copy(tmp_path / "en.txt"), target.copy(tmp_path / "es.txt")
    with pytest.raises(InputError, match="cannot be read as one sentence per line"):
        operation(src=source, hyp=target, lang="es")
