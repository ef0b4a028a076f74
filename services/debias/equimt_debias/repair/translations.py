"""The stage that repairs a system's translations."""

import json

from equimt_core.io.text import write_lines
from equimt_core.parallel.reader import BilingualSegment, read_aligned_lines
from equimt_core.pipeline.stage import StageContext
from equimt_debias.repair.segments import repair_bilingual_segment
from equimt_debias.settings import RepairSettings


def run_stage(settings: RepairSettings, context: StageContext) -> None:
    """Repair the translation of each `text` input of `context`, and write the unapplied suggestions as JSON Lines.

    With `settings.apply_suggestions`, the suggestions are applied too.
    """
    source_files = context.get_input_group("text")
    for completed_count, (name, source_file) in enumerate(source_files.items()):
        context.progress(completed_count, len(source_files), name)
        pairs = read_aligned_lines(source_file, context.inputs["translations"] / f"{name}.txt")
        repaired_lines, suggestions = [], []
        for line_number, pair in enumerate(pairs, 1):
            segment = BilingualSegment(*pair, location="", is_locked=False)
            text, changes = repair_bilingual_segment(
                line_number, segment, apply_suggestions=settings.apply_suggestions
            )
            repaired_lines.append(text)
            suggestions += [change.to_dict() for change in changes if change.is_suggestion]
        write_lines(context.output / f"{name}.txt", repaired_lines)
        rows = (json.dumps(suggestion, ensure_ascii=False) for suggestion in suggestions)
        write_lines(context.output / f"{name}.suggestions.jsonl", rows)
        context.record.setdefault("suggestions", {})[name] = len(suggestions)
