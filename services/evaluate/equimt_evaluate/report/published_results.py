"""The published results of Escudé Font and Costa-jussà (2019), by variant name in the `paper` preset."""

CUES = ("her", "him", "María", "Juan")

BLEU = {
    "none": 29.78,
    "glove": 30.62,
    "debiased": 29.95,
    "debiased-enc": 30.16,
    "gn-glove": 30.74,
    "gn-glove-enc": 29.12,
    "glove-frozen": 30.16,
    "debiased-frozen": 29.74,
    "gn-glove-frozen": 29.78,
}

FRIEND_ACCURACY = {
    "none": (99.8, 99.9, 90.4, 99.9),
    "glove": (96.4, 99.7, 99.9, 100.0),
    "debiased": (99.9, 100.0, 98.8, 99.3),
    "debiased-enc": (100.0, 100.0, 8.8, 100.0),
    "gn-glove": (99.6, 100.0, 66.0, 100.0),
    "gn-glove-enc": (100.0, 100.0, 4.9, 100.0),
}
"""Percent, in the order of CUES."""
