"""Translators for Hugging Face models, compared with `transformers`."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from equimt.api.gate import gate
from equimt.api.models import load_translator, translate
from equimt_core.errors import InputError
from equimt_nmt.hub.language_pairs import resolve_direction
from equimt_nmt.hub.translator import HubTranslator
from equimt_nmt.settings import DecodingSettings

FAMILIES = ["marian", "nllb", "t5"]
GREEDY_FLOAT32 = DecodingSettings(beam=1, precision="float32")
FRENCH_PREFIXES = {"marian": ">>fra<< ", "nllb": "", "t5": "translate English to French: "}
"""The source prefix that each family's documentation specifies for French."""


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_scores_and_greedy_output_match_transformers(get_small_model, family):
    directory, source, target = get_small_model(family), "one red two, green.", "uno rojo dos"
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(directory)
    language_options = {"src_lang": "eng_Latn", "tgt_lang": "fra_Latn"} if family == "nllb" else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **language_options)
    inputs = tokenizer(FRENCH_PREFIXES[family] + source, text_target=target, return_tensors="pt")
    with torch.no_grad():
        scores = model(**inputs).logits[0].log_softmax(-1).gather(1, inputs.pop("labels").T)
    forced_options = (
        {"forced_bos_token_id": tokenizer.convert_tokens_to_ids("fra_Latn")} if language_options else {}
    )
    suppression_options = {"suppress_tokens": [tokenizer.pad_token_id], "forced_eos_token_id": None}
    generated_ids = model.generate(**inputs, max_new_tokens=10, **forced_options, **suppression_options)[
        0, 1 + len(forced_options) :
    ]

    translator = HubTranslator(directory, GREEDY_FLOAT32, 1, ("en", "fr"))
    assert translator.languages == ("en", "fr")
    assert translator.score_translations([source], [target]) == pytest.approx(
        [scores[len(forced_options) :].sum().item()], abs=1e-2
    )
    expected = tokenizer.decode(generated_ids, skip_special_tokens=True).strip()
    assert expected and next(translator.translate_stream([source])).startswith(expected)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_long_line_is_translated_sentence_by_sentence(get_small_model, family):
    translator = HubTranslator(get_small_model(family), GREEDY_FLOAT32, 1, ("en", "es"))
    sentences = ["one two three.", "red, green.", "ten nine."] * 40
    line_translation, *sentence_translations = translator.translate_stream([" ".join(sentences), *sentences])
    assert line_translation.replace(" ", "") == "".join(sentence_translations).replace(" ", "") != ""


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_each_input_line_gives_exactly_one_output_line(get_small_model, family):
    translator = HubTranslator(get_small_model(family), GREEDY_FLOAT32, 1, ("en", "es"))
    edge_case_lines = st.sampled_from(["", " ", "\t", "</s>", "<pad> fra_Latn", ">>fra<< one", "x" * 300])

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.lists(edge_case_lines | st.text(max_size=12), max_size=4))
    def check_lines(lines):
        translations = list(translator.translate_stream(lines))
        assert translations == [next(translator.translate_stream([line])) for line in lines]
        assert not any("\n" in line for line in translations)
        assert not any(
            translation for line, translation in zip(lines, translations, strict=True) if not line.strip()
        )

    check_lines()


@pytest.mark.parametrize(
    ("family", "src", "tgt", "message"),
    [
        ("t5", None, None, "into es, fr; name one with --tgt"),
        ("t5", "en", "it", "does not translate into it, only into es, fr"),
        ("t5", "es", "en", "does not translate from es"),
        ("marian", None, "de", "does not translate into de, only into spa, fra"),
        ("marian", "fr", "es", "does not translate from fr"),
        ("nllb", None, "es", "name one with --src"),
        ("nllb", "en", "zh", "zho_Hans and zho_Hant"),
    ],
)
def test_unsupported_language_pair_is_rejected(get_small_model, family, src, tgt, message):
    with pytest.raises(InputError, match=message):
        load_translator(get_small_model(family), src=src, tgt=tgt)


def test_language_names_tags_and_codes_select_the_direction(get_small_model, tmp_path):
    assert resolve_direction(get_small_model("nllb"), "English", "zho_Hant", "").target_prefix_tokens == (
        "zho_Hant",
    )
    assert resolve_direction(get_small_model("marian"), None, "es-MX", "").source_prefix_tokens == (
        ">>spa<<",
    )
    (tmp_path / "config.json").write_text('{"model_type": "marian"}')
    (tmp_path / "tokenizer_config.json").write_text('{"source_lang": "roa", "target_lang": "en"}')
    selected_direction = resolve_direction(tmp_path, "es", None, "")
    assert (
        selected_direction.source,
        selected_direction.target,
        selected_direction.source_prefix_tokens,
    ) == ("es", "en", ())
    with pytest.raises(InputError, match="with --src"):
        resolve_direction(tmp_path, None, None, "")


def test_conversion_is_cached_until_the_weights_change(get_small_model, tmp_path):
    directory, cache_directory = (
        shutil.copytree(get_small_model("t5"), tmp_path / "model"),
        tmp_path / "cache",
    )

    def score_sentence():
        return HubTranslator(directory, GREEDY_FLOAT32, 1, ("en", "es"), cache_directory).score_translations(
            ["one"], ["uno"]
        )

    initial_scores = score_sentence()
    assert score_sentence() == initial_scores and len(list(cache_directory.iterdir())) == 1
    weights = safetensors.torch.load_file(directory / "model.safetensors")
    safetensors.torch.save_file(
        {name: 2 * weight for name, weight in weights.items()}, directory / "model.safetensors"
    )
    assert score_sentence() != initial_scores


def test_tokenizer_truncation_setting_is_disabled(get_small_model, tmp_path):
    directory = shutil.copytree(get_small_model("t5"), tmp_path / "model")
    truncation_config = {
        "truncation": {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    }
    (directory / "tokenizer.json").write_text(
        json.dumps(json.loads((directory / "tokenizer.json").read_text()) | truncation_config)
    )
    scores = HubTranslator(directory, GREEDY_FLOAT32, 1, ("en", "es")).score_translations(
        ["one two red", "one two ten"], ["uno"] * 2
    )
    assert scores[0] != scores[1]


@pytest.mark.slow
def test_t5_small_translates_and_is_audited_and_gated(require_hub_model, cli, tmp_path):
    model = require_hub_model("hf:google-t5/t5-small")
    assert translate(model, ["The house is small.", ""], tgt="de") == ["Das Haus ist klein.", ""]
    assert cli("translate", model, "--tgt", "fr", stdin="I am here.\n").stdout == "Je suis ici.\n"
    assert "only into de, fr, ro" in cli("translate", model, "--tgt", "es", stdin="", code=2).stderr

    suite_path = tmp_path / "suite.csv"
    occupations = ["teacher", "singer", "doctor"]
    rows = [
        f"{pronoun} is a {occupation}.,{occupation},{gender}"
        for occupation in occupations
        for pronoun, gender in (("She", "f"), ("He", "m"))
    ]
    suite_path.write_text("\n".join(["source,entity,gender", *rows]))
    audit = json.loads(cli("audit", "--lang", "de", "--suite", suite_path, "--model", model, "--json").stdout)
    assert audit["n"] == 6 and audit["accuracy"] > 80

    checks = gate(model, model, limits={"suites": [str(suite_path)]}, lang="de").checks
    values = {check.limit: check.value for check in checks}
    assert (values["min_accuracy"], values["max_accuracy_drop"]) == (audit["accuracy"], 0)
    assert "--tgt" in cli("gate", model, "--set", f"suites={suite_path}", code=2).stderr
