"""Training and decoding adapters for each system. The baseline toolkits run through their unmodified commands."""

import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.harness import ensure_peer_environment, measure_command
from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.io.text import read_lines, write_lines
from equimt_core.tokenizer import load_tokenizer
from equimt_nmt.dataset import TokenizedCorpus
from equimt_nmt.opennmt import configuration, dataset, environment
from equimt_nmt.serialization import UNKNOWN_ID
from equimt_nmt.settings import DecodingSettings, HardwareSettings, TrainSettings

BUCKET_PAIRS = 65_536
"""Large, to minimise the baselines' padding. They fill it before their first step, which is not measured."""

# OpenNMT-py checkpoints contain an argparse.Namespace, which torch loads only if it is allow-listed.
ONMT_TRANSLATE_SCRIPT = (
    "import argparse, torch; torch.serialization.add_safe_globals([argparse.Namespace]); "
    "from onmt.bin.translate import main; main()"
)


@dataclass(frozen=True)
class TrainingRun:
    """The configuration of one training run, and the directory for its files."""

    settings: TrainSettings
    tokenized_directory: Path
    directory: Path
    options: Mapping[str, Any] = field(default_factory=dict)
    """Options of a baseline toolkit, which override those derived from `settings`."""
    thread_count: int = field(default_factory=count_available_cores)
    on_gpu: bool = False
    gpu_step: str = HardwareSettings().gpu_step

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that the local runner sets for equimt's tasks. Every system gets them."""
        if self.on_gpu:  # they tune CPU training, and `equimt` needs a newer Python than GPU images have
            return {}
        from equimt.runner import MALLOC_ENVIRONMENT, THREAD_VARIABLES

        return MALLOC_ENVIRONMENT | dict.fromkeys(THREAD_VARIABLES, str(self.thread_count))


class EquimtSystem:
    """Trains and decodes with equimt."""

    def prepare_training_command(self, run: TrainingRun) -> list[object]:
        """Write the settings of `run`, and return the command that trains it."""
        (run.directory / "settings.json").write_text(run.settings.model_dump_json())
        hardware = {"gpus": int(run.on_gpu), "require_gpus": True, "gpu_step": run.gpu_step}
        arguments = [run.tokenized_directory, run.directory, run.thread_count, json.dumps(hardware)]
        return [sys.executable, "-m", "benchmarks.training.equimt_trainer", *arguments]

    def translate(self, run: TrainingRun, source_path: Path) -> list[str]:
        """Return the translations of the lines of `source_path` by the model of `run`."""
        import equimt

        return equimt.translate(run.directory / "model", read_lines(source_path))

    def read_dev_loss(self, run: TrainingRun) -> float:
        """Return the final development loss of `run`."""
        return json.loads((run.directory / "training.json").read_bytes())["curve"][-1]["dev_loss"]


class PeerSystem:
    """Base class of the baseline toolkits."""

    def prepare_options(self, run: TrainingRun) -> dict[str, Any]:
        """Write the corpus of `run`, and return the options of equimt's OpenNMT-py engine, tuned for speed."""
        settings, ids_directory = run.settings, run.tokenized_directory / "ids"
        corpus, dev_corpus, training = (
            TokenizedCorpus(ids_directory, "train"),
            TokenizedCorpus(ids_directory, "dev"),
            settings.training,
        )
        training_batches = dataset.iterate_shuffled_pairs(
            corpus, settings.seed, 0, training.steps * training.batch_tokens
        )
        tokenizer = load_tokenizer(run.tokenized_directory / "tokenizer")
        pair_count = dataset.write_texts(run.directory, tokenizer, training_batches, [dev_corpus.read_all()])[
            "train"
        ]
        return configuration.build_opennmt_options(
            settings, run.directory, on_gpu=run.on_gpu, half_precision=run.on_gpu
        ) | {
            "bucket_size": min(BUCKET_PAIRS, pair_count),
            "valid_steps": training.steps,
            "save_checkpoint_steps": training.steps,
            "report_every": 1,
        }

    def build_decode_command(self, run: TrainingRun, source_path: Path, output_path: Path) -> list[object]:
        """Return the command that translates `source_path` to `output_path` with the model of `run`."""
        raise NotImplementedError

    def translate(self, run: TrainingRun, source_path: Path) -> list[str]:
        """Return the translations of the lines of `source_path` by the model of `run`.

        This requests an n-best list: with `n_best` = 1 the toolkits stop when the top hypothesis ends, which
        lowers their BLEU.
        """
        output_path, beam = run.directory / "output.txt", DecodingSettings().beam
        measure_command(
            [
                *self.build_decode_command(run, self.encode_source(run, source_path), output_path),
                "-n_best",
                beam,
            ],
            run.environment,
        )
        return self.decode_output(run, output_path)[::beam]

    def encode_source(self, run: TrainingRun, source_path: Path) -> Path:
        """Tokenise `source_path` with the toolkit's vocabulary for `run`, and return the path of the result."""
        tokenizer = load_tokenizer(run.tokenized_directory / "tokenizer")
        toolkit_tokens = dict(
            zip(tokenizer.source.vocabulary, dataset.build_id_vocabularies(tokenizer)["src"], strict=True)
        )
        lines = tokenizer.source.encode(list(read_lines(source_path)))
        unknown_token = dataset.OPENNMT_SPECIAL_TOKENS[UNKNOWN_ID]
        write_lines(
            run.directory / "input.txt",
            (" ".join(toolkit_tokens.get(token, unknown_token) for token in line) for line in lines),
        )
        return run.directory / "input.txt"

    def decode_output(self, run: TrainingRun, output_path: Path) -> list[str]:
        """Return the detokenised lines of the toolkit's `output_path` for `run`."""
        tokenizer = load_tokenizer(run.tokenized_directory / "tokenizer")
        tokens = dict(
            zip(dataset.build_id_vocabularies(tokenizer)["tgt"], tokenizer.target.vocabulary, strict=True)
        )
        return tokenizer.target.decode(
            [[tokens[token] for token in line.split()] for line in read_lines(output_path)]
        )

    def read_dev_loss(self, run: TrainingRun) -> float:
        """Return the final development loss of `run`.

        It includes label smoothing, so compare it within one system only.
        """
        return math.log(
            float(re.findall(r"Validation perplexity: (\S+)", (run.directory / "log.txt").read_text())[-1])
        )


@dataclass(frozen=True)
class OpenNmt(PeerSystem):
    """Trains and decodes with OpenNMT-py."""

    custom_python: str | None = None

    @property
    def python(self) -> object:
        return self.custom_python or environment.install_environment()

    def prepare_training_command(self, run: TrainingRun) -> list[object]:
        """Write the corpus and configuration of `run`, and return the command that trains it."""
        options = self.prepare_options(run) | {"save_model": str(run.directory / "model"), **run.options}
        (run.directory / "config.yaml").write_text(json.dumps(options))
        return [self.python, "-m", "onmt.bin.train", "-config", run.directory / "config.yaml"]

    def build_decode_command(self, run: TrainingRun, source_path: Path, output_path: Path) -> list[object]:
        model = run.directory / f"model_step_{run.settings.training.steps}.pt"
        search_options = ["-beam_size", DecodingSettings().beam, "-batch_type", "tokens", "-batch_size", 2048]
        return [
            self.python,
            "-c",
            ONMT_TRANSLATE_SCRIPT,
            "-model",
            model,
            "-src",
            source_path,
            "-output",
            output_path,
            *search_options,
        ]


class Eole(PeerSystem):
    """Trains and decodes with Eole."""

    @property
    def executable(self) -> Path:
        return ensure_peer_environment("eole", ["torch==2.13.0", "eole==0.6.4", "aiohttp"]).with_name("eole")

    def prepare_training_command(self, run: TrainingRun) -> list[object]:
        """Write the corpus and configuration of `run`, and return the command that trains it.

        Eole is derived from OpenNMT-py: most options have the same names, grouped into sections.
        """
        import torch

        flat_options, model = self.prepare_options(run), run.settings.model

        def select_options(names: str) -> dict[str, Any]:
            return {name: flat_options[name] for name in names.split()}

        overrides = dict(run.options)
        embeddings = {"word_vec_size": model.width, "position_encoding_type": "SinusoidalInterleaved"}
        options = select_options("data src_vocab tgt_vocab vocab_size_multiple seed report_every") | {
            "share_vocab": overrides.pop("share_vocab", False),
            "model": select_options("layers hidden_size transformer_ff heads share_decoder_embeddings")
            | {"architecture": "transformer", "embeddings": embeddings}
            | {"share_embeddings": overrides.pop("share_embeddings", False)},
            "training": select_options(
                "train_steps valid_steps save_checkpoint_steps batch_type batch_size valid_batch_size "
                "accum_count bucket_size num_workers normalization optim adam_beta2 decay_method warmup_steps "
                "learning_rate max_grad_norm dropout attention_dropout label_smoothing"
            )
            | {
                "model_path": str(run.directory / "model"),
                "param_init_method": "xavier_uniform",
                "compute_dtype": "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32",
                "use_amp": False,
                "log_attention_entropy": False,
            }
            | overrides,
        }
        (run.directory / "config.yaml").write_text(json.dumps(options))
        return [self.executable, "train", "-config", run.directory / "config.yaml"]

    def build_decode_command(self, run: TrainingRun, source_path: Path, output_path: Path) -> list[object]:
        file_options = ["-model_path", run.directory / "model", "-src", source_path, "-output", output_path]
        return [
            self.executable,
            "predict",
            *file_options,
            "-beam_size",
            DecodingSettings().beam,
            "-batch_size",
            64,
        ]


EQUIMT_SYSTEM = EquimtSystem()
PEERS: dict[str, OpenNmt | Eole] = {"opennmt": OpenNmt(), "eole": Eole()}
