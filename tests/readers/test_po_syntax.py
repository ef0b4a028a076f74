"""Compare the PO reader with GNU gettext's `msgfmt`."""

import gettext
import shutil
import subprocess

import pytest

from equimt_core.errors import InputError
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.parallel import rewrite
from equimt_core.parallel.reader import read_pairs

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
VALID_ENTRIES = [
    'msgid "a" msgstr "b" msgid "c" msgstr "d"',
    'msgid\n\n"a"\nmsgstr\n"b""c"\n',
    'msgid "a"\nmsgstr "b" # a comment with a "\n#\n#another\nmsgid "c"\nmsgstr "d"',
    'msgid "a"\nmsgstr "b\\\nc"\n',
    'msg\\\nid "a"\nmsgstr "b"\n',
    'msgid "a"\nmsgstr "\\303" "\\255\\xc3\\xB1 \\101\\a\\"\\\\n"\n',
    'msgid "a"\r\nmsgstr "b\u2028c"\r\n',
    'msgid "a"\nmsgstr "b"\n#, c-format,fuzzy\n#| msgid "x"\nmsgid "c"\nmsgstr "d"\n',
    'msgid "a"\nmsgstr "b"\n#, no-fuzzy-flag\n# fuzzy\nmsgid "c"\nmsgstr "d"\n',
    '#, fuzzy\n#~| msgid "x"\n#~msgid "c"\n#~  msgstr "d"\n#~ "e"\nmsgid "a"\nmsgstr "b"\n',
    'domain "x"\nmsgid "a"\nmsgstr "b"\n',
]
INVALID_ENTRIES = [
    'msgid "a"\n',
    'msgid "a"\nmsgid "b"\nmsgstr "c"\n',
    'msgid "a"\nmsgstr\n',
    'msgid "a"\nmsgstr "b\nc"\n',
    'msgid "a"\nmsgstr "b"\nmsgstr "c"\n',
    'msgid "a"\nmsgstr "b" c\n',
    'msgid "a"\nmsgstr "b"\n# comment\n"c"\n',
]


@pytest.fixture
def run_msgfmt(skip_or_fail):
    if not shutil.which("msgfmt"):
        skip_or_fail("GNU gettext's msgfmt is not installed")
    return lambda path: subprocess.run(["msgfmt", "-o", path.with_suffix(".mo"), path], capture_output=True)


@pytest.mark.parametrize("entries", VALID_ENTRIES, ids=range(len(VALID_ENTRIES)))
def test_parsed_entries_match_msgfmt_output(tmp_path, run_msgfmt, entries):
    (path := tmp_path / "a.po").write_bytes((HEADER + entries).encode())

    def read_compiled_pairs():
        assert run_msgfmt(path).returncode == 0
        with path.with_suffix(".mo").open("rb") as file:
            return {
                (source, normalize_whitespace(target))
                for source, target in gettext.GNUTranslations(file)._catalog.items()
                if source
            }

    pairs = list(read_pairs([path]))
    assert set(pairs) == read_compiled_pairs()
    new_target = pairs[0][1].replace("ñ", "ña") + ' "x\\"'
    rewrite(path, path, {0: new_target})
    assert read_compiled_pairs() == {(pairs[0][0], new_target), *pairs[1:]}


@pytest.mark.parametrize("entries", INVALID_ENTRIES, ids=range(len(INVALID_ENTRIES)))
def test_syntax_errors_that_msgfmt_rejects_are_rejected(tmp_path, run_msgfmt, entries):
    (path := tmp_path / "a.po").write_text(HEADER + entries)
    assert run_msgfmt(path).returncode != 0
    with pytest.raises(InputError, match=r"not a valid PO file: line \d"):
        list(read_pairs([path]))


@pytest.mark.parametrize("charset", ["iso-8859-1", "NAME"])
def test_only_the_header_declares_the_charset(tmp_path, charset):
    message = f"Content-Type: text/html; charset={charset}"
    (path := tmp_path / "es.po").write_bytes(
        f'msgid ""\nmsgstr "Language: es\\n"\n\nmsgid "{message}"\nmsgstr "Café"\n'.encode()
    )
    assert list(read_pairs([path])) == [(message, "Café")]


def test_unknown_charset_error_names_the_file(tmp_path):
    (path := tmp_path / "es.po").write_text('msgid ""\nmsgstr "Content-Type: text/plain; charset=NAME"\n')
    with pytest.raises(InputError, match=r"es.po: its header declares the unknown charset 'NAME'"):
        list(read_pairs([path]))
