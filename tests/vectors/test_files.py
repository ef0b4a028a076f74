"""Tests of reading and writing vector files, and of vocabulary lookup."""

import gzip
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from equimt_core.errors import InputError
from equimt_core.vectors import (
    Vectors,
    VocabularyIndex,
    read_vector_dimension,
    read_vectors,
    reader,
    save_vectors,
    write_vectors,
)
from equimt_core.vectors.text_codec import format_block, parse_block

SUFFIXES = [".txt", ".vec", ".bin", ".txt.gz", ".vec.gz", ".bin.gz", ".vec.zst", ".bin.zst"]
SAMPLE_VECTORS = Vectors(["she", "él", "3", "▁a\xa0b", "<unk>"], np.random.default_rng(0).normal(size=(5, 4)))
VALID_TEXT = b"she 0.1 0.9 0\nhe 0.9 -0.1 0\n"


def assert_vectors_equal(first, second):
    assert first.words == second.words
    np.testing.assert_array_equal(first.matrix, second.matrix)


@pytest.fixture(params=["python", "compiled"])
def write_vector_file(request, tmp_path, monkeypatch):
    """Return a function that writes bytes to a file, to be read by the Python or the compiled parser."""
    if request.param == "compiled":
        monkeypatch.setattr(reader, "BLOCK_BYTES", 8)

    def write_file(content, name="vectors.txt"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write_file


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, min_side=2),
        elements=st.floats(-(2.0**60), 2.0**60, width=32),
    ),
    st.sampled_from(SUFFIXES),
    st.data(),
)
def test_write_then_read_round_trips_exactly(tmp_path_factory, matrix, suffix, draws):
    word_strategy = st.text(
        st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters=" \ufeff"), min_size=1
    )
    words = draws.draw(st.lists(word_strategy, min_size=len(matrix), max_size=len(matrix), unique=True))
    path = tmp_path_factory.getbasetemp() / f"vectors{suffix}"
    write_vectors(Vectors(words, matrix), path)
    assert_vectors_equal(read_vectors(path), Vectors(words, matrix))
    assert read_vector_dimension(path) == matrix.shape[1]


@given(
    st.lists(st.floats(-1e9, 1e9).filter(lambda x: x == 0 or abs(x) > 1e-30), min_size=1, max_size=20),
    st.sampled_from(["{:.6f}", "{:.18e}", "{:.9E}", "{!r}", "{:.30f}"]),
)
def test_compiled_parser_matches_python_float(numbers, number_format):
    fields = [number_format.format(number) for number in numbers]
    words, matrix = parse_block(f"año {' '.join(fields)}\n".encode(), len(fields))
    assert words == ["año"]
    np.testing.assert_array_max_ulp(matrix[0], np.array(list(map(float, fields)), np.float32), 1)


def test_formatted_numbers_round_trip_and_are_as_short_as_numpy_output():
    generator = np.random.default_rng(0)
    powers = 2.0 ** np.arange(-149, 23)
    numbers = np.float32(
        [*generator.normal(size=3000) * 10.0 ** generator.uniform(-9, 5, 3000), *powers, 0.1, 0, -25]
    )
    formatted = bytes(format_block(["w"], numbers[None])).decode().split()[1:]
    np.testing.assert_array_equal(np.float32(list(map(float, formatted))), numbers)
    shortest = [np.format_float_positional(number, trim="0") for number in numbers]
    assert formatted[-3:] == ["0.1", "0.0", "-25.0"]
    assert (
        np.mean([len(actual) == len(expected) for actual, expected in zip(formatted, shortest, strict=True)])
        > 0.98
    )


@given(st.text("w 0123-+.e\t\r\n", max_size=14))
def test_compiled_parser_rejects_or_matches_python_on_random_input(text):
    for line in (f"w 1 {text}", f"w {text} 1", text):
        if parsed := parse_block(f"{line}\n".encode(), 2):
            fields = [part.split() for part in line.split("\n")]
            assert parsed[0] == [part[0] for part in fields]
            np.testing.assert_allclose(parsed[1], [np.float32(list(map(float, part[1:]))) for part in fields])


GENSIM_TEXT = "she 0.1 -2.0\nél 1e-07 0.0\n▁a\xa0b 3.25 12345.678\n".encode()
GENSIM_RECORDS = [
    b"she \xcd\xcc\xcc=\x00\x00\x00\xc0",
    b"\xc3\xa9l \x95\xbf\xd63\x00\x00\x00\x00",
    b"\xe2\x96\x81a\xc2\xa0b \x00\x00P@\xb6\xe6@F",
]
EQUIMT_TEXT = GENSIM_TEXT.replace(b"1e-07", b"0.0000001")


@pytest.mark.parametrize(
    ("suffix", "written_by_gensim", "accepted_by_gensim"),
    [
        (".txt", GENSIM_TEXT, EQUIMT_TEXT),
        (".vec", b"3 2\n" + GENSIM_TEXT, b"3 2\n" + EQUIMT_TEXT),
        (".bin", b"3 2\n" + b"".join(GENSIM_RECORDS), b"\n".join([b"3 2", *GENSIM_RECORDS, b""])),
    ],
)
def test_files_are_compatible_with_gensim(tmp_path, suffix, written_by_gensim, accepted_by_gensim):
    """The bytes are recorded with gensim 4.4.0, which has no build for Python 3.15."""
    expected = Vectors(["she", "él", "▁a\xa0b"], np.array([[0.1, -2], [1e-7, 0], [3.25, 12345.678]]))
    path = tmp_path / f"vectors{suffix}"
    path.write_bytes(written_by_gensim)
    assert_vectors_equal(read_vectors(path), expected)
    write_vectors(expected, path)
    assert path.read_bytes() == accepted_by_gensim


def test_vector_directory_round_trips(tmp_path):
    save_vectors(SAMPLE_VECTORS, tmp_path / "vectors")
    assert_vectors_equal(read_vectors(tmp_path / "vectors"), SAMPLE_VECTORS)
    assert read_vector_dimension(tmp_path / "vectors") == 4


def test_binary_records_may_cross_block_boundaries(tmp_path, monkeypatch):
    write_vectors(SAMPLE_VECTORS, tmp_path / "a.bin")
    monkeypatch.setattr(reader, "BLOCK_BYTES", 7)
    assert_vectors_equal(read_vectors(tmp_path / "a.bin"), SAMPLE_VECTORS)


def test_vectors_are_read_from_a_zip_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("3d.txt", VALID_TEXT)
    assert read_vectors(tmp_path / "glove.zip" / "3d.txt").words == ["she", "he"]


@pytest.mark.parametrize(("name", "word_count"), [("space-in-word.vec", 3), ("header.vec", 2)])
def test_valid_sample_files_are_read(cases, name, word_count):
    assert read_vectors(cases / name).matrix.shape == (word_count, 3)


@pytest.mark.parametrize("name", ["ragged.vec", "nan.vec"])
def test_invalid_sample_files_are_rejected(cases, name):
    with pytest.raises(InputError, match=f"{name}, line 2"):
        read_vectors(cases / name)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + VALID_TEXT.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf2 3\r\n" + VALID_TEXT,
        b"\n\n" + VALID_TEXT.replace(b"\n", b" \n\n"),
        VALID_TEXT.replace(b" ", b"\t"),
        VALID_TEXT.replace(b" ", b"   "),
        VALID_TEXT.rstrip(),
        VALID_TEXT.replace(b"0.9", b"+.9e0"),
        VALID_TEXT + b"she 5 5 5\n",
    ],
)
def test_reader_tolerates_bom_whitespace_and_duplicate_words(write_vector_file, content):
    assert_vectors_equal(
        read_vectors(write_vector_file(content)), Vectors(["she", "he"], [[0.1, 0.9, 0], [0.9, -0.1, 0]])
    )


def test_word_may_contain_spaces(write_vector_file):
    assert read_vectors(write_vector_file(VALID_TEXT + b". . . 1 2 3\nat a@b.c 1 2 3\n")).words[2:] == [
        ". . .",
        "at a@b.c",
    ]


@pytest.mark.parametrize(
    ("content", "error_pattern"),
    [
        (VALID_TEXT + b"it 1 2\n", "line 3: 'it' has 2 numbers"),
        (VALID_TEXT + b"\nit 1 2 3 4\n", "line 4: 'it' has 4 numbers"),
        (b"3 3\n" + VALID_TEXT + b"it 1 x 3\n", "line 4: 'x' is not a number"),
        (VALID_TEXT + b"it 1 inf 3\n", "line 3: .* not finite"),
        (VALID_TEXT + b"it 1 1e39 3\n", "line 3: .* not finite"),
        (VALID_TEXT + b"\xe9l 1 2 3\n", "line 3: not UTF-8"),
        (b"5 3\n" + VALID_TEXT, "declares 5 vectors, but there are 2"),
        (b"2 4\n" + VALID_TEXT, "line 2: 'she' has 3 numbers"),
        (b"she,0.1,0.2\n", "line 1: expected a word, then numbers"),
        (b"1 99999999999999999999\n", "exceeds the limit"),
        (b"1 " + b"9" * 5000 + b"\n", "line 1: .* not finite"),
        (b"", "no vectors"),
        (b"0 300\n", "no vectors"),
    ],
)
def test_malformed_text_is_rejected_with_the_line_number(write_vector_file, content, error_pattern):
    with pytest.raises(InputError, match=error_pattern):
        read_vectors(write_vector_file(content))


def test_line_over_the_size_limit_is_rejected(write_vector_file):
    with pytest.raises(InputError, match="longer than the limit of 1 MB"):
        read_vectors(write_vector_file(VALID_TEXT + b"it" + b" 1" * 2_000_000))


@pytest.mark.parametrize(
    ("content", "name", "error_pattern"),
    [
        (b"1 2\nshe " + np.float32([1]).tobytes(), "a.bin", "truncated"),
        (b"1 2\nshe " + np.float32([1, np.nan]).tobytes(), "a.bin", "'she' is not finite"),
        (b"1 2\nshe " + np.float32([-0.3, 1]).tobytes(), "a.vec", "must end in .bin"),
        (b"\xba\x16\x4f\x2f\x0c\x00", "fasttext.bin", "use its .vec file"),
        (gzip.compress(VALID_TEXT)[:-12], "a.txt.gz", "corrupt"),
    ],
)
def test_malformed_binary_is_rejected(write_vector_file, content, name, error_pattern):
    with pytest.raises(InputError, match=error_pattern):
        read_vectors(write_vector_file(content, name))


@pytest.mark.parametrize(
    ("vectors", "name", "error_pattern"),
    [
        (SAMPLE_VECTORS, "out.npy", "the suffix must be one of"),
        (Vectors(["a"], [[np.nan, 1]]), "out.txt", "not finite"),
        (Vectors(["a\nb"], [[1, 1]]), "out.txt", "cannot represent"),
        (Vectors(["a b"], [[1, 1]]), "out.bin", "cannot represent"),
        (Vectors(["top 10"], [[1, 1]]), "out.txt", "cannot represent"),
        (Vectors(["to Infinity"], [[1, 1]]), "out.txt", "cannot represent"),
    ],
)
def test_rejected_write_keeps_the_existing_file(tmp_path, vectors, name, error_pattern):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=error_pattern):
        write_vectors(vectors, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_subword_lookup_matches_only_word_initial_pieces():
    lookup = VocabularyIndex(["he", "▁he", "she", "▁She", "▁the"])
    assert lookup.find_pair_rows([("she", "he")]) == [(3, 1)]
    assert [lookup.is_word(row) for row in (0, 1)] == [False, True]


def test_proper_noun_matches_lowercase_only_in_a_lowercase_vocabulary():
    assert VocabularyIndex(["bill", "Mary"]).find_missing_words(["Bill", "Mary"], is_proper_noun=True) == [
        "Bill"
    ]
    assert VocabularyIndex(["bill", "mary", "<UNK>"]).find_rows(["Bill", "Mary"], is_proper_noun=True) == [
        0,
        1,
    ]


def test_lookup_handles_case_phrases_and_decomposed_accents():
    lookup = VocabularyIndex(["She", "she", "SHE", "police_officer", "él"])
    assert lookup.find_case_variant_rows(["she"]) == [1, 0, 2]
    assert lookup.find_rows(["Police Officer", "e\u0301l", "absent"]) == [3, 4]


@pytest.mark.parametrize("name", ["a.bin", "a.vec", "a.txt"])
def test_words_truncated_inside_a_character_are_skipped_and_counted(write_vector_file, caplog, name):
    words = [b"caf\xc3", b"she", "日本".encode()[:-1], "él".encode()]
    rows = [np.float32([row, 1]).tobytes() if name == "a.bin" else b"%d 1" % row for row in range(4)]
    header = b"" if name == "a.txt" else b"4 2\n"
    content = header + b"".join(b"%b %b\n" % pair for pair in zip(words, rows, strict=True))
    vectors = read_vectors(write_vector_file(content, name))
    assert (list(vectors.words), vectors.matrix.tolist()) == (["she", "él"], [[1, 1], [3, 1]])
    assert "skipped 2 of 4 words" in caplog.text


@pytest.mark.parametrize("command", [["audit"], ["debias", "-o", "out.txt"]], ids=["audit", "debias"])
def test_commands_count_the_truncated_word(cli, cases, tmp_path, command):
    result = cli("embeddings", *command, cases / "files/truncated-word.bin", cwd=tmp_path)
    assert "skipped 1 of 3 words" in result.stderr
