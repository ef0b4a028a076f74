"""python -m benchmarks.augmentation grammar | neutral

`grammar` compares the counterfactuals of MT-GenEval's pairs with its opposite-gender references. `neutral` scores
`neutralize` against Winogender's singular-they sentences.
"""

import argparse

from benchmarks.augmentation.geneval import evaluate_on_geneval
from benchmarks.augmentation.neutral import evaluate_her_disambiguation, evaluate_on_winogender
from benchmarks.harness import DATA_DIRECTORY, print_table

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("case", choices=["grammar", "neutral"])
if parser.parse_args().case == "grammar":
    print_table(["measure", "value"], list(evaluate_on_geneval(DATA_DIRECTORY).items()))
else:
    print_table(
        ["measure", "value"],
        list((evaluate_on_winogender(DATA_DIRECTORY) | evaluate_her_disambiguation(DATA_DIRECTORY)).items()),
    )
