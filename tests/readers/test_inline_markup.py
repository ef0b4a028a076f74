"""Tests of XLIFF inline elements and keyboard accelerators."""

import pytest

from equimt_core.parallel import rewrite
from equimt_core.parallel.accelerators import find_accelerator
from equimt_core.parallel.reader import read_bilingual_segments


def write_xliff(directory, source, target="Hola"):
    original_data = '<originalData><data id="d">&lt;p></data></originalData>'
    segment = f"<segment><source>{source}</source><target>{target}</target></segment>"
    (path := directory / "a.xlf").write_text(f"<xliff><unit>{original_data}{segment}</unit></xliff>")
    return path


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<x id="INTERPOLATION" equiv-text="{{ user }}"/> is here', "{INTERPOLATION} is here"),
        ("Ask <ph id='1'>%s</ph>'s aunt", "Ask {1}'s aunt"),
        ('<x id="START_BOLD_TEXT"/> She <x id="CLOSE_BOLD_TEXT"/>.', "She ."),
        ('Hi <x id="1" ctype="lb"/> there', "Hi  there"),
        ('Hi <ph id="1" type="fmt"/> there', "Hi  there"),
        ('See <ph id="1">&lt;img/></ph>.', "See ."),
        ('engi<ph id="1">&lt;b></ph>neer', "engineer"),
        ('engi<g id="1">neer</g>', "engineer"),
        ('one<x id="1"/><g id="2">two</g>', "one two"),
        ('<g ctype="x-html-li">one</g><g ctype="x-html-li">two</g>', "one two"),
        ('<pc dataRefStart="d">One.</pc><pc dataRefStart="d">¿Two?</pc>', "One. ¿Two?"),
        ('one<cp hex="D800"/>two', "one\ufffdtwo"),
    ],
    ids=range(12),
)
def test_inline_elements_become_placeholders_spaces_or_nothing(tmp_path, source, expected):
    [segment] = read_bilingual_segments(write_xliff(tmp_path, source))
    assert segment.source == expected


def test_sub_flows_are_paired_by_their_code_id(tmp_path):
    first, second = '<ph id="1"><sub>{}</sub></ph>', '<ph id="2"><sub>{}</sub></ph>'
    source = first.format("cat") + second.format("dog") + '<ph id="3"><sub>bird</sub></ph>'
    skipped = {}
    segments = read_bilingual_segments(
        write_xliff(tmp_path, source, second.format("perro") + first.format("gato")), skipped=skipped
    )
    assert [segment[:2] for segment in segments] == [("cat", "gato"), ("dog", "perro")]
    assert skipped["untranslated_segments"]["count"] == 1


def test_edits_in_repetitive_text_stay_inside_their_tags(tmp_path):
    path = write_xliff(tmp_path, "Hello", "<g>Es el abogado.</g> " * 2000)
    sentences = ["Es la abogada." if index % 3 else "Es el abogado." for index in range(2000)]
    rewrite(path, path, {0: " ".join(sentences)})
    is_exact = "".join(f"<g>{sentence}</g> " for sentence in sentences) in path.read_text()
    assert is_exact


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("_Save", "_Guardar", "_"),
        ("E&xit", "Sa&lir", "&"),
        ("Hello {user_name}", "Hola {user_name}", None),
        ("Call AT&T", "Llama a AT&T", None),
        ("a&nbsp;cat", "un&nbsp;gato", None),
        ("Cats & dogs", "Gatos & perros", None),
        ("_really_", "_muy_", None),
    ],
)
def test_find_accelerator_ignores_identifiers_and_entities(source, target, expected):
    assert find_accelerator(source, target) == expected
