"""Read and rewrite bilingual files."""

from equimt_core.parallel.writer import rewrite

__all__ = ["rewrite"]
