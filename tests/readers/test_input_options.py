"""Tests of `--encoding`, the column options and the `skipped_input` counts, through each interface."""

import json

import pytest

import equimt
from equimt.graph.planner import plan_tasks
from equimt.retraining.plan import plan_retraining_cycle
from equimt.study import load_study
from equimt_corpus import cleaning
from equimt_corpus.settings import CleanSettings

SOURCE, MISGENDERED, CORRECTED = "She is an engineer here.", "Aquí es un ingeniero.", "Aquí es una ingeniera."
OPTIONS = {"encoding": "mac-roman", "target_column": "Post-edit"}
ARGUMENTS = ["--encoding", "mac-roman", "--target-column", "Post-edit"]
CATALOG = f"""msgid "{SOURCE}"
msgstr "{MISGENDERED}"

#, fuzzy
msgid "a"
msgstr "b"

msgid "c"
msgstr ""
"""
CATALOG_SKIPS = {"fuzzy_entries": 1, "untranslated_segments": 1}


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "vendor.csv"
    path.write_bytes(f"Source,MT,Post-edit\n{SOURCE},Otra cosa.,{MISGENDERED}\n".encode("mac-roman"))
    return path


@pytest.fixture
def po_path(tmp_path):
    (path := tmp_path / "es.po").write_text(CATALOG, encoding="utf-8")
    return path


def get_counts(skipped_input):
    return {reason: entry["count"] for reason, entry in skipped_input.items()}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["corpus", "convert"], MISGENDERED),
        (["corpus", "stats"], MISGENDERED),
        (["audit", "--lang", "es"], "Aquí es"),
        (["repair", "--lang", "es", "--json"], CORRECTED),
    ],
    ids=["convert", "stats", "audit", "repair"],
)
def test_commands_accept_the_read_options(cli, table_path, command, expected):
    assert expected in cli(*command, table_path, *ARGUMENTS).stdout


def test_python_functions_accept_the_read_options(table_path, tmp_path):
    assert equimt.score(ref=table_path, hyp=[MISGENDERED], **OPTIONS).chrf == 100
    equimt.augment_corpus(table_path, output=tmp_path / "a.tsv", **OPTIONS)
    assert MISGENDERED in (tmp_path / "a.tsv").read_text(encoding="utf-8")
    equimt.repair(table_path, lang="es", output=tmp_path / "b.csv", **OPTIONS)
    assert (tmp_path / "b.csv").read_bytes() == table_path.read_bytes().replace(
        b"un ingeniero", b"una ingeniera"
    )


def test_upload_stores_the_corpus_as_utf8(table_path, tmp_path):
    equimt.upload_corpus("vendor", table_path, store=tmp_path / "store", **OPTIONS)
    [target_file] = (tmp_path / "store").rglob("corpus.tgt")
    assert target_file.read_bytes() == f"{MISGENDERED}\n".encode()


@pytest.mark.slow
def test_encoding_applies_to_suites_and_embedding_text(tmp_path):
    (suite := tmp_path / "a.csv").write_bytes(
        "source,entity,gender\nInés is a nurse.,nurse,f".encode("cp850")
    )
    assert equimt.suite(suite, encoding="cp850") == ["Inés is a nurse."]
    (text := tmp_path / "a.txt").write_bytes("el niño\n".encode("cp850") * 5)
    vectors = equimt.train_embeddings(text, dim=4, epochs=1, threads=1, encoding="cp850")
    assert set(vectors.words) == {"el", "niño"}


@pytest.mark.parametrize("encoding", ["mac-roman", "utf-16"])
@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.po", 'msgid "" msgstr "Content-Type: text/plain; charset=KOI8-R"\nmsgid "{}" msgstr "{}"'),
        (
            "a.xlf",
            '<?xml version="1.0" encoding="UTF-8"?><xliff><trans-unit><source>{}</source><target>{}</target>'
            "</trans-unit></xliff>",
        ),
    ],
    ids=["po", "xliff"],
)
def test_encoding_overrides_a_declaration(tmp_path, name, template, encoding):
    (path := tmp_path / name).write_bytes(template.format(SOURCE, MISGENDERED).encode(encoding))
    output = tmp_path / f"repaired-{name}"
    assert equimt.repair(path, lang="es", output=output, encoding=encoding).translations == [CORRECTED]
    assert output.read_bytes() == template.format(SOURCE, CORRECTED).encode(encoding)


def test_every_result_counts_skipped_input(po_path, tmp_path):
    results = [
        equimt.audit(po_path, lang="es"),
        equimt.repair(po_path, lang="es"),
        equimt.score(ref=po_path, hyp=[MISGENDERED]),
        equimt.corpus_stats(po_path),
        equimt.augment_corpus(po_path, output=tmp_path / "a.tsv"),
    ]
    for result in results:
        assert get_counts(result.to_dict()["skipped_input"]) == CATALOG_SKIPS
        assert "skipped 1 entry marked fuzzy" in str(result)
        assert "skipped 1 entry marked fuzzy" in result._repr_html_()
    pairs = equimt.read_corpus(po_path)
    assert (list(pairs), get_counts(pairs.skipped_input)) == ([(SOURCE, MISGENDERED)], CATALOG_SKIPS)


def test_convert_reports_skipped_input_on_stderr(cli, po_path):
    process = cli("corpus", "convert", po_path)
    assert process.stdout == f"{SOURCE}\t{MISGENDERED}\n"
    assert process.stderr == "skipped 1 entry marked fuzzy: line 4\nskipped 1 untranslated segment: line 8\n"


@pytest.mark.parametrize("operation", [equimt.audit, equimt.repair])
def test_key_sources_are_reported(cases, operation):
    result = operation(cases / "files/key-source.xlf", lang="es")
    assert get_counts(result.skipped_input) == {"key_sources": 3}
    assert "sources are keys, not sentences, so nothing was checked" in str(result)


def test_repair_counts_icu_branches_and_locked_segments(tmp_path):
    message = "{n, plural, one {# {g, select, f {amiga} other {amigo}}} other {# de {name}}} y {name}"
    unit = "<trans-unit{}><source>A friend</source><target>{}</target></trans-unit>"
    units = unit.format("", message) + unit.format(' translate="no"', "Un amigo")
    (path := tmp_path / "a.xlf").write_text(f"<xliff>{units}</xliff>")
    assert get_counts(equimt.repair(path, lang="es").skipped_input) == {
        "icu_branches": 4,
        "locked_segments": 1,
    }


def load_custom_study(directory, **corpus):
    study = {"corpus": {"train": "vendor.csv", **corpus}, "variants": {"plain": {}}}
    study["tests"] = {"news": ["catalogue:testsets/newstest2013.en", "catalogue:testsets/newstest2013.es"]}
    (directory / "study.yaml").write_text(json.dumps(study))
    return load_study(directory / "study.yaml")


def get_settings(tasks, name):
    return next(task.settings for task in tasks if task.name == name)


def test_study_read_options_apply_only_to_its_corpus_files(table_path, tmp_path):
    study = load_custom_study(tmp_path, encoding="Mac_Roman", target_column=3)
    assert get_settings(plan_tasks(study), "corpus")["read_options"] == {"train/0": ["mac-roman", None, "3"]}
    assert "read_options" not in get_settings(plan_retraining_cycle(study), "corpus")


def test_unset_study_options_are_not_serialized(table_path, tmp_path):
    study = load_custom_study(tmp_path)
    assert "read_options" not in get_settings(plan_tasks(study), "corpus")
    assert not {"encoding", "source_column", "target_column"} & set(study.corpus.model_dump())


def test_cleaning_uses_the_options_and_counts_skipped_input(make_context, table_path, po_path, tmp_path):
    (held_out := tmp_path / "held-out.tsv").write_text("The cat\tEl gato\n")
    context = make_context(
        {"train/0/0": table_path, "train/1/0": po_path, "dev/0": held_out, "test/a/0": held_out}
    )
    cleaning.clean_corpus(CleanSettings(read_options={"train/0": ["mac-roman", None, "3"]}), context)
    stats = json.loads((context.output / "stats.json").read_bytes())
    assert (context.output / "train.tgt").read_bytes() == f"{MISGENDERED}\n".encode()
    assert (stats["dropped"]["duplicate"], get_counts(stats["skipped_input"])) == (1, CATALOG_SKIPS)


@pytest.mark.parametrize(
    "header",
    ["source,reference", "src,hyp", "msgid,msgstr", "sentence1,sentence2", "English copy,Spanish copy"],
)
def test_common_headers_are_not_pairs(tmp_path, header):
    (path := tmp_path / "a.csv").write_bytes(f"{header}\n{SOURCE},{MISGENDERED}\n".encode())
    assert list(equimt.read_corpus(path)) == [(SOURCE, MISGENDERED)]


@pytest.mark.parametrize(
    ("header", "expected_skips"), [("Cuban Spanish,English", {}), ("Vendor,English", {"header_rows": 1})]
)
def test_header_is_not_a_pair_when_columns_are_numbered(tmp_path, header, expected_skips):
    (path := tmp_path / "a.csv").write_bytes(f"{header}\n{MISGENDERED},{SOURCE}\n".encode())
    pairs = equimt.read_corpus(path, source_column="2", target_column="1")
    assert (list(pairs), get_counts(pairs.skipped_input)) == ([(SOURCE, MISGENDERED)], expected_skips)


def test_repair_keeps_the_quoted_sources_of_a_hypothesis_file(tmp_path):
    template = f"{SOURCE} |||  {{}} \r\nThe café. ||| El café.\r\n"
    (path := tmp_path / "a.es").write_bytes(template.format(MISGENDERED).encode("cp1252"))
    equimt.repair(src=[SOURCE, "The café."], hyp=path, lang="es", output=tmp_path / "b.es")
    assert (tmp_path / "b.es").read_bytes() == template.format(CORRECTED).encode("cp1252")


def test_rows_above_the_header_are_counted(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        f"March,\nA cat,Un gato\nEnglish,Spanish\n{SOURCE},{MISGENDERED}\n".encode()
    )
    pairs = equimt.read_corpus(path)
    assert list(pairs) == [(SOURCE, MISGENDERED)]
    assert pairs.skipped_input == {"rows_above_header": {"count": 1, "examples": ["line 2"]}}
