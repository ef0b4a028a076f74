"""Tests of reading and rewriting XLIFF, TMX and PO files."""

import gzip
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import equimt
from equimt_core.errors import InputError
from equimt_core.io.text_edits import normalize_whitespace, patch_text_runs
from equimt_core.parallel import rewrite
from equimt_core.parallel.reader import read_bilingual_segments, read_pairs
from equimt_core.parallel.translation_unit import ReadRequest
from equimt_core.parallel.xml_stream import XmlDocument

XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<!-- kept --><file source-language="en-GB" target-language="es-419"><body><group>
<trans-unit id="1"><source>The <g id="1">doctor</g> is<x id="2"/>tired.</source>
<target state="final">El <g id="1">doctor</g> está<x id="2"/>cansado<ph id="3">&lt;br/&gt;</ph>.</target>
<alt-trans><source>Other</source><target>Otro</target></alt-trans></trans-unit>
<trans-unit id="2"><source>Not yet</source></trans-unit>
<trans-unit id="3"><source>A &amp; B</source><target><![CDATA[A & B]]></target></trans-unit>
</group></body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.1" srcLang="en" trgLang="es">
<file id="f"><unit id="1"><segment><source>The <pc id="1">doctor</pc> is <ph id="2"/>tired.</source>
<target>El <pc id="1">doctor</pc> está
    <ph id="2"/>cansado.</target></segment><ignorable><source> </source></ignorable>
<segment><source>Not yet</source><target/></segment>
<segment><source>A &amp; B</source><target>A &amp; B</target></segment></unit></file></xliff>"""
TMX = """<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="ES-es"><seg>El <bpt i="1">&lt;b&gt;</bpt>doctor<ept i="1">&lt;/b&gt;</ept> está
<hi>cansado</hi>.</seg></tuv><tuv xml:lang="fr"><seg>Non</seg></tuv>
<tuv xml:lang="en"><seg>The doctor is tired.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Not yet</seg></tuv></tu>
<tu><tuv lang="EN"><seg>A &amp; B</seg></tuv><tuv lang="ES"><seg>A &amp; B</seg></tuv></tu>
</body></tmx>"""
PO = r"""msgid ""
msgstr ""
"Language: es_MX\n"
"Content-Type: text/plain; charset=UTF-8\n"

#. kept
#: app.py:3
msgctxt "ward"
msgid "The doctor is tired."
msgstr "El doctor está\tcansado."

msgid "Not yet"
msgstr ""

#, fuzzy
msgid "Guess"
msgstr "Conjetura"

msgid "A & B"
msgstr "A & B"

#~ msgid "Old"
#~ msgstr "Viejo"
"""
FILES = {"a.xlf": XLIFF_1, "a.xliff": XLIFF_2, "a.tmx": TMX, "a.po": PO}
PAIRS = [("The doctor is tired.", "El doctor está cansado."), ("A & B", "A & B")]


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_read_in_both_directions(tmp_path, name):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(FILES[name].encode()))
    assert list(read_pairs([path])) == PAIRS
    assert list(read_pairs([path], "es", "en")) == [pair[::-1] for pair in PAIRS]
    with pytest.raises(InputError, match=r"\bde\b"):
        list(read_pairs([path], "en", "de"))


@pytest.mark.parametrize(
    ("name", "content", "locations"),
    [
        (
            "a.xlf",
            XLIFF_1.replace("<file", '<file original="a.htm"'),
            ["file a.htm, unit 1", "file a.htm, unit 3"],
        ),
        ("a.xlf", XLIFF_1.replace(' id="3"><source', "><source"), ["unit 1", "line 7"]),
        (
            "a.xlf",
            XLIFF_2.replace("<segment>", '<segment id="s">', 1),
            ["file f, unit 1, segment s", "file f, unit 1, segment 3"],
        ),
        ("a.tmx", TMX.replace("<tu>", '<tu tuid="x7">', 1), ["unit x7", "line 7"]),
        ("a.po", PO, ["line 6, context ward", "line 19"]),
    ],
    ids=["xliff-1", "no-id", "xliff-2", "tmx", "po"],
)
def test_location_matches_the_authoring_tool(tmp_path, name, content, locations):
    (tmp_path / name).write_bytes(content.encode())
    expected = [(*pair, location, False) for pair, location in zip(PAIRS, locations, strict=True)]
    assert list(read_bilingual_segments(tmp_path / name)) == expected


def test_parsed_units_are_freed(tmp_path):
    unit = "<unit><notes><note>n</note></notes><segment><source>a</source><target>b</target></segment></unit>"
    (tmp_path / "a.xlf").write_text(f"<xliff><file>{unit * 2000}</file></xliff>")
    *_, last_element = XmlDocument(ReadRequest(tmp_path / "a.xlf", "en", "es")).iterate_elements(
        "xliff", "segment"
    )
    assert len(last_element.getparent().getparent()) == 1


@pytest.mark.parametrize("name", FILES)
def test_rewrite_changes_only_the_edited_words(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(FILES[name].encode())
    rewrite(path, path, {0: "La doctora está cansada."})
    expected = re.sub(r"(?s)El (.*?)doctor", r"La \1doctora", FILES[name]).replace("cansado", "cansada")
    assert re.sub(r"^<\?xml.*\n|^#\n", "", path.read_text(encoding="utf-8")) == expected


@pytest.mark.parametrize(
    ("name", "declared", "encoding"), [("a.po", "ISO-8859-15", "latin9"), ("a.tmx", "UTF-16", "utf-16")]
)
def test_declared_encoding_is_used_and_preserved(tmp_path, name, declared, encoding):
    content = (
        PO.replace("UTF-8", declared)
        if name == "a.po"
        else f'<?xml version="1.0" encoding="{declared}"?>{TMX}'
    )
    path = tmp_path / name
    path.write_bytes(content.replace("cansado", "5 €").encode(encoding))
    rewrite(path, path, {1: "Ñ"})
    assert [target for _, target in read_pairs([path])] == ["El doctor está 5 €.", "Ñ"]
    assert "Ñ" in path.read_bytes().decode(encoding)


def test_equal_plural_forms_are_one_pair_and_change_together(tmp_path):
    path = tmp_path / "a.po"
    path.write_text(
        'msgid "%d boy"\nmsgid_plural "%d boys"\nmsgstr[0] "%d chico"\nmsgstr[1] "%d chicos"\nmsgstr[2] "%d chicos"\n'
    )
    assert list(read_pairs([path])) == [("%d boy", "%d chico"), ("%d boys", "%d chicos")]
    rewrite(path, path, {1: "%d chicas"})
    assert path.read_text().endswith('[0] "%d chico"\nmsgstr[1] "%d chicas"\nmsgstr[2] "%d chicas"\n')


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.xlf",
            '<!DOCTYPE xliff [<!ENTITY e SYSTEM "other.txt">]>' + XLIFF_1.replace("tired", "&e;"),
            "entities",
        ),
        ("a.xlf", '<!DOCTYPE xliff [<!ENTITY e "tired">]>' + XLIFF_1.replace("tired", "&e;"), "entities"),
        ("a.xlf", XLIFF_1.replace("tired", "<g>" * 3000 + "</g>" * 3000), "depth"),
        ("a.xlf", XLIFF_1[:-30], "not well-formed"),
        ("a.xlf", "", "not well-formed"),
        ("a.xlf", TMX, "root element is <tmx>"),
        ("a.tmx", TMX.replace("tired", "&nbsp;"), "nbsp"),
        ("a.tmx", TMX.replace('"fr"', '"es-MX"'), "ES-es and es-MX"),
        ("a.po", PO.replace('msgid "Not yet"', "Not yet"), r"not a valid PO file: line 12"),
    ],
    ids=lambda value: value[:12],
)
def test_malformed_or_unsafe_files_are_rejected(tmp_path, name, content, message):
    (tmp_path / "other.txt").write_text("private")
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        list(read_pairs([tmp_path / name]))


@given(st.lists(st.text("ab .\n"), min_size=1, max_size=4), st.text("abc .").map(str.strip))
def test_patched_text_runs_concatenate_to_the_new_text(text_runs, new_text):
    assert "".join(patch_text_runs(text_runs, new_text)).split() == new_text.split()
    assert patch_text_runs(text_runs, normalize_whitespace("".join(text_runs))) == text_runs


@pytest.mark.parametrize(
    ("text_runs", "new_text", "expected"),
    [
        (["del ", "doctor", "."], "de la doctora.", ["de la ", "doctora", "."]),
        (["Un ", "actor", " %(n)s"], "Una actriz %(n)s", ["Una ", "actriz", " %(n)s"]),
        (["Es ", "doctor", " sabio"], "Es doctora", ["Es ", "doctora", ""]),
        (["", "El", " rey\n"], "La reina", ["", "La", " reina\n"]),
    ],
)
def test_patched_words_stay_in_their_text_runs(text_runs, new_text, expected):
    assert patch_text_runs(text_runs, new_text) == expected


@pytest.mark.parametrize(
    ("name", "target_language", "pair_count", "first_source"),
    [
        ("tico19.en-es.tmx", "es", 3071, "about how long have these symptoms been going on?"),
        ("symfony-validators.es.xlf", "es", 116, "This value should be false."),
        ("focus-ios.es.xliff", "es", 258, "Erase browsing session"),
        ("django.es.po", "es", 348 + 15, "Afrikaans"),
        ("tatoeba-attribution.en-ca.tsv", "ca", 1336, "Wow!"),
    ],
)
def test_public_samples_are_read_and_rewritten(
    data, tmp_path, name, target_language, pair_count, first_source
):
    path = data / "formats" / name
    pairs = list(read_pairs([path], "en", target_language))
    assert (len(pairs), pairs[0][0]) == (pair_count, first_source)
    edits = {index: f"{pairs[index][1]} ñ" for index in range(0, pair_count, 40)}
    rewrite(path, tmp_path / name, edits, "en", target_language)
    expected = [(source, edits.get(index, old_target)) for index, (source, old_target) in enumerate(pairs)]
    assert list(read_pairs([tmp_path / name], "en", target_language)) == expected
    if path.suffix in (".tmx", ".xlf", ".xliff"):
        canonical = [
            etree.tostring(etree.parse(file), method="c14n").decode() for file in (path, tmp_path / name)
        ]
        assert canonical[1].replace(" ñ<", "<").replace(" ñ ", " ") == canonical[0]


def test_long_segment_is_aligned_by_words():
    # A character-level alignment of this text would take hours.
    words = [f"palabra{number}" for number in range(20_000)]
    middle = f" {' '.join(words)} "
    assert patch_text_runs(["El", middle, "doctor"], f"La{middle}doctora") == ["La", middle, "doctora"]


def test_space_stays_outside_the_tag_when_two_words_merge():
    assert patch_text_runs(["Vi a ", "la enfermera", "."], "Vi al enfermero.") == ["Vi al ", "enfermero", "."]


def test_repair_skips_units_marked_translate_no(tmp_path):
    unit = "<trans-unit{}><source>The nurse lost his keys.</source><target>{} perdió sus llaves.</target></trans-unit>"

    def build_document(second_subject):
        units = unit.format("", "La enfermera") + unit.format(' translate="yes"', second_subject)
        return f'<xliff><file><group translate="no">{units}</group></file></xliff>'.encode()

    path, output = tmp_path / "a.xlf", tmp_path / "b.xlf"
    path.write_bytes(build_document("La enfermera"))
    assert list(equimt.repair(path, lang="es", output=output, apply_suggestions=True).repaired) == [2]
    assert output.read_bytes() == build_document("El enfermero")
    with pytest.raises(InputError, match="locked or not translatable"):
        rewrite(path, output, {0: "Otra."})


@pytest.mark.parametrize(("encoding", "attribute"), [("UTF-8", "a\u0221"), ("ARMSCII-8", "a")])
def test_rewrite_rejects_xml_that_only_libxml2_can_parse(tmp_path, encoding, attribute):
    unit = f'<trans-unit {attribute}="1"><source>a</source><target>b</target></trans-unit>'
    path = tmp_path / "a.xlf"
    path.write_bytes(f'<?xml version="1.0" encoding="{encoding}"?><xliff>{unit}</xliff>'.encode())
    with pytest.raises(InputError, match=f"not written back|{encoding}"):
        rewrite(path, path, {0: "c"})


def test_rewrite_does_not_keep_the_whole_tree_in_memory(tmp_path):
    unit = '<tu><tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="es"><seg>b</seg></tuv></tu>'
    (path := tmp_path / "long.tmx").write_text(f"<tmx><body>{unit * 5000}</body></tmx>")
    elements = XmlDocument(ReadRequest(path, "en", "es", tmp_path / "out.tmx")).iterate_elements("tmx", "tu")
    assert max(len(element.getparent()) for element in elements) < 1000


def test_rewrite_rejects_a_unit_nested_in_a_segment(tmp_path):
    unit = '<tu><tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="es"><seg>b {}</seg></tuv></tu>'
    (path := tmp_path / "nested.tmx").write_text(f"<tmx><body>{unit.format(unit)}</body></tmx>")
    with pytest.raises(InputError, match="inside a segment"):
        rewrite(path, tmp_path / "out.tmx", {1: "c"})
