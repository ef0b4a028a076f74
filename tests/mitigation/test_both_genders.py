"""Test translation with `gender="both"`."""

from equimt.translation_pipeline import TranslationPipeline
from equimt_nmt.decoding.base import BaseTranslator


class RecordingTranslator(BaseTranslator):
    languages = ("en", "es")
    score_translations = None

    def __init__(self):
        self.received_lines = []

    def translate_tagged(self, lines):
        self.received_lines += lines
        return ["El abogado está cansado."] * len(lines)


def test_untagged_model_translates_once_for_both_genders():
    model, lines = RecordingTranslator(), ["The lawyer is tired."]
    translations = TranslationPipeline(model, gender="both").translate(lines)
    assert (translations, model.received_lines) == (
        ["La abogada está cansada.\tEl abogado está cansado."],
        lines,
    )
