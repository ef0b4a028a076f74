"""The study schema, and loading a study from a file or a preset."""

from equimt.study.loading import get_preset_path, load_study
from equimt.study.schema import Study

__all__ = ["Study", "get_preset_path", "load_study"]
