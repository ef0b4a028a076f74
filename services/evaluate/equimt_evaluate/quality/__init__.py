"""Translation quality metrics: BLEU, chrF, TER and METEOR."""
