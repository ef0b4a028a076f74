"""Tests of the repair command, its Python API and its stage."""

# ruff: noqa: E501
import json
import subprocess
import sys
from html import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from equimt.api.repair import repair
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.parallel.reader import read_pairs
from equimt_debias.repair.translations import run_stage
from equimt_debias.settings import RepairSettings
from repair.sentences import GENDERED_TEMPLATES, render_misgendered, render_template

SOURCES = ["She is an engineer.", "", "The doctor left.", "I am tired."]
MISGENDERED = ["  Es un ingeniero. ", "", "El médico se fue.", "Estoy cansado."]
REPAIRED = ["  Es una ingeniera. ", *MISGENDERED[1:]]

FILE_TEMPLATES = {
    "a.xlf": """<?xml version="1.0"  encoding="utf-8" standalone="no"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version='1.2'><!-- comment -->
<file source-language="en"   target-language="es-MX"><body>
<trans-unit id="1"><source>We called the <g id="1">architect</g> Laura Ruiz<x id="2"/>.</source>
<target state='final' a=">">Llamamos [a la|al] <g id="1">[arquitecta|arquitecto]</g> Laura Ruiz<x id="2"/>.</target><note></note></trans-unit>
<trans-unit id="2"><source>&quot;Open&quot; &#38; close</source><target>&quot;Abrir&quot; &#38; cerrar</target></trans-unit>
<trans-unit id="3"><source>She is the owner.</source><target><![CDATA[Es <b>[la dueña|el dueño]</b>.]]></target></trans-unit>
</body></file></xliff>
""",
    "a.tmx": """<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx version="1.4"><header srclang="en" /><body>
<tu><tuv xml:lang="en"><seg>She is <bpt i="1">&lt;b&gt;</bpt>tired<ept i="1">&lt;/b&gt;</ept>.</seg></tuv>
<tuv xml:lang="pt"><seg>Está cansado.</seg></tuv>
<tuv xml:lang="es"><seg>Está
  <bpt i="1">&lt;b&gt;</bpt>[cansada|cansado]<ept i="1">&lt;/b&gt;</ept>.</seg></tuv></tu></body></tmx>""",
    "a.po": """msgid ""
msgstr "Language: es\\nContent-Type: text/plain; charset=UTF-8\\n"

#~ msgid "She is tired."
#~ msgstr "Está cansado."

#: b.py:2 a.py:1
msgid "A line that is longer than gettext would leave it, which must not be wrapped anew when the file is saved"
msgstr "Una línea más larga de lo que gettext la dejaría, que no debe partirse de nuevo al guardar el archivo"

#. a comment
#| msgid "Old"
msgctxt "profile"
msgid "She is the new owner of %(name)s.\\n"
msgstr ""
"Es [la \\"nueva\\" |el \\"nuevo\\" ]"
"[dueña|dueño] de %(name)s.\\n"

msgid "She was invited %d time."
msgid_plural "She was invited %d times."
msgstr[0] "Fue [invitada|invitado] %d vez."
msgstr[1] "Fue [invitada|invitado] %d veces."

#, fuzzy
msgid "She is ill."
msgstr "Está enfermo."
""",
    "a.csv": 'Delivery 7\n\nid;Spanish;English;note\n1;"Es [una abogada|un abogado]; y rica.";She is a lawyer, and rich.;el abogado\n'
    '2;"Hola";"Hello";\n',
}


@pytest.fixture
def line_file_arguments(tmp_path):
    write_lines(tmp_path / "en", SOURCES)
    write_lines(tmp_path / "es", MISGENDERED)
    return "--lang", "es", "--src", tmp_path / "en", "--hyp", tmp_path / "es"


def test_repaired_lines_go_to_stdout_and_changes_to_stderr(cli, line_file_arguments):
    process = cli("repair", *line_file_arguments, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert process.stdout.split("\n") == [*REPAIRED, ""]
    assert 'line 1: engineer is feminine ("She"): un -> una, ingeniero -> ingeniera\n' in process.stderr
    assert "repaired 1 of 4 lines\n" in process.stderr
    assert (
        "equimt_gender" in process.stderr and "torch" not in process.stderr and "numpy" not in process.stderr
    )


def test_json_and_rows_list_the_same_changes(cli, line_file_arguments, tmp_path):
    process = cli(
        "repair",
        *line_file_arguments,
        "--speaker",
        "f",
        "--json",
        "--rows",
        tmp_path / "rows",
        "-o",
        tmp_path / "out",
    )
    result = json.loads(process.stdout)
    assert (result["lines"], result["changed_lines"], result["changed_words"]) == (4, 2, 3)
    assert result["changes"] == list(map(json.loads, read_lines(tmp_path / "rows")))
    assert result["changes"][1] == {
        "line": 4,
        "place": None,
        "entity": "I",
        "gender": "f",
        "cue": None,
        "words": [{"old": "cansado", "new": "cansada", "span": [6, 13]}],
        "source": "I am tired.",
        "translation": "Estoy cansado.",
        "repaired": "Estoy cansada.",
        "source_offset": 0,
        "target_offset": 0,
        "left": None,
        "confidence": "established",
        "applied": True,
        "proposed": "Estoy cansada.",
    }
    assert list(read_lines(tmp_path / "out")) == result["translations"] == [*REPAIRED[:3], "Estoy cansada."]


def test_unsupported_language_exits_with_code_2(cli, line_file_arguments):
    process = cli("repair", "--lang", "fr", *line_file_arguments[2:], code=2)
    assert "Spanish (es) only, not 'fr'" in process.stderr and not process.stdout


@pytest.mark.parametrize(
    ("translations", "language"),
    [
        (["Elle est ingénieur dans une usine.", "Il ne travaille pas."], "French"),
        (["Ela é uma engenheira em uma fábrica.", "Ele não trabalha."], "Portuguese"),
        (["Она инженер на заводе.", "Он не работает."], "another script"),
        (["She is an engineer in a factory.", "He does not work."], "English"),
    ],
)
def test_translations_in_another_language_raise_input_error(translations, language):
    with pytest.raises(InputError, match=f"looks like {language},"):
        repair(lang="es", src=["She is an engineer in a factory.", "He does not work."], hyp=translations)


def test_language_check_accepts_quoted_titles_and_untranslated_lines():
    title = "It Is Not for You and Her"
    result = repair(
        lang="es",
        src=[title] * 9 + [f"She is the author of {title}."],
        hyp=[title] * 9 + [f"Es autor de {title}."],
    )
    assert result.repaired == {10: f"Es autora de {title}."}


def test_change_has_location_in_bilingual_file(tmp_path):
    (tmp_path / "a.xlf").write_text(
        render_template(FILE_TEMPLATES["a.xlf"], "m").replace('id="3"', 'id="&lt;owner"'), "utf-8"
    )
    result = repair(tmp_path / "a.xlf", lang="es")
    change = result.to_dict()["changes"][1]
    assert (change["line"], change["place"]) == (3, "unit <owner")
    assert "\nunit <owner: owner is feminine" in result.format_text()
    assert "<td>unit &lt;owner</td>" in result._repr_html_()


@pytest.mark.parametrize("file_format", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
@pytest.mark.parametrize("name", FILE_TEMPLATES)
def test_bilingual_file_is_byte_identical_outside_edits(tmp_path, name, file_format):
    encoding, newline = file_format
    original_bytes, expected_bytes = (
        render_template(FILE_TEMPLATES[name], gender).replace("\n", newline).encode(encoding)
        for gender in "mf"
    )
    (tmp_path / name).write_bytes(original_bytes)
    repair(tmp_path / name, lang="es", output=tmp_path / f"new-{name}")
    assert (tmp_path / f"new-{name}").read_bytes() == expected_bytes
    assert (tmp_path / name).read_bytes() == original_bytes


def test_repaired_file_goes_to_stdout_without_output_option(tmp_path):
    path = tmp_path / "a.tmx"
    path.write_text(render_template(FILE_TEMPLATES["a.tmx"], "m"), encoding="utf-16")
    command = [sys.executable, "-m", "equimt", "repair", "--lang", "es", path]
    process = subprocess.run(command, capture_output=True, check=True)
    assert process.stdout == render_template(FILE_TEMPLATES["a.tmx"], "f").encode("utf-16")
    assert process.stderr.endswith(
        b"a.tmx is unchanged: the result was written to standard output; -o saves it\n"
    )


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        (
            "She is the owner of {0}, %1$s and {{ user }}.",
            "Es [la dueña|el dueño] de {0}, %1$s y {{ usuario }}.",
        ),
        (
            "She is a <a>lawyer</a>.",
            'Es [una|un] <a href="/el/abogado" title="el abogado">[abogada|abogado]</a>.',
        ),
        (
            "She was invited {n, plural, other {# times}}.",
            "Fue [invitada|invitado] {n, plural, other {# veces}}.",
        ),
        (
            "The owner said {g, select, f {she left} other {they left}}.",
            "El dueño dijo {g, select, other {que se fue}}.",
        ),
        ("She is tired of <code>x</code>.", "Está [cansada|cansado] de <code>x</code>."),
        ("She is <code>tired</code>.", "Ella está <code>cansado</code>."),
        ("She is a Director.", 'Es un <span class="role" translate="no">Director</span>.'),
    ],
)
def test_markup_and_placeholders_are_preserved(source, translation):
    result = repair(lang="es", src=[source], hyp=[render_template(translation, "m")])
    assert result.translations == [render_template(translation, "f")]


def test_workbook_repair_preserves_other_cells_and_styles(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (
        ["en", "es", "old"],
        ["She is a judge.", "Es un juez.", "Es un juez."],
        ["Sum", "Suma", "=1+1"],
    ):
        workbook.active.append(row)
    workbook.active["B2"].font = openpyxl.styles.Font(bold=True)
    workbook.save(tmp_path / "a.xlsx")
    repair(tmp_path / "a.xlsx", lang="es", output=tmp_path / "b.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert list(sheet.values)[1:] == [
        ("She is a judge.", "Es una jueza.", "Es un juez."),
        ("Sum", "Suma", "=1+1"),
    ]
    assert sheet["B2"].font.bold


@given(
    st.sampled_from([pair for pair in GENDERED_TEMPLATES if "<" not in pair[1]]),
    st.sampled_from("fm"),
    st.data(),
)
def test_repair_handles_inline_tags_and_line_wraps_at_any_word_boundary(tmp_path_factory, pair, gender, data):
    source, translation, expected = (
        render_template(pair[0], gender),
        render_misgendered(pair[1], gender),
        render_template(pair[1], gender),
    )
    word_boundaries = [
        0,
        *(
            index + offset
            for index, character in enumerate(translation)
            if character == " "
            for offset in (0, 1)
        ),
        len(translation),
    ]
    start, end = sorted(
        data.draw(st.tuples(st.sampled_from(word_boundaries), st.sampled_from(word_boundaries)))
    )
    text_runs, directory = (
        (translation[:start], translation[start:end], translation[end:]),
        tmp_path_factory.mktemp("markup"),
    )
    target = '{}<g id="1">{}</g>{}'.format(*map(escape, text_runs))
    xliff = (
        f"<xliff><trans-unit><source>{escape(source)}</source><target>{target}</target></trans-unit></xliff>"
    )
    (directory / "a.xlf").write_text(xliff, encoding="utf-8")
    (directory / "a.po").write_text(
        'msgid "{}"\nmsgstr "{}"\n"{}"\n"{}"\n'.format(source, *text_runs), encoding="utf-8"
    )
    for name in ("a.xlf", "a.po"):
        repair(directory / name, lang="es", output=directory / f"new-{name}", apply_suggestions=True)
        assert list(read_pairs([directory / f"new-{name}"])) == [(source, expected)]
    assert len(etree.parse(directory / "new-a.xlf").findall(".//g")) == 1


def test_gender_table_applies_to_one_line_or_all_lines(tmp_path):
    (tmp_path / "people.csv").write_text("Entity;Gender;Line\ndoctor;Female;\nDoctor;n;2.0\nKim;f;\n")
    src = ["The doctor left.", "The doctor left.", "Kim is a lawyer and is tired."]
    hyp = ["El médico se fue.", "El médico se fue.", "Kim es abogado y está cansado."]
    result = repair(lang="es", src=src, hyp=hyp, genders=tmp_path / "people.csv")
    assert result.translations == ["La médica se fue.", hyp[1], "Kim es abogada y está cansada."]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("entity,gender\ndoctor,x\n", "row 2: invalid gender 'x'"),
        ("entity,gender,line\ndoctor,f,9\n", "not a number from 1 to 4"),
        ("entity,gender,line\ndoctor,f,1\n", "'doctor' is not in line 1"),
        ("entity,gender\ndocter,f\n", "'docter' is not in any line"),
        ("entity,gender\ndoctor,f\ndoctor,m\n", "row 3: 'doctor' has a conflicting gender"),
        ("entity,gender\n,f\n", "`entity` value is empty"),
        ("entity,gender\n", "no data rows"),
        ("who,gender\ndoctor,f\n", "missing: entity"),
    ],
)
def test_invalid_gender_table_raises_input_error(tmp_path, table, message):
    (tmp_path / "people.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        repair(lang="es", src=SOURCES, hyp=MISGENDERED, genders=tmp_path / "people.csv")


def test_suite_provides_sources_and_gold_genders(tmp_path):
    (tmp_path / "suite.csv").write_text("source,entity,gender\nThe doctor saw the lawyer.,lawyer,f\n")
    arguments = {"lang": "es", "suite": tmp_path / "suite.csv", "hyp": ["El médico vio al abogado."]}
    assert repair(**arguments).changes == []
    assert repair(**arguments, gold=True).translations == ["El médico vio a la abogada."]


def test_invalid_arguments_raise_input_error_and_overwrite_nothing(tmp_path):
    path, output_path = tmp_path / "a.po", tmp_path / "out.po"
    path.write_text(render_template(FILE_TEMPLATES["a.po"], "m"), encoding="utf-8")
    output_path.write_text("original")
    for arguments, message in [
        ({"file": path, "output": path}, "would be overwritten; specify another path for -o"),
        ({"file": path, "rows": tmp_path / "rows.XLSX"}, "JSON Lines, not .XLSX; name it rows.jsonl"),
        ({"file": path, "output": output_path, "rows": output_path}, "would be overwritten"),
        ({"file": path, "output": tmp_path / "a.xlsx"}, "must end in .po"),
        ({"file": path, "src": SOURCES}, "not --src and a bilingual file"),
        ({"src": SOURCES, "hyp": path}, "pass it as the only input"),
        ({"src": SOURCES}, "specify the translations"),
        ({"src": SOURCES, "hyp": MISGENDERED[:2], "rows": output_path}, "has 2 lines but the source has 4"),
        ({"src": SOURCES, "hyp": MISGENDERED, "output": output_path}, "written as plain lines"),
        ({"src": SOURCES, "hyp": MISGENDERED, "gold": True}, "--suite"),
        ({"src": SOURCES, "hyp": MISGENDERED, "speaker": "x"}, "f or m"),
    ]:
        with pytest.raises(InputError, match=message):
            repair(lang="es", **arguments)
    assert (output_path.read_text(), path.read_text(encoding="utf-8")) == (
        "original",
        render_template(FILE_TEMPLATES["a.po"], "m"),
    )


def test_html_representation_escapes_user_text():
    result = repair(lang="es-AR", src=["She is a lawyer. <script>"], hyp=["Es abogado. <script>\x1b"])
    assert "<del>abogado</del> <ins>abogada</ins>. &lt;script&gt;" in result._repr_html_()
    assert "<script>" not in result._repr_html_()
    assert repr(result).endswith("repaired 1 of 1 line")


def test_stage_repairs_every_text_input(make_context, tmp_path):
    inputs = {"translations": tmp_path / "out"}
    for name in ("test/news", "suite/occupations"):
        inputs[f"text/{name}"] = tmp_path / name
        write_lines(tmp_path / name, SOURCES)
        write_lines(tmp_path / "out" / f"{name}.txt", MISGENDERED)
    context = make_context(inputs)
    run_stage(RepairSettings(), context)
    assert [list(read_lines(path)) for path in context.output.glob("*/*.txt")] == [REPAIRED, REPAIRED]
