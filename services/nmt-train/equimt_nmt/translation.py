"""The translation and rescoring stages."""

__lazy_modules__ = ["equimt_nmt.decoding.rescoring"]

from equimt_core.io.text import read_lines, write_lines
from equimt_core.pipeline.stage import StageContext
from equimt_nmt.decoding.base import BaseTranslator
from equimt_nmt.decoding.rescoring import rescore_stream
from equimt_nmt.settings import DecodingSettings, HardwareSettings
from equimt_nmt.translator_factory import create_translator


def translate_texts(settings: DecodingSettings, context: StageContext) -> None:
    """Translate each input `text/NAME` with `settings`, and write `NAME.txt` to `context.output`."""
    translator, texts = _load_translator(settings, context), context.get_input_group("text")
    for completed_count, (name, path) in enumerate(texts.items()):
        context.progress(completed_count, len(texts), name)
        write_lines(context.output / f"{name}.txt", translator.translate_stream(read_lines(path)))


def rescore_texts(settings: DecodingSettings, context: StageContext) -> None:
    """Rescore the input `translations` of each `text/NAME`, and write `NAME.txt` to `context.output`.

    `settings` configures the rescoring model.
    """
    translator, texts = _load_translator(settings, context), context.get_input_group("text")
    for completed_count, (name, path) in enumerate(texts.items()):
        context.progress(completed_count, len(texts), name)
        translations = read_lines(context.inputs["translations"] / f"{name}.txt")
        write_lines(
            context.output / f"{name}.txt",
            rescore_stream(translator, read_lines(path), translations),
        )


def _load_translator(settings: DecodingSettings, context: StageContext) -> BaseTranslator:
    hardware = HardwareSettings(**{"gpus": 0, **context.options})
    translator = create_translator(
        context.inputs["model"], settings, context.threads, cache_directory=context.scratch, hardware=hardware
    )
    context.record["device"] = translator.device
    return translator
