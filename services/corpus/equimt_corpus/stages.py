"""The stages of the corpus service."""

from equimt_core.pipeline.stage import Stage
from equimt_core.settings import Settings
from equimt_corpus.settings import CleanSettings, EncodeSettings, GenerateSettings, TokenizeSettings
from equimt_gender.signature import list_rule_resources

PIVOT = Stage("corpus-pivot", 1, Settings, "equimt_corpus.pivot.tagging:tag_corpus", list_rule_resources)
"""`{train,dev}.{src,tgt}` in document order -> tagged `{train,dev}.src`, `tagger/`, `stats.json`."""

_OCCUPATIONS_RESOURCE = "equimt_gender:lexicons/occupations.tsv"

GENERATE = Stage(
    "corpus-generate",
    1,
    GenerateSettings,
    "equimt_corpus.demo.generate:generate_corpus",
    (_OCCUPATIONS_RESOURCE, "equimt_corpus:demo/rules.toml"),
)
CLEAN = Stage(
    "corpus-clean", 3, CleanSettings, "equimt_corpus.cleaning:clean_corpus", (_OCCUPATIONS_RESOURCE,)
)
TOKENIZE = Stage("corpus-tokenize", 1, TokenizeSettings, "equimt_corpus.tokenization:tokenize_corpus")
ENCODE = Stage("corpus-encode", 1, EncodeSettings, "equimt_corpus.tokenization:encode_corpus")
"""`tokenizer`, `{train,dev}.{src,tgt}` and optionally `tagger` -> `tokenizer/` (with the tagger), `ids/`."""
