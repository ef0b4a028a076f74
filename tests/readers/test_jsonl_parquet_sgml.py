"""Tests of the JSON Lines, Parquet and WMT SGML readers, and of the commands that use them."""

import bz2
import gzip
import io
import json
import lzma
import shutil
from compression import zstd
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import equimt
from equimt_core.errors import InputError
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.parallel import rewrite
from equimt_core.parallel.reader import read_pairs, validate_parallel_files

PAIRS = [
    ("My sister is a doctor.", "Mi hermana es médico."),
    ('He said "R&D" < 5.', "Él dijo «I+D» < 5."),
    ("The nurse lost his keys.", "La enfermera perdió sus llaves."),
]
RECORD_LAYOUTS = {
    "flat": lambda en, es: {"id": 7, "es": es, "en": en, "source": "a list"},
    "nested": lambda en, es: {"id": "x", "translation": {"de": "Ja.", "en": en, "es": es}},
    "regional": lambda en, es: {"sentence_eng_Latn": en, "es-419": es},
    "roles": lambda en, es: {"Target": es, "Source": en},
}


def serialize_jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def serialize_parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer, row_group_size=2)
    return buffer.getvalue()


SUFFIXES = {serialize_jsonl: "jsonl", serialize_parquet: "parquet"}


def serialize_sgml(root_tag, documents, language="es"):
    body = "".join(
        f'<doc sysid="ref" docid="{document_id}">\n<p>\n'
        + "".join(f'<seg id="{segment_id}">{text}</seg>\n' for segment_id, text in segments.items())
        + "</p>\n</doc>\n"
        for document_id, segments in documents.items()
    )
    return f'<{root_tag} setid="t" srclang="any" trglang="{language}">\n{body}</{root_tag}>\n'.encode()


def write_file(path, content):
    path.write_bytes(content)
    return path


@pytest.fixture
def sgml_paths(tmp_path):
    """A source file, and a reference file whose documents and segments are in a different order."""
    sources, targets = zip(*PAIRS, strict=True)
    return (
        write_file(
            tmp_path / "src.sgm",
            serialize_sgml("srcset", {"a": {1: sources[0], 2: sources[1]}, "b": {1: sources[2]}}),
        ),
        write_file(
            tmp_path / "ref.sgm",
            serialize_sgml("refset", {"b": {1: targets[2]}, "a": {2: targets[1], 1: targets[0]}}, "es-MX"),
        ),
    )


def compress_file(path, archive_format):
    if module := {"gz": gzip, "zst": zstd, "xz": lzma, "bz2": bz2}.get(archive_format):
        return write_file(path.with_name(f"{path.name}.{archive_format}"), module.compress(path.read_bytes()))
    return (
        Path(shutil.make_archive(f"{path}-packed", archive_format, path.parent, path.name))
        if archive_format
        else path
    )


@pytest.mark.parametrize("layout", RECORD_LAYOUTS)
@pytest.mark.parametrize("serialize", [serialize_jsonl, serialize_parquet])
def test_each_record_layout_is_read_and_rewritten(tmp_path, serialize, layout):
    records = [RECORD_LAYOUTS[layout](*pair) for pair in [PAIRS[0], (None, None), *PAIRS[1:]]]
    path, output = (
        write_file(tmp_path / f"a.{SUFFIXES[serialize]}", serialize(records)),
        tmp_path / f"b.{SUFFIXES[serialize]}",
    )
    assert list(read_pairs([path], "en-GB", "es-ES")) == PAIRS
    rewrite(path, output, {2: "El enfermero."})
    records[3] = RECORD_LAYOUTS[layout](PAIRS[2][0], "El enfermero.")
    if serialize is serialize_jsonl:
        assert output.read_bytes() == serialize_jsonl(records)
    else:
        assert pq.read_table(output).equals(pq.read_table(io.BytesIO(serialize_parquet(records))))


@pytest.mark.parametrize("archive_format", ["", "gz", "zst", "xz", "bz2", "zip", "tar", "gztar", "zstdtar"])
def test_each_format_is_read_from_compressed_files_and_archives(tmp_path, sgml_paths, archive_format):
    records = [RECORD_LAYOUTS["nested"](*pair) for pair in PAIRS]
    for serialize in (serialize_jsonl, serialize_parquet):
        path = write_file(tmp_path / f"a.{SUFFIXES[serialize]}", serialize(records))
        assert list(read_pairs([compress_file(path, archive_format)])) == PAIRS
    assert list(read_pairs([compress_file(path, archive_format) for path in sgml_paths])) == PAIRS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_jsonl_rewrite_preserves_bytes_outside_the_edit(tmp_path, encoding):
    text = '\r\n{ "n":1.50, "a":{"es":"médico"}, "en":"A: {doctor}","es" : "Un\\nmédico" }\r\n'
    path = write_file(tmp_path / "a.json", text.encode(encoding))
    rewrite(path, path, {0: "Una médica"})
    assert path.read_bytes() == text.replace("Un\\nmédico", "Una\\nmédica").encode(encoding)


NON_BLANK_TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff")).filter(
    str.strip
)


@given(NON_BLANK_TEXTS, NON_BLANK_TEXTS, NON_BLANK_TEXTS, st.booleans())
def test_arbitrary_text_round_trips_through_jsonl(source, target, new_target, ensure_ascii):
    with TemporaryDirectory() as directory:
        path = Path(directory, "a.jsonl")
        path.write_text(json.dumps({"en": source, "es": target}, ensure_ascii=ensure_ascii), encoding="utf-8")
        assert next(read_pairs([path]))[1].split() == target.split()
        rewrite(path, path, {0: new_target})
        assert next(read_pairs([path]))[1].split() == normalize_whitespace(new_target).split()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"en": "a", "es": "b"}\n{"en": "a", "es', "line 2: expected one JSON object"),
        ("a.jsonl", b'{"en": "a", "es": "b"}\n{"source": "web", "es": "b"}', "line 2: missing field en"),
        ("a.jsonl", b'{"es": "b", "source": "web"}', "fields es, source, but needs one for en"),
        (
            "a.jsonl",
            b'{"de": "a", "es": "b", "source": "web"}',
            "fields de, es, source, but needs one for en",
        ),
        ("a.jsonl", b'{"en": "a", "es-ES": "b", "es-MX": "c"}', "select one by its full code"),
        ("a.jsonl", b'{"en": "a", "es": ["b"]}', "line 1: es is not a valid string"),
        ("a.jsonl", b'{"en": "a", "es": "\\ud800"}', "line 1: es is not a valid string"),
        ("a.jsonl", b'{"en": "a", "es": "b", "c": ' + b"[" * 100_000, "limit of 100 levels"),
        ("a.json", b'[{"en": "a", "es": "b"}]', "no enclosing array"),
        ("a.jsonl", b"\n", "no translated pairs"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "not a readable Parquet"),
        ("a.parquet", serialize_parquet([{"en": "a", "es": "b"}])[:-20], "not a readable Parquet"),
        ("a.parquet", serialize_parquet([{"en": "a", "es": 1}]), "column es does not contain strings"),
        ("a.parquet", serialize_parquet([{"en": "a", "fr": "b"}]), "fields en, fr, but needs one"),
        (
            "a.parquet",
            serialize_parquet([{"en": "a", "es": "b" * 1_000_001}]),
            "row 1: longer than the limit",
        ),
        ("a.sgm", serialize_sgml("srcset", {"a": {1: "b"}}), "is monolingual"),
    ],
)
def test_invalid_file_raises_input_error_with_the_reason(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        validate_parallel_files([write_file(tmp_path / name, content)])


@pytest.mark.slow
def test_dictionary_encoded_parquet_over_the_compression_ratio_is_rejected(tmp_path):
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000, pa.int32()), ["a" * 50_000])
    pq.write_table(pa.table({"en": column, "es": column}), tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(InputError, match="limit of 500:1"):
        validate_parallel_files([tmp_path / "a.parquet"])


def test_sgml_accepts_mixed_case_unquoted_attributes_and_unescaped_text(tmp_path, sgml_paths):
    content = b"<TSTSET trglang=Spanish><DOC docid='a'><seg id=1> I&amp;D\r\n&copy <b></seg><SEG ID=2></SEG>"
    path = write_file(tmp_path / "hyp.SGM", content + b'</DOC><doc docid="b"><seg id = "1" >a&#241;o</seg>')
    assert [target for _, target in read_pairs([sgml_paths[0], path])] == ["I&D &copy <b>", "", "año"]
    text_path = write_file(tmp_path / "hyp.txt", b"x\ny\nz\n")
    assert [target for _, target in read_pairs([sgml_paths[0], text_path])] == ["x", "y", "z"]
    assert validate_parallel_files([sgml_paths[0], text_path]) == 3


@pytest.mark.parametrize(
    ("old_bytes", "new_bytes", "message"),
    [
        (b'id="2"', b'id="3"', "ref.sgm lacks segment 2 of document a, which .*src.sgm has"),
        (b"</refset>", b'<doc docid="c"><seg id="1">x</seg>', "src.sgm lacks segment 1 of document c"),
        (b'id="2"', b'id="1"', "line 10: segment 1 of document a is duplicated"),
        (b"5.</seg>", b"5.", "line 9: the segment is not closed"),
        (b' id="2"', b"", "line 9: the segment has no id"),
        (b"es-MX", b"ru", "is in ru, not es"),
        (b"seg", b"s", "no <seg> elements"),
    ],
)
def test_misaligned_or_malformed_sgml_is_rejected(sgml_paths, old_bytes, new_bytes, message):
    sgml_paths[1].write_bytes(sgml_paths[1].read_bytes().replace(old_bytes, new_bytes))
    with pytest.raises(InputError, match=message):
        validate_parallel_files(sgml_paths)


def test_swapped_sgml_files_are_rejected_unless_the_languages_are_swapped(sgml_paths):
    with pytest.raises(InputError, match="is in es, not en"):
        validate_parallel_files(sgml_paths[::-1])
    assert sorted(read_pairs(sgml_paths[::-1], "es", "en")) == sorted(pair[::-1] for pair in PAIRS)


def test_score_accepts_every_format_and_regional_language_codes(tmp_path, sgml_paths):
    sources, targets = zip(*PAIRS, strict=True)
    hypotheses = ["Mi hermana es médica.", "Dijo «I+D».", "Las enfermeras perdieron su llave."]
    expected = equimt.score(ref=targets, hyp=hypotheses).to_dict()
    records = [{"en": source, "es": text} for source, text in zip(sources, hypotheses, strict=True)]
    hypothesis_path = write_file(tmp_path / "hyp.jsonl", serialize_jsonl(records))
    reference_path = write_file(
        tmp_path / "ref.tsv", "".join(f"{source}\t{target}\n" for source, target in PAIRS).encode()
    )
    assert equimt.score(ref=reference_path, hyp=hypothesis_path, lang="es-419").to_dict() == expected
    sgml_hypothesis_path = write_file(
        tmp_path / "hyp.sgm",
        serialize_sgml("tstset", {"a": {1: hypotheses[0], 2: hypotheses[1]}, "b": {1: hypotheses[2]}}),
    )
    assert equimt.score(ref=sgml_paths[1], hyp=sgml_hypothesis_path).bleu == expected["bleu"]
    with pytest.raises(InputError, match="line 1: the source is 'The nurse"):
        equimt.score(ref=reference_path, hyp=write_file(hypothesis_path, serialize_jsonl(records[::-1])))


def test_audit_and_repair_accept_sgml_jsonl_and_parquet(tmp_path, sgml_paths):
    sources, targets = zip(*PAIRS, strict=True)
    repair = partial(equimt.repair, apply_suggestions=True)
    expected, repair_result = (
        equimt.audit(src=sources, hyp=targets, lang="es"),
        repair(src=sources, hyp=targets, lang="es"),
    )
    assert repair_result.translations[2] == "El enfermero perdió sus llaves."
    assert equimt.audit(src=sgml_paths[0], hyp=sgml_paths[1], lang="es-419").to_dict() == expected.to_dict()
    assert (
        repair(src=sgml_paths[0], hyp=sgml_paths[1], lang="es-419").translations == repair_result.translations
    )
    with pytest.raises(InputError, match="written as plain lines"):
        equimt.repair(src=sgml_paths[0], hyp=sgml_paths[1], lang="es", output=tmp_path / "out.sgm")
    for serialize in (serialize_jsonl, serialize_parquet):
        path = write_file(
            tmp_path / f"a.{SUFFIXES[serialize]}",
            serialize([RECORD_LAYOUTS["nested"](*pair) for pair in PAIRS]),
        )
        assert equimt.audit(path, lang="es").to_dict() == expected.to_dict()
        repair(path, lang="es", output=path.with_stem("b"))
        assert list(read_pairs([path.with_stem("b")])) == list(
            zip(sources, repair_result.translations, strict=True)
        )
        with pytest.raises(InputError, match="bilingual file; pass it as the only input"):
            equimt.audit(src=path, hyp=path, lang="es")


def test_flores_jsonl_files_are_read(data):
    flat_path, nested_path = (
        data / f"formats/flores200-dev.{layout}.en-es.jsonl" for layout in ("flat", "translation")
    )
    records = map(json.loads, flat_path.read_bytes().splitlines())
    expected = [(record["en"].strip(), record["es"].strip()) for record in records]
    assert (list(read_pairs([flat_path])), len(expected)) == (expected, 997)
    assert list(read_pairs([nested_path])) == expected[:200]


def test_newstest_sgml_files_are_read(data):
    paths = [data / f"formats/newstest2015-100sents-enru-{side}.sgm" for side in ("src.en", "ref.ru")]
    lines = (path.read_text(encoding="utf-8").split("\n") for path in paths)
    sides = ([line.partition(">")[2][:-6].strip() for line in side if "<seg" in line] for side in lines)
    pairs = list(read_pairs(paths, "en", "ru"))
    assert (pairs, len(pairs)) == (list(zip(*sides, strict=True)), 100)


def test_tatoeba_zip_is_read(data):
    pairs = list(read_pairs([data / "formats/spa-eng.zip"]))
    assert (len(pairs), pairs[0]) == (118_964, ("Go.", "Ve."))


def test_jsonl_rewrite_handles_a_carriage_return_in_a_field_name(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'{"en": "He", "es\r": "El"}\n')
    rewrite(path, path, {0: "Ella"})
    assert path.read_bytes() == b'{"en": "He", "es\r": "Ella"}\n'
