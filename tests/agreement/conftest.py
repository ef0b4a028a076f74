import json
from random import Random

import pytest
import sentencepiece
import torch
from safetensors.torch import save_file

from equimt_nmt.agreement import adapter, pretrained
from equimt_nmt.agreement.forms import get_forms_file, write_form_pairs
from equimt_nmt.agreement.training.examples import Example, Person, Slot
from equimt_nmt.agreement.training.trainer import TrainingSettings, train_adapter

HIDDEN_SIZE = 32
TOY_NOUNS = {"lawyer": ("abogado", "abogada"), "writer": ("escritor", "escritora")}


@pytest.fixture(scope="module", autouse=True)
def cache_directory(tmp_path_factory):
    """Isolate equimt's cache. The hub's cache stays where it is, as its location is read on import."""
    import huggingface_hub.constants  # noqa: F401

    directory = tmp_path_factory.getbasetemp() / "agreement-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(directory))
        yield directory


@pytest.fixture(scope="session")
def toy_examples():
    """Sentences in which either of two people can be the marked one."""
    return [
        Example(
            "templates",
            "es",
            ["the", subject, "saw", "the", other],
            ["el", TOY_NOUNS[subject][0], "vio", "al", TOY_NOUNS[other][0]],
            [
                Person([1], [Slot(0, "el", "la"), Slot(1, *TOY_NOUNS[subject])]),
                Person([4], [Slot(3, "al", "a la"), Slot(4, *TOY_NOUNS[other])]),
            ],
        )
        for subject in TOY_NOUNS
        for other in TOY_NOUNS
    ]


@pytest.fixture(scope="session")
def toy_encoder_directory(tmp_path_factory, toy_examples):
    """A random two-layer encoder in the hub's layout."""
    directory = tmp_path_factory.mktemp("encoder")
    words = [word for example in toy_examples for word in example.source + example.target]
    words += ["a", "la", "abogada", "escritora"]
    with (directory / pretrained.SENTENCEPIECE_FILE).open("wb") as stream:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(Random(0).choices(words, k=500)),
            model_writer=stream,
            model_type="word",
            vocab_size=15,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    generator = torch.Generator().manual_seed(0)
    tensors = {
        adapter.WORD_EMBEDDING: 0.05 * torch.randn(32, HIDDEN_SIZE, generator=generator),
        adapter.POSITION_EMBEDDING: 0.05 * torch.randn(512, HIDDEN_SIZE, generator=generator),
        adapter.TYPE_EMBEDDING: torch.zeros(2, HIDDEN_SIZE),
    }
    layer_norms = ["embeddings.LayerNorm"]
    for prefix in ("encoder.layer.0", "encoder.layer.1"):
        layer_norms += [f"{prefix}.attention.output.LayerNorm", f"{prefix}.output.LayerNorm"]
        for layer in adapter.LINEAR_LAYERS:
            tensors[f"{prefix}.{layer}.weight"] = 0.1 * torch.randn(
                HIDDEN_SIZE, HIDDEN_SIZE, generator=generator
            )
            tensors[f"{prefix}.{layer}.bias"] = torch.zeros(HIDDEN_SIZE)
    for name in layer_norms:
        tensors |= {f"{name}.weight": torch.ones(HIDDEN_SIZE), f"{name}.bias": torch.zeros(HIDDEN_SIZE)}
    save_file(tensors, directory / pretrained.WEIGHTS_FILE)
    (directory / pretrained.CONFIG_FILE).write_text(json.dumps({"num_attention_heads": 2}))
    return directory


@pytest.fixture(scope="session")
def toy_model_directory(tmp_path_factory, toy_examples, toy_encoder_directory):
    """An adapter trained on `toy_examples`. Its form table lacks "escritor"."""
    directory = tmp_path_factory.mktemp("model")
    settings = TrainingSettings(
        step_count=250, batch_token_count=256, learning_rate=0.01, dropout=0.0, rank=8
    )
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    trained_adapter = train_adapter(toy_examples, toy_encoder_directory, settings)
    torch.set_num_threads(thread_count)
    adapter.write_adapter(directory / adapter.ADAPTER_FILE, trained_adapter)
    write_form_pairs(get_forms_file(directory, "es"), [("el", "la"), ("al", "a la"), TOY_NOUNS["lawyer"]])
    return directory
