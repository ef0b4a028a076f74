"""The stage that copies a Hugging Face model into the store."""

import shutil

from equimt_core.pipeline.stage import StageContext
from equimt_nmt.hub.files import list_model_files, resolve_model_directory
from equimt_nmt.hub.language_pairs import resolve_direction, save_languages
from equimt_nmt.settings import FetchSettings


def fetch_model(settings: FetchSettings, context: StageContext) -> None:
    """Copy the files of `settings.model` or the inputs `file/NAME` to `model/`, and record the language pair.

    `context` provides the inputs and the output directory.
    """
    model_directory = context.output / "model"
    model_directory.mkdir()
    downloaded_files = list_model_files(resolve_model_directory(settings.model)) if settings.model else []
    for name, file in (
        context.get_input_group("file") | {file.name: file for file in downloaded_files}
    ).items():
        shutil.copyfile(file, model_directory / name)
    selected_direction = resolve_direction(
        resolve_model_directory(model_directory),
        settings.source,
        settings.target,
        settings.model or "the model",
    )
    save_languages(model_directory, selected_direction.source, selected_direction.target)
