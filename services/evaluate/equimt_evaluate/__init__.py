"""Evaluation service: translation quality metrics, gender bias audits, the release gate and reports."""
