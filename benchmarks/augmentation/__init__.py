"""Quality benchmarks of counterfactual augmentation and gender-neutral English rewriting."""
