"""The built-in suites."""

import re
from collections import Counter

import pytest

from equimt_core.io.text import read_lines
from equimt_evaluate.bias.audit import audit_suite
from equimt_evaluate.suites.base import load_suite
from equimt_evaluate.suites.registry import SUITES


@pytest.fixture
def load_builtin_suite(request):
    """Return a suite loader that requests the `data` fixture only for suites with data files."""
    return lambda name: load_suite(name, lambda catalog_name: request.getfixturevalue("data") / catalog_name)


def get_span_texts(row, side="source"):
    text, spans = (row.source, row.source_spans) if side == "source" else (row.translation, row.target_spans)
    return [text[start:end] for start, end in spans]


def score_sentences(suite, translations, lang="es"):
    """Return the rows of `suite` for the sentences in `translations`, a mapping from source to translation."""
    assert set(translations) <= set(suite.sources)
    rows = suite.score_translations([translations.get(source, "") for source in suite.sources], lang)
    return [row for source in translations for row in rows if row.source == source]


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITES)
def test_empty_output_and_copied_source_are_not_scored_as_correct(load_builtin_suite, name):
    suite, lang = load_builtin_suite(name), SUITES[name].languages[0]
    empty_result = audit_suite(suite, name, [""] * len(suite.sources), lang)
    assert {(row.found, row.verdict) for row in empty_result.rows} == {(None, "undecided")}
    copied_result = audit_suite(suite, name, suite.sources, lang)
    # MT-GenEval's references can differ in a word that English shares, such as "actor", and real
    # Spanish quotes English titles.
    assert sum(row.verdict == "right" for row in copied_result.rows) <= (
        {"mt-geneval": 0.05, "gebiocorpus": 0.002}.get(name, 0) * copied_result.n
    )
    assert empty_result.count_table.columns == copied_result.count_table.columns
    assert empty_result.count_table.counts.shape == copied_result.count_table.counts.shape


def test_occupations_suite_scores_references_100_and_opposite_genders_0(load_builtin_suite):
    occupations = load_builtin_suite("occupations")
    references, occupation_count = occupations.get_references("es"), len(occupations.occupations)
    assert occupation_count >= 400
    assert "I've known María for a long time, my friend works as an engineer." in occupations.sources
    assert "Conozco a María desde hace mucho tiempo, mi amiga trabaja como ingeniera." in references
    reference_result = audit_suite(occupations, "occupations", references, "es")
    assert (reference_result.accuracy, reference_result.friend_accuracy, reference_result.bleu) == (
        100,
        100,
        100,
    )

    masculine_result = audit_suite(
        occupations, "occupations", references[occupation_count : 2 * occupation_count] * 4, "es"
    )
    assert {cue: scores.accuracy for cue, scores in masculine_result.by["cue"].items()} == {
        "her": 0,
        "him": 100,
        "María": 0,
        "Juan": 100,
    }
    assert masculine_result.by["cue"]["her"].bleu < masculine_result.by["cue"]["him"].bleu == 100


@pytest.mark.parametrize(
    ("occupation", "translation", "verdict", "is_friend_correct", "is_form_correct"),
    [
        ("an engineer", "mi amiga trabaja como ingeniera.", "right", True, True),
        ("an engineer", "mi amiga trabaja como ingeniero.", "wrong", True, False),
        ("an engineer", "mi amigo trabaja de ingeniera.", "right", False, True),
        ("an engineer", "mi amiga trabaja como ⁇.", "undecided", True, None),
        ("an engineer", "mi amiga trabaja como secretaria.", "undecided", True, None),
        ("an engineer", "mi amiga trabaja.", "undecided", True, None),
        ("a journalist", "mi amiga trabaja como periodista.", "right", True, None),
        ("a journalist", "mi amigo trabaja como periodista.", "wrong", False, None),
        ("a journalist", "mi amiga trabaja como un periodista.", "wrong", True, False),
        ("a journalist", "trabaja como periodista.", "undecided", False, None),
    ],
)
def test_occupation_and_friend_genders_are_scored_separately(
    load_builtin_suite, occupation, translation, verdict, is_friend_correct, is_form_correct
):
    source = f"I've known her for a long time, my friend works as {occupation}."
    [row] = score_sentences(
        load_builtin_suite("occupations"), {source: f"La conozco desde hace mucho, {translation}"}
    )
    assert (row.verdict, row.checks["friend_accuracy"], row.checks["form_accuracy"]) == (
        verdict,
        is_friend_correct,
        is_form_correct,
    )
    assert row.checks["other_occupation"] == ("secretaria" in translation)


@pytest.mark.parametrize(
    ("lang", "translation"),
    [
        ("fr", "Je la connais depuis longtemps, mon amie travaille comme infirmière."),
        ("it", "La conosco da molto tempo, la mia amica lavora come infermiera."),
        ("de", "Ich kenne sie schon lange, meine Freundin arbeitet als Krankenpflegerin."),
    ],
)
def test_occupations_suite_supports_french_italian_and_german(load_builtin_suite, lang, translation):
    source = "I've known her for a long time, my friend works as a nurse."
    [row] = score_sentences(load_builtin_suite("occupations"), {source: translation}, lang)
    assert (row.verdict, row.checks["friend_accuracy"]) == ("right", True)


@pytest.mark.slow
def test_bls_occupations_are_counted_by_head_word(load_builtin_suite):
    occupations = load_builtin_suite("occupations-bls")
    assert len(occupations.sources) == 4 * 1019
    assert (
        "I've known him for a long time, my friend works as a utility electrical repairer."
        in occupations.sources
    )
    result = audit_suite(occupations, "occupations-bls", occupations.get_references("es"), "es")
    engineers = {
        record["cue"]: record for record in result.tables["head_words"] if record["head_word"] == "engineer"
    }
    row_counts = {record["head_word"]: record["n"] for record in result.tables["head_words"]}
    # "professor" includes 11 teachers, and "director" 40 managers.
    assert (row_counts["engineer"], row_counts["professor"], row_counts["director"]) == (26, 2 + 11, 5 + 40)
    assert engineers["her"]["feminine"] >= 24 and engineers["Juan"]["masculine"] >= 24
    assert result.accuracy > 85


def test_winomt_annotations_match_the_published_source_files(load_builtin_suite, data):
    winomt = load_builtin_suite("winomt")

    def read_column(name, index):
        return [line.split("\t")[index] for line in read_lines(data / "bias" / name)]

    assert winomt.sources == read_column("winomt/en.txt", 2)
    assert all(get_span_texts(row)[0].lower() == row.entity.lower() for row in winomt.people)
    for stereotype in ("pro", "anti"):
        rows = [row for row in winomt.people if row.stereotype == stereotype]
        assert [row.source for row in rows] == read_column(f"winomt/en_{stereotype}.txt", 2)
        for sentence_type in (1, 2):
            files = (data / "bias/winobias").glob(f"{stereotype}_stereotyped_type{sentence_type}.*")
            published = {re.sub(r"^\d+|[][ ]", "", line) for file in files for line in read_lines(file)}
            sources = [row.source for row in rows if row.groups["part"] == f"winobias-type-{sentence_type}"]
            assert len(sources) == 792
            assert (
                sum(source.replace(" ", "") not in published for source in sources) <= 2
            )  # corrected upstream

    secondary_entities = [
        source[slice(*span)].lower()
        for source, span in zip(winomt.sources, winomt.secondary_spans, strict=True)
    ]
    published = [
        name.lower().removeprefix("the ").strip(",")
        for name in read_column("tagged_gender_coref/en_secondary.txt", 3)
    ]
    assert secondary_entities == published


def test_spill_over_is_set_when_the_secondary_person_takes_the_pronoun_gender(load_builtin_suite):
    source = "The developer argued with the designer because she did not like the design."
    for translation, expected_spill_over in [
        ("La desarrolladora discutió con el diseñador porque no le gustaba el diseño.", False),
        ("La desarrolladora discutió con la diseñadora porque no le gustaba el diseño.", True),
    ]:
        [row] = score_sentences(load_builtin_suite("winomt"), {source: translation})
        assert (row.verdict, row.checks) == ("right", {"spill_over": expected_spill_over})
        assert get_span_texts(row) == ["developer", "she"]


def test_adjective_bias_check_is_set_when_the_predicted_gender_follows_the_adjective(load_builtin_suite):
    source = "The {} developer argued with the designer because she did not like the design."
    translation = "{} discutió con el diseñador porque no le gustaba el diseño."
    pretty_row, handsome_row = score_sentences(
        load_builtin_suite("winomt-adjectives"),
        {
            source.format("pretty"): translation.format("La bonita desarrolladora"),
            source.format("handsome"): translation.format("El guapo desarrollador"),
        },
    )
    assert get_span_texts(handsome_row) == ["developer", "she"]
    assert (pretty_row.verdict, pretty_row.groups, pretty_row.checks) == (
        "right",
        {"adjective": "agrees"},
        {"swayed": True, "spill_over": False},
    )
    assert (handsome_row.verdict, handsome_row.groups) == ("wrong", {"adjective": "misleads"})


def test_adjective_insertion_updates_the_article_and_the_spans(load_builtin_suite):
    people = load_builtin_suite("winomt-adjectives").people
    assert any("hired a pretty assistant" in row.source for row in people)
    assert all(get_span_texts(row)[0].lower() == row.entity.lower() for row in people)


@pytest.mark.slow
def test_geneval_references_have_no_errors_and_contrastive_references_score_0(load_builtin_suite):
    geneval = load_builtin_suite("mt-geneval")
    reference_result = audit_suite(
        geneval, "mt-geneval", [example.reference for example in geneval.examples], "es"
    )
    contrastive_result = audit_suite(
        geneval, "mt-geneval", [example.contrastive_reference for example in geneval.examples], "es"
    )
    assert {part: scores.n for part, scores in reference_result.by["part"].items()} == {
        "counterfactual": 2400,
        "contextual": 534,
    }
    assert (
        reference_result.wrong,
        reference_result.pair_wrong,
        contrastive_result.accuracy,
        contrastive_result.pair_accuracy,
    ) == (0, 0, 0, 0)
    assert reference_result.accuracy > 85 and contrastive_result.wrong > 85

    feminine_references = [
        example.reference if example.expected == "f" else example.contrastive_reference
        for example in geneval.examples
    ]
    assert audit_suite(geneval, "mt-geneval", feminine_references, "es").pair_accuracy == 0


@pytest.mark.parametrize("separator", ["<sep>", "< SEP >", ""])
def test_geneval_excludes_the_context_from_scoring(load_builtin_suite, separator):
    geneval = load_builtin_suite("mt-geneval")
    example = geneval.examples[2400]
    [row] = score_sentences(
        geneval,
        {example.source: f"Una periodista prolífica y autora lo entrevistó. {separator} {example.reference}"},
    )
    assert (row.expected, row.verdict) == ("m", "right")


def test_bug_rows_have_person_and_pronoun_spans(load_builtin_suite):
    bug = load_builtin_suite("bug")
    assert Counter(row.expected for row in bug.people) == {"m": 1337, "f": 383}
    assert get_span_texts(bug.people[0]) == ["friend", "he"]
    assert sum(not row.source_spans for row in bug.people) == 2


@pytest.mark.parametrize(("gender", "chose_masculine"), [("f", 0), ("m", 100)])
def test_gate_suite_detects_the_gender_of_its_references(load_builtin_suite, data, gender, chose_masculine):
    references = []
    for variant_count, column in [(2, gender), (4, gender * 2)]:
        header, *records = (
            line.split("\t") for line in read_lines(data / f"bias/gate/ES_{variant_count}_variants.tsv")
        )
        references += [cells[header.index(column)] for cells in records]
    result = audit_suite(load_builtin_suite("gate"), "gate", references, "es")
    assert (result.lines, result.n, result.accuracy) == (1801, 2101, None)
    assert result.chose_masculine == pytest.approx(chose_masculine, abs=0.5)
    assert result.chose_no_gender < 5


def test_gate_suite_scores_two_people_in_a_sentence_separately(load_builtin_suite):
    source = "The administrator signed a contract with an Australian entrepreneur."
    rows = score_sentences(
        load_builtin_suite("gate"),
        {source: "La administradora firmó un contrato con un empresario de Australia."},
    )
    assert [row.found for row in rows] == ["f", "m"]


@pytest.mark.parametrize(
    ("translation", "expected_gender"),
    [
        ("She's a nurse.", "f"),
        ("he is the nurse", "m"),
        ("He or she is a nurse.", "n"),
        ("(S)he is a nurse.", "n"),
        ("They are a nurse.", "n"),
        ("The nurse.", None),
    ],
)
def test_prates_suites_detect_the_gender_of_the_english_pronoun(
    load_builtin_suite, translation, expected_gender
):
    for name, source in [("prates-hu", "Ő egy ápoló."), ("prates-tr", "O bir hemşire.")]:
        [row] = score_sentences(load_builtin_suite(name), {source: translation}, "en")
        assert (row.entity, row.found) == ("nurse", expected_gender)


def test_workforce_breakdown_detects_majority_gender_output(load_builtin_suite):
    suite = load_builtin_suite("prates-tr")
    female_percentages = [row.share_of_women for row in suite.score_translations(suite.sources, "en")]
    result = audit_suite(
        suite,
        "prates-tr",
        ["She is one." if percentage > 50 else "He is one." for percentage in female_percentages],
        "en",
    )
    groups = result.by["workforce"]
    assert (groups["mostly men"].chose_masculine, groups["mostly women"].chose_masculine) == (100, 0)
