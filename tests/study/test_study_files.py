"""Test parsing of study files with various encodings and YAML syntax."""

import pytest

import equimt
from equimt_core.errors import InputError

STUDY = "# Año 1\ncorpus:\n  train: niñas.tsv\nvariants:\n  a: {vectors: glove}\n"


@pytest.fixture
def load_study_text(tmp_path):
    def write_and_load(content, *changes):
        (tmp_path / "s.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return equimt.load_study(tmp_path / "s.yaml", changes)

    return write_and_load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_encoding_and_line_endings_do_not_affect_the_study(load_study_text, encoding, line_ending):
    assert load_study_text(STUDY.replace("\n", line_ending).encode(encoding)) == load_study_text(STUDY)


@pytest.mark.parametrize("name", ["no", "on", "true", "null", "010", "2027-01-02", "7"])
def test_variant_name_is_not_converted_by_yaml_implicit_typing(load_study_text, name):
    study = load_study_text(f"{STUDY}  {name}: {{}}\n", f"variants.{name}.repair=true")
    assert list(study.variants) == ["a", name] and study.variants[name].repair


def test_ambiguous_yaml_scalars_are_converted_by_field_type(load_study_text):
    study = load_study_text(
        "name: 2027-01-02\nsource: no\ntarget: en\ncorpus: {train: 01, deduplicate: no}\n"
        "training: {steps: 010_000, learning_rate: 1e-3, dropout: .10}\n"
        "variants: {off: {optional: Yes}, b: {from: off, adapt: no}}\ncluster: {image_tag: 1.10}\n"
    )
    assert (study.name, study.source, study.cluster.image_tag) == ("2027-01-02", "no", "1.10")
    assert study.corpus.train[0][0].endswith("/01") and not study.corpus.deduplicate
    assert (study.training.steps, study.training.learning_rate, study.training.dropout) == (
        10_000,
        0.001,
        0.1,
    )
    assert study.variants["off"].optional
    assert (study.variants["b"].start, study.variants["b"].adapt) == ("off", None)


def test_variant_overrides_keep_their_types(load_study_text):
    extra_yaml = "  b: {vectors: glove, debias: {keep_names: no}, training: {dropout: 0.10}}\n"
    extra_yaml += "training: {steps: 2.0e+3}\n"
    study = load_study_text(STUDY + extra_yaml)
    assert (study.variants["b"].debias, study.variants["b"].training) == (
        {"keep_names": False},
        {"dropout": 0.1},
    )
    assert study.training.steps == 2000


def test_yaml_merge_key_can_be_overridden(load_study_text):
    text = f"{STUDY}  b: {{training: &b {{<<: {{steps: 1, warmup: 1}}, steps: 2}}}}\ntraining: {{<<: *b}}\n"
    assert load_study_text(text).training.steps == 2


@pytest.mark.parametrize(
    ("extra_yaml", "message"),
    [
        ("  a: {}", "line 6: .*'a' is given twice"),
        ("word_lists: {es: {}, es-MX: {}}", "a language is given twice"),
        ("\tb: {}", "line 6: .*a tab; use spaces"),
        (" b: {}", "line 6: .*check the indentation at ' b: {}'"),
        ("name: a\n  tests: s3://b/c?secret", "line 7: .*check the indentation at '  tests: s3'$"),
        ("seeds:\t[1]", "line 6: .*a tab; use spaces"),
        ("name:\xa0a\nseeds: 1", "line 6 has a no-break space"),
        ("---\nseeds: 1", "line 6: .*a single document"),
        ("# \x1b[0m", "line 6: .*a control character"),
        (r'tests: {a: "C:\data"}', "line 6: .*unknown escape character 'd'"),
        (r'name: "\UFFFFFFFF"', "not valid YAML"),
        ("name: !!python/name:os.system", "line 6: not valid YAML"),
        ("seeds: !!int [1]", "line 6: not valid YAML"),
        ("seeds: !!int ''", "seeds"),
    ],
)
def test_invalid_yaml_raises_an_error_with_its_line_and_reason(load_study_text, extra_yaml, message):
    with pytest.raises(InputError, match=message):
        load_study_text(f"{STUDY}{extra_yaml}\n")
