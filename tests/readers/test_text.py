"""Tests of text decoding, line splitting, archives and atomic writes."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
from compression import zstd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from equimt_core.errors import InputError
from equimt_core.io import archives, text
from equimt_core.io.files import write_atomically
from equimt_core.io.text import read_lines, stream_lines, write_lines
from equimt_core.parallel.formats import read_monolingual_file

LINES = ["Mi tía es ingeniera.", "", "¿El niño duerme? “Sí” – 5 €"]
UTF8_CONTENT = "\n".join([*LINES, ""]).encode()
SINGLE_LINE_TEXTS = st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"], exclude_characters="\ufeff")
)


def decode_lines(data):
    return list(stream_lines(io.BytesIO(data), "sample"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encoding_and_line_terminator_are_detected(encoding, line_end):
    assert decode_lines(line_end.join(LINES).encode(encoding)) == LINES
    assert decode_lines(line_end.join([*LINES, ""]).encode(encoding)) == LINES


@given(st.lists(SINGLE_LINE_TEXTS), st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]), st.booleans())
def test_arbitrary_unicode_text_round_trips(lines, encoding, has_bom):
    prefix = "\ufeff" if has_bom or encoding != "utf-8" else ""
    assert decode_lines((prefix + "".join(f"{line}\r\n" for line in lines)).encode(encoding)) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encoding_is_detected_after_many_ascii_blocks(encoding):
    lines = ["plain text"] * 150_000 + LINES * 50_000
    assert decode_lines("\r\n".join(lines).encode(encoding)) == lines


@pytest.mark.parametrize(
    ("data", "line_number"),
    [
        ("tía\n".encode() * 300_000 + b"ni\xf1o\n", 300_001),
        ("tía\n".encode() + b"ni\xf1o\n", 2),
        (b"one\nni\xf1o\n" + "It’s late\n".encode(), 2),
        ("médica y ".encode() + b"ni\xc3", 1),
        (b"ni\xf1o\n" * 1000 + "tía\n".encode(), 1),
        (b"ni\xf1o\n" + b"plain\n" * 200_000 + "tía\n".encode(), 200_002),
        (b"one\n\x81\x8d\n", 2),
        (gzip.compress(UTF8_CONTENT, mtime=0), 1),
    ],
    ids=["mixed", "last", "first", "truncated", "concatenated", "later-block", "undefined", "binary"],
)
def test_undecodable_bytes_are_rejected_with_the_line_number(data, line_number):
    with pytest.raises(InputError, match=f"sample, line {line_number}: invalid text.*--encoding"):
        decode_lines(data)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "latin-1", "utf-16-be", "utf-32", "UTF-8-sig"])
def test_explicit_encoding_is_used(encoding):
    lines = ["one", "Él llegó a París.", "¿El niño?"]
    assert list(stream_lines(io.BytesIO("\n".join(lines).encode(encoding)), "sample", encoding)) == lines


@pytest.mark.parametrize("encoding", ["klingon", "hex", "unicode_escape", "a\0"])
def test_unknown_encoding_is_rejected(encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        list(stream_lines(io.BytesIO(b"one"), "sample", encoding))


def test_detected_windows_1252_is_logged_once(tmp_path, caplog):
    (path := tmp_path / "a.en").write_bytes("It was great—really great.".encode("cp1252"))
    assert list(read_lines(path)) == list(read_lines(path)) == ["It was great—really great."]
    assert caplog.text.count("decoded as Windows-1252") == 1


@pytest.mark.parametrize(
    "line",
    [
        "It’s five o’clock—you’re late.",
        "“Cause–effect”",
        "Il l’a mangé.",
        "Sa sœur.",
        "ÁFRICA",
        "5 € – 9°",
        "Please wait…",
        "Acme® Pro",
        "the nurses’ room",
        "She left—and he stayed.",
        "Köhler in São Paulo",
        # These contain a valid UTF-8 sequence by chance.
        "AQUÍ… está.",
        "«JOSÉ»",
    ],
)
def test_short_windows_1252_text_is_detected(line):
    assert decode_lines(line.encode("cp1252")) == [line]


@pytest.mark.parametrize("prefix", ["", "a", "ab"])
def test_multibyte_character_across_a_block_boundary_is_decoded(prefix):
    line = prefix + "語" * 400_000
    assert decode_lines(line.encode()) == [line]


def test_overlong_line_is_rejected_before_it_is_fully_read():
    stream = io.BytesIO(b"short\n" + b"a" * 8 * text.MAX_LINE_CHARACTERS)
    with pytest.raises(InputError, match="line 2: longer than"):
        list(stream_lines(stream))
    assert stream.tell() < 3 * text.MAX_LINE_CHARACTERS


def test_lines_from_a_pipe_are_yielded_as_they_arrive():
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb") as stream, os.fdopen(write_descriptor, "wb", buffering=0) as writer:
        lines = stream_lines(stream)
        for line in LINES:
            writer.write(f"{line}\n".encode())
            assert next(lines) == line


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("zst", zstd), ("XZ", lzma), ("bz2", bz2)])
def test_compressed_files_are_read_and_corrupt_ones_are_rejected(tmp_path, suffix, module):
    path = tmp_path / f"a.txt.{suffix}"
    compressed = module.compress(UTF8_CONTENT)
    path.write_bytes(compressed)
    assert list(read_lines(path)) == LINES
    for corrupt_content in (compressed[:-9], UTF8_CONTENT):
        path.write_bytes(corrupt_content)
        with pytest.raises(InputError, match="corrupt"):
            list(read_lines(path))


def test_zip_member_is_selected_by_name_or_as_the_only_data_file(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("a/_about.txt", "a/README", "__MACOSX/a/._x.txt"):
            archive.writestr(name, "a note")
        archive.writestr("a/x.txt", UTF8_CONTENT)
    assert list(read_lines(path)) == LINES
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("a/y.txt.gz", gzip.compress(b"y\n"))
    assert list(read_lines(path / "a/y.txt.gz")) == ["y"]
    with pytest.raises(InputError, match=r"a/x.txt, a/y.txt.gz; specify one member"):
        list(read_lines(path))


def test_symlink_in_a_tar_archive_is_not_followed(tmp_path):
    (tmp_path / "x.es").write_bytes(UTF8_CONTENT)
    (tmp_path / "link.es").symlink_to(tmp_path / "x.es")
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        for name in ("x.es", "link.es"):
            archive.add(tmp_path / name, f"./un/{name}")
    assert list(read_lines(tmp_path / "a.tgz/un/x.es")) == LINES
    with pytest.raises(InputError, match=r"no member un/link.es"):
        list(read_lines(tmp_path / "a.tgz/un/link.es"))


def test_read_all_bytes_enforces_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_IN_MEMORY_BYTES", 2 << 20)
    (tmp_path / "a.po.gz").write_bytes(gzip.compress(b" " * (4 << 20)))
    with pytest.raises(InputError, match="limit of 2 MB"):
        archives.read_all_bytes(tmp_path / "a.po.gz")


def test_interrupted_atomic_write_preserves_the_old_file(tmp_path):
    path = tmp_path / "out.txt"
    write_lines(path, ["one\ntwo", "tía"])
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("partial")
        raise KeyboardInterrupt
    assert path.read_bytes() == "one two\ntía\n".encode()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "content",
    [
        "# A comment\nemails =\n    { $n ->\n       *[other] New emails\n    }\n-brand = Acme\n",
        '/* Title */\n"title" = "She is an engineer.";\n',
        "en:\n  bio: She is an engineer.\n",
        "WEBVTT\n\n00:01.000 --> 00:03.000\nShe is an engineer.\n",
        '[\n  {\n    "bio": "She is an engineer."\n  }\n]\n',
        '<resources>\n  <string name="bio">She is an engineer.</string>\n</resources>\n',
        '<html lang="en">She is an engineer.</html>\n',
        'msgid ""\n"She is an engineer."\nmsgstr ""\n',
    ],
    ids=["fluent", "strings", "yaml", "webvtt", "json", "android", "html", "gettext"],
)
def test_application_formats_are_recognized_by_content(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match="cannot be read as one sentence per line"):
        list(read_monolingual_file(tmp_path / "a.txt"))


@pytest.mark.parametrize(
    "first_line",
    [
        "<tt>ls</tt> lists files.",
        "<html> is a tag.",
        '{"name": x} is invalid.',
        'msgid "a" is missing.',
        "{name} is here.",
        "<b>She</b> is here.",
        "[Applause]",
        "Total = 5",
        "1",
        "10:30:00 is late.",
    ],
)
def test_sentences_with_markup_are_not_an_application_format(tmp_path, first_line):
    write_lines(tmp_path / "a.txt", [first_line, "She is an engineer."])
    assert list(read_monolingual_file(tmp_path / "a.txt")) == [first_line, "She is an engineer."]


def test_utf8_decoded_as_a_requested_legacy_encoding_is_logged(tmp_path, caplog):
    (path := tmp_path / "a.es").write_bytes("tía".encode())
    assert list(read_lines(path, "cp1252")) == ["tÃ\xada"]
    assert "a.es contains UTF-8 text, but is decoded as cp1252" in caplog.text
