"""Validate a study's input files before any task runs, so that errors are reported within seconds."""

from itertools import islice
from pathlib import Path

from equimt.progress import open_progress_bar
from equimt.study import Study
from equimt.study.fields import create_input_source
from equimt_core.errors import InputError
from equimt_core.io.archives import split_archive_path
from equimt_core.io.downloads import RemoteUrl, download_file, get_cached_file, is_url
from equimt_core.language_detection import check_corpus_languages
from equimt_core.parallel.reader import read_pairs, validate_parallel_files
from equimt_core.pipeline.cache_keys import resolve_local_file
from equimt_core.task import FromCatalogue, FromFile, FromTask, Task
from equimt_nmt.opennmt.environment import check_opennmt_requirements
lazy from equimt_core.vectors import read_vector_dimension

_LANGUAGE_CHECK_PAIR_COUNT = 5000
"""Language detection uses only this many initial pairs, so that a large corpus is not read on every run."""


def check_inputs(study: Study, tasks: list[Task]) -> None:
    """Validate the training engine of `study` and the input files of `tasks`, for a local run."""
    if study.engine == "opennmt":
        check_opennmt_requirements(study.hardware)
    check_files(study, tasks)


def check_files(study: Study, tasks: list[Task]) -> None:
    """Validate the input files of `tasks` against the languages and model width of `study`.

    URLs are downloaded first, and catalog datasets once the user's files are valid.
    """
    external_sources = dict.fromkeys(
        source for task in tasks for source in task.inputs.values() if not isinstance(source, FromTask)
    )
    user_locations = [source.path for source in external_sources if isinstance(source, FromFile)]
    for path in user_locations:
        if not is_url(path) and not split_archive_path(Path(path))[0].is_file():
            raise InputError(f"{path}: no such file")
    # One archive may contain several inputs.
    for path in {
        RemoteUrl.parse(path)._replace(member=""): path for path in user_locations if is_url(path)
    }.values():
        with open_progress_bar(f"downloading {RemoteUrl.parse(path).name}") as progress:
            download_file(path, progress)
    for variant_name, variant in study.variants.items():
        for location in (
            getattr(variant.vector_files, side) for side in variant.sides if variant.vector_files
        ):
            if create_input_source(location) in external_sources:
                _check_vector_dimension(_resolve_local_path(location), study.model.width, variant_name)
    for locations in filter(None, [*study.corpus.train, study.corpus.dev, *study.tests.values()]):
        if any(isinstance(create_input_source(location), FromFile) for location in locations):
            files, languages = list(map(_resolve_local_path, locations)), (study.source, study.target)
            options = study.corpus.get_read_options(locations)
            validate_parallel_files(files, *languages, options)
            pairs = read_pairs(files, *languages, options, skipped={})  # already logged
            check_corpus_languages(islice(pairs, _LANGUAGE_CHECK_PAIR_COUNT), languages, files)
    for source in external_sources:
        if isinstance(source, FromCatalogue):
            _download_dataset(source)


def _check_vector_dimension(file: Path, model_width: int, variant_name: str) -> None:
    if (dimension := read_vector_dimension(file)) != model_width:
        raise InputError(
            f"variants.{variant_name}: {file} has {dimension}-dimensional vectors, "
            f"but model.width is {model_width}"
        )


def _resolve_local_path(location: str) -> Path:
    if is_url(location):
        return get_cached_file(location)
    source = create_input_source(location)
    return (isinstance(source, FromCatalogue) and _download_dataset(source)) or Path(location)


def _download_dataset(source: FromCatalogue) -> Path | None:
    with open_progress_bar(source.name) as progress:
        return resolve_local_file(source, progress)
