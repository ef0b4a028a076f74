"""Locate, load and export trained models, and translate with them."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from equimt.inputs.lines import iterate_lines
from equimt.run_results import Run, open_run
from equimt.translation_pipeline import GenderChoice, TranslationPipeline
from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.errors import InputError
from equimt_core.io.files import write_directory
from equimt_core.settings import format_suggestion, validate_settings
from equimt_core.task import FromTask, Task
from equimt_nmt.decoding.base import BaseTranslator
from equimt_nmt.hub.files import HUB_PREFIX, is_hub_model, list_model_files, resolve_model_directory
from equimt_nmt.serialization import load_decoding_settings, load_model, save_decoding_settings
from equimt_nmt.settings import DecodingSettings
from equimt_nmt.translator_factory import create_translator
lazy from equimt_nmt.decoding import rescoring

RESCORER_DIRECTORY = "rescorer"
"""The subdirectory of a model directory that contains the rescoring model."""
REPAIR_MARKER = "repair"
"""An empty file in a model directory that enables repair of the model's translations."""
APPLY_SUGGESTIONS_MARKER = "apply-suggestions"
"""An empty file in a model directory that makes the repair also apply suggestions."""
EQUIMT_MODEL_FILES = ("decoding.json", RESCORER_DIRECTORY, REPAIR_MARKER, APPLY_SUGGESTIONS_MARKER)
"""The entries that equimt adds to a hub model's directory."""


def load_translator(
    model: str | Path,
    store: str | Path | None = None,
    *,
    beam: int | None = None,
    gender: GenderChoice = "auto",
    src: str | None = None,
    tgt: str | None = None,
) -> TranslationPipeline:
    """Load `model`: a directory, `hf:NAME`, or `RUN/VARIANT[/SEED]` in `store`.

    A stored model uses its study's decoding settings. `src` and `tgt` select a hub model's language pair; an
    unsupported pair raises InputError. `beam` overrides the beam size, and `gender` is "auto", "f", "m",
    "both" or "neutral", as in `equimt translate --gender`.
    """
    if str(model).startswith(HUB_PREFIX):
        return TranslationPipeline(
            _create_translator(model, DecodingSettings(), beam, (src, tgt)), gender=gender
        )
    with _open_model_directory(model, store) as directory:
        rescorer_directory = directory / RESCORER_DIRECTORY
        rescorer = (
            _create_translator(rescorer_directory, load_decoding_settings(rescorer_directory))
            if rescorer_directory.is_dir()
            else None
        )
        translator = _create_translator(directory, load_decoding_settings(directory), beam, (src, tgt))
        return TranslationPipeline(
            translator,
            rescorer,
            (directory / REPAIR_MARKER).exists(),
            gender,
            (directory / APPLY_SUGGESTIONS_MARKER).exists(),
        )


def translate(
    model: str | Path,
    lines: Iterable[str],
    store: str | Path | None = None,
    *,
    beam: int | None = None,
    gender: GenderChoice = "auto",
    src: str | None = None,
    tgt: str | None = None,
) -> list[str]:
    """Return one translation by `model` for each of `lines`. To reuse a loaded model, call `load_translator`.

    `store`, `beam`, `gender`, `src` and `tgt` are passed to that function.
    """
    return load_translator(model, store, beam=beam, gender=gender, src=src, tgt=tgt).translate(lines)


def rescore(
    model: str | Path, sources: Iterable[str], translations: Iterable[str], store: str | Path | None = None
) -> list[str]:
    """Return the Spanish `translations` of `sources` with the gender inflections that `model` scores highest.

    A stored `model` is read from `store`.
    """
    sources = list(iterate_lines(sources, "sources"))
    translations = list(iterate_lines(translations, "translations"))
    if len(sources) != len(translations):
        raise InputError(
            f"line counts differ: {len(sources)} source lines and {len(translations)} translations"
        )
    pipeline = load_translator(model, store, src="en", tgt="es")
    return list(rescoring.rescore_stream(pipeline.rescorer or pipeline.model, sources, translations))


def export(model: str | Path, out: str | Path, store: str | Path | None = None) -> Path:
    """Write `model` to the directory `out`, for use without a store. `out` must be new or empty."""
    out = Path(out)
    with _open_model_directory(model, store) as directory:
        if out.resolve().is_relative_to(directory.resolve()):
            raise InputError(f"the output directory {out} is inside the model directory")
        model_paths = _list_model_paths(directory)
        with write_directory(out, last_name="config.json") as staging_directory:
            for path in model_paths:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, staging_directory / path.name)
    return out


def _list_model_paths(directory: Path) -> list[Path]:
    """Validate the model in `directory` and return the paths of its files and subdirectories."""
    if is_hub_model(directory):
        return [
            *list_model_files(resolve_model_directory(directory)),
            *(directory / name for name in EQUIMT_MODEL_FILES if (directory / name).exists()),
        ]
    load_model(directory)
    return list(directory.iterdir())


def _create_translator(
    model: str | Path,
    decoding: DecodingSettings,
    beam: int | None = None,
    languages: tuple[str | None, str | None] = (None, None),
) -> BaseTranslator:
    values = decoding.model_dump() | ({} if beam is None else {"beam": beam})
    return create_translator(
        model, validate_settings(DecodingSettings, values), count_available_cores(), languages
    )


@contextmanager
def _open_model_directory(model: str | Path, store: str | Path | None) -> Iterator[Path]:
    if Path(model).is_dir():
        yield Path(model)
        return
    if str(model).startswith(HUB_PREFIX):
        yield resolve_model_directory(model)
        return
    run, system_name = _find_stored_model(str(model), store)
    tasks = {task.name: task for task in run.run_state.header.tasks}
    with tempfile.TemporaryDirectory(prefix="equimt-") as temporary_directory:
        directory = _fetch_model(run, tasks[f"translate/{system_name}"], Path(temporary_directory, "model"))
        if rescore_task := tasks.get(f"rescore/{system_name}"):
            _fetch_model(run, rescore_task, directory / RESCORER_DIRECTORY)
        if repair_task := tasks.get(f"repair/{system_name}"):
            (directory / REPAIR_MARKER).touch()
            if repair_task.settings.get("apply_suggestions"):
                (directory / APPLY_SUGGESTIONS_MARKER).touch()
        yield directory


def _find_stored_model(model: str, store: str | Path | None) -> tuple[Run, str]:
    """Return the run and the `VARIANT/SEED` that `model` refers to."""
    run_name, _, requested_system = model.partition("/")
    if not (requested_system or run_name == "released") or not run_name.strip("."):
        raise InputError(
            f"no directory {model}; refer to a stored model as RUN/VARIANT, such as latest/gn-glove"
        )
    run = open_run(run_name, store)
    requested_system = requested_system or run.study["gate"]["variant"]
    name_parts = (task.name.partition("/") for task in run.run_state.header.tasks)
    system_names = [system_name for task_kind, _, system_name in name_parts if task_kind == "translate"]
    match = next((name for name in system_names if requested_system in (name, name.partition("/")[0])), None)
    if match is None:
        raise InputError(
            f"run {run.name} has no model {requested_system!r}{format_suggestion(requested_system, system_names)}"
        )
    return run, match


def _fetch_model(run: Run, task: Task, output_directory: Path) -> Path:
    """Download the model that `task` decodes with, and its decoding settings, into `output_directory`."""
    source = task.inputs["model"]
    assert isinstance(source, FromTask)
    run.fetch(source.task, output_directory, source.path)
    save_decoding_settings(output_directory, DecodingSettings(**task.settings))
    return output_directory
