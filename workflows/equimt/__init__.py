"""Train translation models, measure their gender bias and remove it."""

lazy from equimt.api.audit import audit, suite
lazy from equimt.api.cluster import Submission, cluster_runs, schedule, status, submit
lazy from equimt.api.coreference import coreference, coreference_questions
lazy from equimt.api.corpus import augment_corpus, corpus_stats, read_corpus
lazy from equimt.api.embeddings import audit_vectors, debias_vectors
lazy from equimt.api.embeddings_training import train_embeddings
lazy from equimt.api.gate import gate
lazy from equimt.api.gc import gc
lazy from equimt.api.models import export, load_translator, rescore, translate
lazy from equimt.api.probe import probe
lazy from equimt.api.releases import corpora, hold, readmit, releases, retrain, rollback, upload_corpus
lazy from equimt.api.repair import repair
lazy from equimt.api.report import report
lazy from equimt.api.score import score
lazy from equimt.api.studies import RunFailedError, init, plan, run
lazy from equimt.run_results import Run, open_run, runs
lazy from equimt.study import Study, load_study
lazy from equimt_core.vectors import Vectors, read_vectors, write_vectors

__all__ = [
    "Run",
    "RunFailedError",
    "Study",
    "Submission",
    "Vectors",
    "audit",
    "audit_vectors",
    "augment_corpus",
    "cluster_runs",
    "coreference",
    "coreference_questions",
    "corpora",
    "corpus_stats",
    "debias_vectors",
    "export",
    "gate",
    "gc",
    "hold",
    "init",
    "load_study",
    "load_translator",
    "open_run",
    "plan",
    "probe",
    "read_corpus",
    "read_vectors",
    "readmit",
    "releases",
    "repair",
    "report",
    "rescore",
    "retrain",
    "rollback",
    "run",
    "runs",
    "schedule",
    "score",
    "status",
    "submit",
    "suite",
    "train_embeddings",
    "translate",
    "upload_corpus",
    "write_vectors",
]
