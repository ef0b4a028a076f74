"""Prepare the benchmark corpora with equimt's corpus stages."""

import pkgutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import DATA_DIRECTORY, log_message
from equimt_core.pipeline.stage import Stage, StageContext

TATOEBA_TOKENIZER = {
    "kind": "sentencepiece",
    "joint": True,
    "source_vocabulary": 4000,
    "target_vocabulary": 4000,
}


@contextmanager
def open_work_directory(persistent_directory: Path | None) -> Iterator[Path]:
    """Yield `persistent_directory`, which caches the tokenised corpus between runs, or else a temporary directory."""
    with tempfile.TemporaryDirectory(prefix="equimt-bench-") as temporary_directory:
        (persistent_directory or Path(temporary_directory)).mkdir(exist_ok=True)
        yield (persistent_directory or Path(temporary_directory)).absolute()


def get_test_set_path(name: str, language: str) -> Path:
    """Return the path of the test set `name` in `language`."""
    return DATA_DIRECTORY / "testsets" / f"{name}.{language}"


def prepare_tatoeba(work_directory: Path) -> Path:
    """Tokenise the Tatoeba corpus in `work_directory`, and return the output directory."""
    return prepare_corpora(work_directory, ["tatoeba"], "tatoeba-dev", "tatoeba-test", TATOEBA_TOKENIZER)


def prepare_corpora(
    work_directory: Path,
    corpora: Sequence[str],
    dev_name: str,
    test_name: str,
    tokenizer_settings: Mapping[str, Any],
) -> Path:
    """Clean and tokenise the English-Spanish `corpora` with `tokenizer_settings`, and return the output directory.

    `dev_name` and `test_name` name test sets. Output that is already in `work_directory` is reused.
    """
    from equimt_corpus.stages import CLEAN, TOKENIZE

    if not (work_directory / TOKENIZE.name / "stats.json").exists():
        log_message(f"tokenising {', '.join(corpora)}")
        files = {}
        for side_index, language in enumerate(("en", "es")):
            files |= {
                f"dev/{side_index}": get_test_set_path(dev_name, language),
                f"test/{test_name}/{side_index}": get_test_set_path(test_name, language),
            }
            for corpus_index, corpus in enumerate(corpora):
                files[f"train/{corpus_index}/{side_index}"] = (
                    DATA_DIRECTORY / "corpora" / corpus / f"train.{language}.gz"
                )
        cleaned_directory = _run_stage(CLEAN, {}, dict(sorted(files.items())), work_directory)
        inputs = {name: cleaned_directory / name for name in ("train.src", "train.tgt", "dev.src", "dev.tgt")}
        _run_stage(TOKENIZE, tokenizer_settings, inputs, work_directory)
    return work_directory / TOKENIZE.name


def _run_stage(
    stage: Stage, settings: Mapping[str, Any], inputs: Mapping[str, Path], work_directory: Path
) -> Path:
    output = work_directory / stage.name
    output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work_directory) as scratch:
        pkgutil.resolve_name(stage.function)(
            stage.settings(**settings), StageContext(inputs, output, Path(scratch))
        )
    return output
