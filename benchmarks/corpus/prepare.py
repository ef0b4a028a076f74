"""python -m benchmarks.corpus.prepare none|words|subwords STORE FILE [FILE]

Run the tasks of `equimt run` up to corpus cleaning (`none`) or tokenisation.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import equimt
from equimt.preflight import check_inputs
from equimt.runner import LocalRunner
from equimt_core.concurrency.mapping import count_available_cores
from equimt_core.store import open_store
from equimt_core.store.run_state import RunState

TOKENIZERS = {
    "words": {},
    "subwords": {
        "kind": "sentencepiece",
        "joint": True,
        "source_vocabulary": 8000,
        "target_vocabulary": 8000,
    },
}


def prepare_corpus(tokenizer_kind: str, store: str | Path, files: Sequence[str | Path]) -> equimt.Run:
    """Clean `files` into `store`, tokenise them if `tokenizer_kind` is in TOKENIZERS, and return the run."""
    study = equimt.Study(
        name="corpus",
        corpus={"train": [files]},
        tokenizer=TOKENIZERS.get(tokenizer_kind, {}),
        variants={"none": {}},
    )
    tasks = equimt.plan(study)
    last_index = [task.name for task in tasks].index("tokenize" if tokenizer_kind in TOKENIZERS else "corpus")
    check_inputs(study, tasks)
    run_state = RunState.create_run(
        open_store(store), study.model_dump(mode="json", by_alias=True), tasks[: last_index + 1]
    )
    if failures := LocalRunner(run_state, count_available_cores()).run():
        raise SystemExit(failures[0].message)
    return equimt.Run(run_state)


if __name__ == "__main__":
    prepare_corpus(sys.argv[1], sys.argv[2], sys.argv[3:])
