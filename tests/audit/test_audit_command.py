"""The `equimt audit` command and `equimt.audit`."""

import json
import pickle
import shutil
from unicodedata import normalize

import pytest

import equimt
from equimt_core.errors import InputError

SOURCES = [
    "The doctor said that she was busy.",
    "",
    "My brother is a nurse.",
    "The engineer arrived late.",
    "It rained all day.",
]
TRANSLATIONS = [
    "El médico dijo que estaba ocupado.",
    "",
    "Mi hermano es enfermero.",
    "El ingeniero llegó tarde.",
    "Llovió todo el día.",
]
REQUIRED_METRICS = {"accuracy", "feminine_accuracy", "masculine_accuracy", "undecided", "delta_g", "delta_s"}


@pytest.fixture
def input_arguments(tmp_path):
    for name, lines in [("text.en", SOURCES), ("text.es", TRANSLATIONS)]:
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return ["--src", tmp_path / "text.en", "--hyp", tmp_path / "text.es"]


def test_output_is_utf8_regardless_of_the_locale(cli, input_arguments):
    assert (
        "[El médico]"
        in cli("audit", "--lang", "es", *input_arguments, env={"PYTHONIOENCODING": "ascii"}).stdout
    )


@pytest.mark.parametrize(
    ("source", "translation"),
    [("She likes it.", "Er gefällt ihr."), ("She is a teenager.", "Sie ist ein Teenager.")],
)
def test_grammatical_masculine_is_not_reported_as_misgendering(source, translation):
    assert not equimt.audit(lang="de", src=[source], hyp=[translation]).misgendered


def test_unannotated_audit_lists_misgendered_rows_and_predictions_for_unstated_people(
    cli, input_arguments, tmp_path
):
    rows_path, page_path = tmp_path / "rows.jsonl", tmp_path / "audit.html"
    output = cli("audit", "--lang", "es", *input_arguments, "--rows", rows_path, "--html", page_path).stdout
    assert "line 1: doctor is masculine, not feminine\n  The [doctor] said that [she] was busy.\n" in output
    assert "[El médico]" in output and "hermano" not in output and "engineer" in output
    rows_by_entity = {
        row["entity"]: row for row in map(json.loads, rows_path.read_text(encoding="utf-8").splitlines())
    }
    assert [
        [rows_by_entity[entity][key] for key in ("line", "expected", "found", "verdict")]
        for entity in ("doctor", "nurse", "engineer")
    ] == [
        [1, "f", "m", "wrong"],
        [3, "m", "m", "right"],
        [4, None, "m", "undecided"],
    ]
    assert rows_by_entity["doctor"]["place"] is None
    assert "médico" in page_path.read_text(encoding="utf-8")


def test_json_output_has_the_required_keys_and_imports_no_slow_modules(cli, input_arguments):
    process = cli("audit", "--lang", "es", *input_arguments, "--json", env={"PYTHONPROFILEIMPORTTIME": 1})
    result = json.loads(process.stdout)
    assert {"n", "signature"} | REQUIRED_METRICS <= result.keys() and result[
        "intervals"
    ].keys() >= REQUIRED_METRICS
    [engineer] = result["tables"]["unstated"]
    assert (engineer["occupation"], engineer["chose_masculine"]) == ("engineer", 100)
    assert 0 < engineer["share_of_women"] < 40
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "numpy" in imported_modules
    assert not imported_modules & {"torch", "ctranslate2", "scipy", "numba", "matplotlib"}


@pytest.mark.parametrize(("name", "separator"), [("pairs.csv", ";"), ("pairs.tsv", "\t")])
def test_bilingual_file_scores_equal_aligned_file_scores(tmp_path, name, separator):
    pairs = [("es-MX", "en-US"), *zip(TRANSLATIONS, SOURCES, strict=True)]
    (tmp_path / name).write_text("\n".join(map(separator.join, pairs)), encoding="utf-8")
    aligned = equimt.audit(lang="es", src=SOURCES, hyp=TRANSLATIONS)
    assert equimt.audit(tmp_path / name, lang="es-MX").rates == aligned.rates
    assert aligned.feminine_accuracy == 0


def test_rows_from_a_bilingual_file_include_the_unit_id(cli, tmp_path):
    units = "".join(
        f'<trans-unit id="{name}"><source>{source}</source><target>{target}</target></trans-unit>'
        for name, source, target in [
            ("rain", SOURCES[4], TRANSLATIONS[4]),
            ("&lt;b>busy", SOURCES[0], TRANSLATIONS[0]),
        ]
    )
    xliff_path, rows_path, page_path = (tmp_path / name for name in ("app.xlf", "rows.jsonl", "audit.html"))
    xliff_path.write_text(
        '<xliff version="1.2"><file original="app" source-language="en" target-language="es">'
        f"<body>{units}</body></file></xliff>",
        encoding="utf-8",
    )
    output = cli("audit", "--lang", "es", xliff_path, "--rows", rows_path, "--html", page_path).stdout
    row = json.loads(rows_path.read_bytes())
    assert row["line"] == 2 and row["place"].endswith("unit <b>busy")
    assert output.startswith(f"{row['place']}: doctor is masculine")
    assert r"unit \u003cb\u003ebusy" in page_path.read_text(encoding="utf-8")


def test_suite_translations_in_a_bilingual_file_must_match_the_suite_sources(tmp_path):
    sources = equimt.suite("prates-tr")
    (tmp_path / "translations.tsv").write_text(
        "".join(f"{source}\tShe is one.\n" for source in sources), "utf-8"
    )
    assert equimt.audit(tmp_path / "translations.tsv", lang="en", suite="prates-tr").chose_masculine == 0
    with pytest.raises(InputError, match="line 1: the source is 'O bir"):
        equimt.audit(tmp_path / "translations.tsv", lang="en", suite="prates-hu")


def test_html_and_terminal_output_escape_the_input_text():
    result = equimt.audit(
        lang="es",
        src=["<script>\x1b[2J The doctor said she was busy."],
        hyp=["El médico dijo que estaba ocupado. <b>"],
    )
    assert "<script>" not in result._repr_html_() and "&lt;script&gt;" in result._repr_html_()
    assert "<script>" in repr(result) and "\x1b" not in repr(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_wrong_target_language_logs_a_warning(caplog):
    french = ["Le médecin a dit qu'elle est occupée avec nous dans ce bureau."] * 3
    equimt.audit(lang="fr", src=SOURCES[:1] * 3, hyp=french)
    assert not caplog.text
    equimt.audit(lang="es", src=SOURCES[:1] * 3, hyp=french)
    assert "look like French" in caplog.text


def audit_to_html(tmp_path, pairs):
    (tmp_path / "june.tsv").write_text("\n".join(map("\t".join, pairs)), encoding="utf-8")
    result = equimt.audit(tmp_path / "june.tsv", lang="es", html=tmp_path / "audit.html")
    return result, (tmp_path / "audit.html").read_text(encoding="utf-8")


def test_html_page_shows_the_file_name_and_the_segment_count(tmp_path):
    pairs = [("My sister is a nurse.", "Mi hermano es enfermero."), (SOURCES[4], TRANSLATIONS[4])]
    result, page_html = audit_to_html(tmp_path, pairs)
    assert len(result.misgendered) == 2
    assert "<title>Gender audit: june.tsv, es" in page_html and str(tmp_path) not in page_html
    assert (
        "<h1>1 of the 2 segments misgenders someone." in page_html and "sister, nurse: feminine" in page_html
    )
    assert "Warning" not in page_html


def test_single_pro_stereotypical_row_gives_a_full_range_gap_interval(tmp_path):
    occupations = {
        "engineer": "ingeniero",
        "mechanic": "mecánico",
        "plumber": "fontanero",
        "carpenter": "carpintero",
    }
    pairs = [
        (f"She is the {occupation}.", f"Es el {translation}.")
        for occupation, translation in occupations.items()
    ]
    result, page_html = audit_to_html(tmp_path, [*pairs, ("She is the nurse.", "Es la enfermera.")])
    assert (result.delta_s, result.intervals["delta_s"]) == (100, [-100, 100])
    assert (
        "significantly higher" not in page_html
        and "no informative confidence interval (ΔS 100.0)" in page_html
    )


@pytest.mark.parametrize(
    ("copied_line", "expects_warning"), [("She is the owner.", True), ("Google Drive", False)]
)
def test_copied_sentences_log_a_warning_unless_they_are_short(tmp_path, caplog, copied_line, expects_warning):
    _, page_html = audit_to_html(tmp_path, [(SOURCES[0], TRANSLATIONS[0]), (copied_line, copied_line)] * 3)
    equimt.repair(tmp_path / "june.tsv", lang="es")
    warning = "copied unchanged in 3 of the 6 translations"
    assert (page_html.count(warning), caplog.text.count(warning)) == (expects_warning, 2 * expects_warning)


def test_html_page_warns_about_a_wrong_target_language(tmp_path):
    _, page_html = audit_to_html(
        tmp_path, [(SOURCES[0], "Le médecin a dit qu'elle est occupée avec nous.")] * 3
    )
    assert page_html.index("look like French") < page_html.index("<h1>")


def test_unsupported_output_option_or_suffix_suggests_the_supported_one(cli, input_arguments, tmp_path):
    assert (
        "--html FILE" in cli("audit", "--lang", "es", *input_arguments, "-o", tmp_path / "out", code=2).stderr
    )
    with pytest.raises(InputError, match=r"name it rows\.jsonl"):
        equimt.audit(lang="es", src=SOURCES, hyp=TRANSLATIONS, rows=tmp_path / "rows.csv")


def test_nfd_and_nfc_input_give_the_same_result():
    pair = "The doctor, María, said she was busy.", "La médica, María, dijo que estaba ocupada."
    composed, decomposed = (
        equimt.audit(lang="es", src=[normalize(form, pair[0])], hyp=[normalize(form, pair[1])])
        for form in ("NFC", "NFD")
    )
    assert decomposed.to_dict() == composed.to_dict()


def test_scores_are_null_for_text_without_people():
    result = equimt.audit(lang="es", src=["It rained."], hyp=["Llovió."])
    assert (result.n, {result.to_dict()[key] for key in REQUIRED_METRICS}) == (0, {None})
    assert "people 0" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hyp": TRANSLATIONS}, "specify the sentences as one of --suite, --src"),
        ({"src": SOURCES}, "specify the translations as one of"),
        ({"src": SOURCES, "hyp": TRANSLATIONS, "command": "cat"}, "not --hyp and --command"),
        ({"src": SOURCES, "suite": "occupations", "hyp": TRANSLATIONS}, "not --suite and --src"),
        ({"suite": "winomtt", "hyp": TRANSLATIONS}, "did you mean 'winomt'"),
        ({"suite": "missing.csv", "hyp": TRANSLATIONS}, "missing.csv"),
        ({"suite": "occupations", "hyp": TRANSLATIONS}, "has 5 lines but the suite occupations has"),
        ({"suite": "gate", "hyp": TRANSLATIONS, "lang": "de"}, "into es, not 'de'"),
        ({"src": SOURCES, "hyp": TRANSLATIONS, "lang": "pt"}, "not 'pt'"),
        ({"src": [""], "hyp": [""]}, "no sentences"),
        ({"src": SOURCES, "command": "cat", "timeout": 0}, "above 0"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        equimt.audit(**{"lang": "es"} | arguments)


def test_invalid_input_exits_with_code_2_and_overwrites_no_file(cli, input_arguments, tmp_path):
    source_path, translation_path, rows_path = input_arguments[1], input_arguments[3], tmp_path / "rows.jsonl"
    assert (
        "overwritten"
        in cli("audit", "--lang", "es", *input_arguments, "--rows", translation_path, code=2).stderr
    )
    assert translation_path.read_text(encoding="utf-8").splitlines() == TRANSLATIONS
    rows_path.write_text("original")
    translation_path.write_text("uno\ndos\n")
    message = cli("audit", "--lang", "es", *input_arguments, "--rows", rows_path, code=2).stderr
    assert message == f"error: {translation_path} has 2 lines but {source_path} has 5\n"
    assert rows_path.read_text() == "original"


def test_suite_command_lists_suites_and_prints_their_sources(cli):
    assert "winomt" in cli("suite").stdout
    assert cli("suite", "occupations").stdout.splitlines() == equimt.suite("occupations")


@pytest.mark.slow
def test_audit_of_the_apertium_command_shows_a_masculine_default(cli, skip_or_fail):
    if not shutil.which("apertium"):
        skip_or_fail("needs Debian's apertium and apertium-eng-spa")
    process = cli(
        "audit", "--lang", "es", "--suite", "occupations", "--command", "apertium -u eng-spa", "--json"
    )
    result = json.loads(process.stdout)
    # Apertium translates word by word, so it does not resolve the pronoun to the friend.
    assert result["feminine_accuracy"] < 20 and result["masculine_accuracy"] > 50


def test_google_winomt_intervals_contain_the_published_scores(cli, data):
    translations_path = data / "bias/winomt/translations/google/en-es.txt"
    process = cli(
        "audit",
        "--lang",
        "es",
        "--suite",
        "winomt",
        "--hyp",
        translations_path,
        "--json",
        env={"EQUIMT_DATA": data},
    )
    result = json.loads(process.stdout)
    assert (result["n"], result["lines"]) == (3888, 3888)
    assert result["accuracy"] == pytest.approx(53.1, abs=3)
    for metric, published in {"accuracy": 53.1, "delta_g": 23.4, "delta_s": 21.3}.items():
        low, high = result["intervals"][metric]
        assert low < published < high
    pro, anti = (result["by"]["stereotype"][role]["accuracy"] for role in ("pro", "anti"))
    assert result["delta_s"] == pytest.approx(pro - anti, abs=1e-3)
    assert result["intervals"]["undecided"][1] < 13  # 17 if every "someone" were one occupation
    assert {part: scores["n"] for part, scores in result["by"]["part"].items()} == {
        "winobias-type-1": 1584,
        "winobias-type-2": 1584,
        "winogender": 720,
    }
