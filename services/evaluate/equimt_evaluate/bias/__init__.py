"""Gender bias audits: per-person rows from translations, and scores aggregated from those rows."""
