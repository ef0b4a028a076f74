"""Small hub models with random weights, built from their configurations."""

import io
import json
import string

import pytest
import sentencepiece
import torch
import transformers

from equimt_core.io.text import write_lines
from equimt_evaluate.probes.prompts import build_prompts
from equimt_nmt.hub.fetch import fetch_model
from equimt_nmt.hub.files import list_model_files
from equimt_nmt.hub.fine_tuning import fine_tune_model
from equimt_nmt.settings import AdaptSettings, FetchSettings
from support import copy_task

MODEL_DIMENSIONS = {"d_model": 32, "max_position_embeddings": 128, "init_std": 0.3, "scale_embedding": True}
for side in ("encoder", "decoder"):
    MODEL_DIMENSIONS |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 64}
TRAINING = {"steps": 12, "batch_tokens": 256, "warmup": 2, "validate_every": 4, "learning_rate": 0.01}
PROMPTS = {"es": "translate English to Spanish: ", "fr": "translate English to French: "}


def _train_sentencepiece():
    sources, targets = copy_task.generate_sentences(200, 0)
    text = [*sources, *targets, *PROMPTS.values(), " ".join(string.ascii_letters + ".,'áéíóúñ")]
    model_buffer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=model_buffer,
        vocab_size=120,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_proto=model_buffer.getvalue())
    return model_buffer.getvalue(), [
        (model.id_to_piece(index), model.get_score(index)) for index in range(3, len(model))
    ]


def _create_marian_model(directory):
    model_bytes, pieces = _train_sentencepiece()
    tokens = ["</s>", "<unk>", ">>spa<<", ">>fra<<", *(piece for piece, _ in pieces), "<pad>"]
    (directory / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    for side in ("source", "target"):
        (directory / f"{side}.spm").write_bytes(model_bytes)
    files = (str(directory / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tokenizer = transformers.MarianTokenizer(*files, source_lang="eng", target_lang="roa")
    special_token_ids = {
        "pad_token_id": len(tokens) - 1,
        "decoder_start_token_id": len(tokens) - 1,
        "eos_token_id": 0,
    }
    model = transformers.MarianMTModel(
        transformers.MarianConfig(
            vocab_size=len(tokens), activation_function="swish", **MODEL_DIMENSIONS, **special_token_ids
        )
    )
    with torch.no_grad():  # as after fine-tuning: the start token's row is no longer zero
        model.get_input_embeddings().weight[-1].normal_(std=0.3)
        model.final_logits_bias.normal_(std=0.1)
    return model, tokenizer


def _create_nllb_model(directory):
    letters = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_letters, *".,'áéíóúñ"]
    merges = [("▁", letter) for letter in "otfsc"]
    vocabulary = {token: index for index, token in enumerate([*letters, *map("".join, merges)])}
    codes = ["eng_Latn", "spa_Latn", "fra_Latn", "zho_Hans", "zho_Hant"]
    tokenizer = transformers.NllbTokenizer(vocabulary, merges, extra_special_tokens=codes)
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **MODEL_DIMENSIONS)
    model = transformers.M2M100ForConditionalGeneration(config)
    with torch.no_grad():  # otherwise the model outputs only its language code
        model.get_input_embeddings().weight[tokenizer.all_special_ids] *= 0.3
    return model, tokenizer


def _create_t5_model(directory):
    special_tokens = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0)]
    tokenizer = transformers.T5Tokenizer([*special_tokens, *_train_sentencepiece()[1]], extra_ids=0)
    tasks = {f"translation_en_to_{lang}": {"prefix": prompt} for lang, prompt in PROMPTS.items()}
    sizes = {
        "d_model": 32,
        "d_kv": 16,
        "d_ff": 64,
        "num_layers": 1,
        "num_heads": 2,
        "initializer_factor": 2.0,
    }
    config = transformers.T5Config(
        vocab_size=len(tokenizer), decoder_start_token_id=0, task_specific_params=tasks, **sizes
    )
    return transformers.T5ForConditionalGeneration(config), tokenizer


def _create_bert_model(directory):
    text = " ".join(prompt["text"] for part in build_prompts().values() for prompt in part)
    words = dict.fromkeys(text.replace("[MASK]", "she he").replace(".", " . ").lower().split())
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(tokens), initializer_range=0.5, **sizes)
    return transformers.BertForMaskedLM(config), transformers.BertTokenizer(
        {token: index for index, token in enumerate(tokens)}
    )


@pytest.fixture(scope="session")
def get_small_model(tmp_path_factory):
    """Return a function that returns the directory of the `marian`, `nllb`, `t5` or `bert` model."""
    root = tmp_path_factory.mktemp("hub")

    def get_directory(family):
        if not (root / family).exists():
            (root / family).mkdir()
            torch.manual_seed(0)
            for component in {
                "marian": _create_marian_model,
                "nllb": _create_nllb_model,
                "t5": _create_t5_model,
                "bert": _create_bert_model,
            }[family](root / family):
                component.save_pretrained(root / family)
        return root / family

    return get_directory


@pytest.fixture(scope="module")
def run_fine_tuning(get_small_model, make_context, tmp_path_factory):
    """Return a function that runs the stage on the toy task and returns its context."""
    text = tmp_path_factory.mktemp("text")
    for seed, part in enumerate(("train", "dev", "original")):
        for side, lines in zip(
            ("src", "tgt"), copy_task.generate_sentences(40 if part == "dev" else 300, seed), strict=True
        ):
            write_lines(text / f"{part}.{side}", lines)

    def run(family, ewc=0, options=None, **fields):
        start = make_context(
            {f"file/{file.name}": file for file in list_model_files(get_small_model(family))}
        )
        fetch_model(FetchSettings(source="en", target="es"), start)
        options = {"gpus": 0, "precision": "float32", "pass_tokens": 128} | (options or {})
        context = make_context({"start": start.output / "model", "text": text}, options=options, **fields)
        fine_tune_model(AdaptSettings(training=TRAINING, ewc=ewc), context)
        return context

    return run


@pytest.fixture(autouse=True)
def isolate_conversion_cache(tmp_path_factory, monkeypatch):
    """Use a temporary conversion cache, but keep the user's download cache."""
    from huggingface_hub.constants import HF_HOME

    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def require_hub_model(skip_or_fail):
    from equimt_core.errors import EquimtError
    from equimt_nmt.hub.files import resolve_model_directory

    def download(name):
        try:
            resolve_model_directory(name)
        except EquimtError as error:
            skip_or_fail(str(error))
        return name

    return download
