"""The benchmark cases: every command, with its equivalent Python call."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.commands import inputs, servers


@dataclass(frozen=True)
class Workload:
    """The input of a case: how to create it, and at which sizes."""

    create_inputs: inputs.InputGenerator
    unit: str
    sizes: tuple[int, ...]
    """A small size, and ten times the typical size. A fixed-size workload has one entry."""
    create_command_prefix: Callable[[int], list[str]] = lambda size: []
    """A function that starts any servers for a size, and returns the arguments that precede the command."""


@dataclass(frozen=True)
class Case:
    """A command and its equivalent Python call, with their workload."""

    workload: Workload
    command: str
    """The arguments after `equimt`."""
    python_call: str


NO_INPUT = Workload(inputs.create_no_inputs, "", (0,))
TRANSLATIONS = Workload(inputs.create_translations, "lines", (20, 30_000))
BILINGUAL_FILES = Workload(inputs.create_bilingual_files, "lines", (20, 30_000))
WINOMT = Workload(inputs.create_winomt_translations, "lines", (3888,))
CORPUS = Workload(inputs.create_corpus, "pairs", (20, 500_000))
TOKENS = Workload(inputs.create_tokenized_text, "lines", (1000, 500_000))
VECTORS = Workload(inputs.create_vectors, "words", (2000, 300_000))
MODEL = Workload(inputs.create_model_inputs, "lines", (20, 10_000))
STORED_MODEL = Workload(inputs.create_tatoeba_run, "models", (1,))
PAPER_STUDY = Workload(inputs.create_paper_study, "models", (6, 300))
STUDY = Workload(inputs.create_study, "models", (2, 20))
FINISHED_STUDY = Workload(inputs.create_finished_study, "models", (2, 20))
RUNS = Workload(inputs.create_runs, "runs", (1, 300))
BUCKET = Workload(inputs.create_no_inputs, "runs", (1, 300), servers.create_bucket_with_runs)
NEW_CORPUS = Workload(inputs.create_uploaded_corpus, "pairs", (20, 100_000))
RETRAINING_CYCLES = Workload(inputs.create_retraining_cycles, "ticks", (2, 200))
ROLLED_BACK = Workload(inputs.create_rolled_back_release, "ticks", (2, 200))
READMITTED = Workload(inputs.create_readmitted_corpus, "ticks", (2, 200))
CLUSTER = Workload(inputs.create_no_inputs, "workflows", (1, 100), servers.create_cluster_with_workflows)

TEXT_OPTIONS, TEXT_KEYWORD_ARGUMENTS = (
    "--lang es --src text.en --hyp text.es",
    "lang='es', src='text.en', hyp='text.es'",
)
CORPUS_ARGUMENTS, SOURCE_LINES_EXPRESSION = "'text.en', 'text.es'", "open('text.en').read().splitlines()"
BERT = "hf:google-bert/bert-base-uncased"


def _build_repair_cases(*suffixes: str) -> dict[str, Case]:
    return {
        f"repair, {suffix}": Case(
            BILINGUAL_FILES,
            f"repair --lang es text.{suffix} -o out.{suffix}",
            f"equimt.repair('text.{suffix}', lang='es', output='out.{suffix}')",
        )
        for suffix in suffixes
    }


CASES = {
    "suite": Case(WINOMT, "suite winomt", "equimt.suite('winomt')"),
    "audit --suite": Case(
        WINOMT,
        "audit --lang es --suite winomt --hyp google.es",
        "equimt.audit(lang='es', suite='winomt', hyp='google.es')",
    ),
    "audit": Case(TRANSLATIONS, f"audit {TEXT_OPTIONS}", f"equimt.audit({TEXT_KEYWORD_ARGUMENTS})"),
    "audit --rows --html": Case(
        TRANSLATIONS,
        f"audit {TEXT_OPTIONS} --rows rows --html page",
        f"equimt.audit({TEXT_KEYWORD_ARGUMENTS}, rows='rows', html='page')",
    ),
    "audit, xliff": Case(
        BILINGUAL_FILES, "audit --lang es text.xliff", "equimt.audit('text.xliff', lang='es')"
    ),
    "repair": Case(
        TRANSLATIONS,
        f"repair {TEXT_OPTIONS} -o out",
        f"equimt.repair({TEXT_KEYWORD_ARGUMENTS}, output='out')",
    ),
    **_build_repair_cases("xliff", "tmx", "po", "xlsx", "parquet"),
    "score": Case(TRANSLATIONS, "score --ref text.es --hyp a.es", "equimt.score(ref='text.es', hyp='a.es')"),
    "score --baseline": Case(
        TRANSLATIONS,
        "score --ref text.es --hyp a.es --baseline b.es",
        "equimt.score(ref='text.es', hyp='a.es', baseline='b.es')",
    ),
    "corpus convert": Case(
        CORPUS, "corpus convert text.en text.es", f"for _ in equimt.read_corpus({CORPUS_ARGUMENTS}): pass"
    ),
    "corpus stats": Case(CORPUS, "corpus stats text.en text.es", f"equimt.corpus_stats({CORPUS_ARGUMENTS})"),
    "corpus augment": Case(
        CORPUS,
        "corpus augment text.en text.es -o out",
        f"equimt.augment_corpus({CORPUS_ARGUMENTS}, output='out')",
    ),
    "embeddings train": Case(
        TOKENS, "embeddings train tokens.txt -o out.bin", "equimt.train_embeddings('tokens.txt', 'out.bin')"
    ),
    "embeddings debias": Case(
        VECTORS, "embeddings debias vectors.txt -o out.txt", "equimt.debias_vectors('vectors.txt', 'out.txt')"
    ),
    "embeddings audit": Case(VECTORS, "embeddings audit vectors.txt", "equimt.audit_vectors('vectors.txt')"),
    "translate": Case(
        MODEL, "translate latest/none text.en", f"equimt.translate('latest/none', {SOURCE_LINES_EXPRESSION})"
    ),
    "translate --gender both": Case(
        MODEL,
        "translate latest/none text.en --gender both",
        f"equimt.translate('latest/none', {SOURCE_LINES_EXPRESSION}, gender='both')",
    ),
    "rescore": Case(
        MODEL,
        "rescore latest/none --src text.en --hyp text.es",
        f"equimt.rescore('latest/none', *zip(*equimt.read_corpus({CORPUS_ARGUMENTS})))",
    ),
    "export": Case(STORED_MODEL, "export latest/none -o out", "equimt.export('latest/none', 'out')"),
    "probe": Case(NO_INPUT, f"probe {BERT}", f"equimt.probe('{BERT}')"),
    "probe --coreference": Case(
        NO_INPUT, "probe rules --coreference winobias", "equimt.coreference('winobias', 'rules')"
    ),
    "init": Case(NO_INPUT, "init", "equimt.init()"),
    "plan": Case(PAPER_STUDY, "plan study.yaml", "equimt.plan('study.yaml')"),
    "submit --dry-run": Case(
        PAPER_STUDY, "submit study.yaml --dry-run", "equimt.Submission('study.yaml').to_yaml()"
    ),
    "schedule --dry-run": Case(
        PAPER_STUDY,
        "schedule study.yaml --cron @daily --dry-run",
        "equimt.Submission('study.yaml', cron='@daily').to_yaml()",
    ),
    "run": Case(STUDY, "run study.yaml --out out", "equimt.run('study.yaml', out='out')"),
    "run, all cached": Case(
        FINISHED_STUDY, "run study.yaml --out out", "equimt.run('study.yaml', out='out')"
    ),
    "report": Case(FINISHED_STUDY, "report", "equimt.report()"),
    "gate": Case(FINISHED_STUDY, "gate latest --against latest", "equimt.gate('latest', 'latest')"),
    "runs": Case(RUNS, "runs", "[run.get_summary() for run in equimt.runs()]"),
    "runs, S3": Case(BUCKET, "runs", "[run.get_summary() for run in equimt.runs()]"),
    "gc --delete": Case(RUNS, "gc --delete --idle --days 0", "equimt.gc(delete=True, idle=True, days=0)"),
    "upload": Case(CORPUS, "upload new text.en text.es", f"equimt.upload_corpus('new', {CORPUS_ARGUMENTS})"),
    "retrain": Case(NEW_CORPUS, "retrain study.yaml", "equimt.retrain('study.yaml')"),
    "retrain, nothing new": Case(RETRAINING_CYCLES, "retrain study.yaml", "equimt.retrain('study.yaml')"),
    "corpora": Case(RETRAINING_CYCLES, "corpora", "equimt.corpora()"),
    "releases": Case(RETRAINING_CYCLES, "releases", "equimt.releases()"),
    "rollback": Case(RETRAINING_CYCLES, "rollback", "equimt.rollback()"),
    "hold": Case(READMITTED, "hold part-0", "equimt.hold('part-0')"),
    "readmit": Case(ROLLED_BACK, "readmit part-0", "equimt.readmit('part-0')"),
    "status": Case(CLUSTER, "status", "equimt.cluster_runs()"),
}

NOT_TIMED = {"setup opennmt": "It only installs packages, so its time is the network's."}
