"""Write a stored sample with the installed equimt: `python write_sample.py DIRECTORY ARCHIVE`.

DIRECTORY holds studies (`*.yaml`) and their input files. Stored studies record its absolute path, so choose one that
does not identify the machine. Add a sample when a release stores something new. Never rewrite an existing one.
"""

import json
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import equimt

SENTENCES = {
    "en": ["She is a doctor.", "He is a nurse.", "The teacher finished her work.", "I am happy."],
    "es": [
        "Laura llegó en 1200.",
        "Vendió su casa en 1200.",
        "Pedro llegó en 1200.",
        "Pintó su barco en 1300.",
    ],
}
COMMAND = [sys.executable, "-m", "equimt"]
INTERRUPTED_STUDY = Path("interrupted.yaml")


def write_run(study):
    """Run `study`, export its last variant, and return the results that later versions must reproduce."""
    run = equimt.run(study, store="store", cores=1)
    sentences = SENTENCES[run.study["source"]]
    models = [f"{run.name}/{variant}" for variant in run.study["variants"]]
    equimt.export(models[-1], Path("models", study.stem), "store")
    translations = {model: equimt.translate(model, sentences, "store") for model in models}
    return {
        "run": run.get_summary(),
        "table": run.build_score_table(),
        "sentences": sentences,
        "translations": translations,
    }


def write_checkpoint():
    """Terminate a run of INTERRUPTED_STUDY after its first checkpoint."""
    process = subprocess.Popen([*COMMAND, "run", INTERRUPTED_STUDY, "--store", "store", "--cores", "1"])
    while process.poll() is None and not any(Path("store/checkpoints").glob("*/*.json")):
        time.sleep(0.05)
    process.terminate()
    process.wait()


def write_standalone_files():
    """Write the audits and vectors that users keep outside a store. Return the vectors' first column by word."""
    for name, arguments in {
        "suite-audit.json": ["--suite", "occupations", "--model", "models/third"],
        "text-audit.json": ["--src", "text.en", "--hyp", "text.es"],
    }.items():
        output = subprocess.check_output([*COMMAND, "audit", "--lang", "es", "--json", *arguments])
        Path(name).write_bytes(output)
    vectors = equimt.train_embeddings("stories.en", "word2vec.bin", method="word2vec", dim=8, epochs=2)
    for name in ("word2vec.txt", "word2vec.vec.gz"):
        equimt.write_vectors(vectors, name)
    return dict(zip(vectors.words, vectors.matrix[:, 0].tolist(), strict=True))


def remove_owner(member):
    """Return the tar `member` without its owner and group."""
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    archive_path = Path(sys.argv[2]).absolute()
    os.chdir(sys.argv[1])
    write_checkpoint()
    studies = sorted(set(Path().glob("*.yaml")) - {INTERRUPTED_STUDY})
    expected = {
        "studies": {study.stem: write_run(study) for study in studies},
        "vectors": write_standalone_files(),
    }
    Path("expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(archive_path, "x:xz") as archive:
        archive.add(".", filter=remove_owner)
