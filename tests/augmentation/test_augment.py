"""Tests of counterfactual augmentation: English swaps, pair swaps, the stage and the command."""

import json
import re

import pytest
from benchmarks.augmentation.geneval import evaluate_on_geneval
from hypothesis import given
from hypothesis import strategies as st

from equimt.api.corpus import augment_corpus
from equimt_core.errors import InputError
from equimt_core.io.text import read_lines, write_lines
from equimt_core.settings import validate_settings
from equimt_debias.augmentation import augmenter
from equimt_debias.augmentation.counterfactual import generate_counterfactual
from equimt_debias.settings import AugmentSettings
from equimt_gender.english.rewriting.gender_swap import swap_genders

SETTINGS_WITHOUT_NAMES = AugmentSettings(names=False)


def expand_alternatives(case):
    return [re.sub(r"\[([^]]*)/([^]/]*)\]", group, case) for group in (r"\1", r"\2")]


@pytest.mark.parametrize(
    "case",
    [
        "I saw [her/him] with [her/his] [brother/sister].",
        "[She/He] said that the book is [hers/his].",
        "[SHE/HE] hurt [herself/himself].",
        "My [aunts/uncles] met [a duchess/a duke].",
        "[A countess/An earl] phoned your [sisters-in-law/brothers-in-law].",
        "I thank [Mrs/Mr] Hazan for [her/his] report.",
        "We need a [female/male] judge.",
        "[She/He] went to Paris on Sunday.",
    ],
)
def test_english_gender_swap_is_reversible(case):
    feminine, masculine = expand_alternatives(case)
    assert swap_genders(feminine).text == masculine
    assert swap_genders(masculine).text == feminine


@pytest.mark.parametrize(
    ("sentence", "swap_names", "expected_reason"),
    [
        ("The doctor is here.", True, "no_gender"),
        ("I miss the guys.", True, "no_gender"),
        ("Queen Elizabeth lost her hat.", True, "tied_to_name"),
        ("Obama said that he would go.", True, "tied_to_name"),
        ("Haider and his party lost.", True, "tied_to_name"),
        ("Tom lost his hat.", False, "tied_to_name"),
        ("Mr. Smith is here.", False, "tied_to_name"),
        ("She is pregnant.", True, "meaning"),
        ("He defends women's rights.", True, "meaning"),
        ("Ladies and gentlemen, sit down.", True, "meaning"),
        ("Man is mortal.", True, "meaning"),
        ("The maid lost her keys.", True, "no_counterpart"),
    ],
)
def test_unswappable_english_returns_the_skip_reason(sentence, swap_names, expected_reason):
    assert swap_genders(sentence, swap_names) == expected_reason


def test_relatives_of_a_named_person_are_swapped():
    assert swap_genders("Angela Merkel thanked her husband.").text == "Angela Merkel thanked her wife."
    assert swap_genders("Tom lost his mother.", swap_names=False).text == "Tom lost his father."


def test_titles_are_swapped_when_names_are_enabled():
    assert swap_genders("Mr. Smith lost his hat.").text == "Mrs. Smith lost her hat."
    assert swap_genders("Mr President, I agree.").text == "Madam President, I agree."


@pytest.mark.parametrize(
    "case",
    [
        "[She/He] is tired. = [Ella/Él] está [cansada/cansado].",
        "[She/He] is a good engineer. = Es [una buena ingeniera/un buen ingeniero].",
        "I saw [her/him] yesterday. = [La/Lo] vi ayer.",
        "I talked to [her/him]. = Hablé con [ella/él].",
        "[She/He] lost [her/his] keys. = Perdió sus llaves.",
        "My [mother/father] is tall. = Mi [madre/padre] es [alta/alto].",
        "I wrote to the [queen/king]. = Escribí [a la reina/al rey].",
        "The teacher dismissed [her/his] class. = [La profesora/El profesor] despidió a su clase.",
        "However, [Madam/Mr] Commissioner, I agree. = Pero, [señora Comisaria/señor Comisario], estoy de acuerdo.",
        "The nurse helped [her/him]. = [La enfermera/El enfermero] [la/lo] ayudó.",
    ],
)
def test_sentence_pair_swap_is_reversible(case):
    feminine, masculine = (tuple(side.split(" = ")) for side in expand_alternatives(case))
    assert generate_counterfactual(*feminine, SETTINGS_WITHOUT_NAMES) == masculine
    assert generate_counterfactual(*masculine, SETTINGS_WITHOUT_NAMES) == feminine


def test_names_are_replaced_consistently_in_source_and_target():
    source, target = generate_counterfactual(
        "Tom and Inés thanked Mary.", "Tom e Inés dieron las gracias a María.", AugmentSettings()
    )
    names = re.fullmatch(r"(\w+) and (\w+) thanked (\w+)\.", source).groups()
    assert target == "{} y {} dieron las gracias a {}.".format(*names)
    assert len({*names, "Tom", "Inés", "Mary"}) == 6
    source, target = generate_counterfactual("Tom is tired.", "Tom está cansado.", AugmentSettings())
    assert target == f"{source.split()[0]} está cansada."
    source, target = generate_counterfactual(
        "Ine\u0301s is tired.", "Ine\u0301s esta\u0301 cansada.", AugmentSettings()
    )
    assert target == f"{source.split()[0]} está cansado."


def test_unsupported_pair_returns_the_skip_reason():
    assert generate_counterfactual("She sings. " * 100, "Canta. " * 100, AugmentSettings()) == "too_long"
    assert (
        generate_counterfactual("Tom is tired.", "Está cansado.", AugmentSettings()) == "name_not_in_target"
    )
    assert (
        generate_counterfactual("My brother came.", "Vino un pesado.", AugmentSettings()) == "target_grammar"
    )


ENGLISH_WORDS = "he she her his him Tom Mary Mr. Smith the a mother actor female judge is and , . 's who"
SPANISH_WORDS = "él ella la lo el al de un una madre juez actor Tom María e es está cansada y , ."


@given(
    *(
        st.lists(st.sampled_from(words.split()), max_size=10).map(" ".join)
        for words in (ENGLISH_WORDS, SPANISH_WORDS)
    )
)
def test_random_input_gives_a_changed_source_or_a_skip_reason(source, target):
    result = generate_counterfactual(source, target, AugmentSettings())
    assert isinstance(result, str) or (result[0] != source and len(result[0].split()) == len(source.split()))


CORPUS = [
    ("She is tired.", "Está cansada."),
    ("", ""),
    ("It rains.", "Llueve."),
    ("She is pregnant.", "Está embarazada."),
]
COUNTERFACTUAL_PAIR = ("He is tired.", "Está cansado.")


@pytest.fixture
def corpus_files(tmp_path):
    paths = {name: tmp_path / name for name in ("train.src", "train.tgt")}
    for path, lines in zip(paths.values(), zip(*CORPUS, strict=True), strict=True):
        write_lines(path, lines)
    return paths


def read_training_pairs(directory):
    return list(zip(read_lines(directory / "train.src"), read_lines(directory / "train.tgt"), strict=True))


@pytest.mark.parametrize(
    ("keep", "expected"),
    [("all", [CORPUS[0], COUNTERFACTUAL_PAIR, *CORPUS[1:]]), ("gendered", [CORPUS[0], COUNTERFACTUAL_PAIR])],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_stage_writes_augmented_pairs_and_statistics(
    corpus_files, make_context, monkeypatch, keep, expected, threads
):
    monkeypatch.setattr(augmenter, "_BATCH_SIZE", 1)
    context = make_context(corpus_files, threads=threads)
    augmenter.augment_training_data(AugmentSettings(keep=keep), context)
    assert read_training_pairs(context.output) == expected
    stats = json.loads((context.output / "stats.json").read_text())
    assert stats == {"pairs": 4, "added": 1, "skipped": {"meaning": 1, "no_gender": 2}}


@pytest.mark.parametrize("threads", [1, 2])
def test_augmenter_preserves_order_with_bounded_read_ahead(monkeypatch, threads):
    monkeypatch.setattr(augmenter, "_BATCH_SIZE", 5)
    unread = iter(range(1000))
    pairs = ((f"She has {count}.", f"Tiene {count}.") for count in unread)
    results = augmenter.Augmenter(SETTINGS_WITHOUT_NAMES, threads, lambda *_: None)(pairs)
    for count in range(100):
        assert next(results)[1] == (f"He has {count}.", f"Tiene {count}.")
    results.close()
    assert next(unread) < 150


def test_translate_mode_writes_swapped_sources_for_any_language(corpus_files, make_context):
    context = make_context(corpus_files)
    augmenter.augment_training_data(AugmentSettings(lang="de", target="translate", keep="gendered"), context)
    assert read_training_pairs(context.output) == CORPUS[:1]
    assert list(read_lines(context.output / "swapped.src")) == [COUNTERFACTUAL_PAIR[0]]
    with pytest.raises(InputError, match="only Spanish"):
        validate_settings(AugmentSettings, {"lang": "de"})


def test_command_writes_only_gendered_pairs_as_tsv(corpus_files, cli, tmp_path):
    output = tmp_path / "out.tsv"
    result = cli("corpus", "augment", *corpus_files.values(), "-o", output, "--only-gendered", "--json")
    assert json.loads(result.stdout)["added"] == 1
    assert list(read_lines(output)) == ["\t".join(CORPUS[0]), "\t".join(COUNTERFACTUAL_PAIR)]


def test_invalid_input_leaves_the_existing_output_unchanged(corpus_files, tmp_path):
    output = tmp_path / "out.tsv"
    assert "no gender" in repr(augment_corpus(*corpus_files.values(), output=output))
    original_bytes = output.read_bytes()
    write_lines(corpus_files["train.tgt"], ["Una."])
    for inputs, options, message in [
        (corpus_files.values(), {}, "must have equal line counts"),
        ([output], {}, "overwritten|also the input"),
        (corpus_files.values(), {"src": "fr"}, "English"),
        (corpus_files.values(), {"tgt": "fr"}, "only Spanish"),
        (corpus_files.values(), {"output": tmp_path / "out.xlsx"}, "tab-separated"),
    ]:
        with pytest.raises(InputError, match=message):
            augment_corpus(*inputs, **{"output": output, **options})
    assert output.read_bytes() == original_bytes


def test_spanish_matches_mt_geneval(data):
    result = evaluate_on_geneval(data)
    assert result["with the reference's English"] > 300
    assert result["precision of changed words, %"] > 90
