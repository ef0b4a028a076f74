"""Tables of word vector metrics."""

from collections.abc import Mapping

from equimt_core.result_table import Cell, Table
from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.vectors import summary


def build_overview_table(metrics_by_name: Mapping[str, JsonObject]) -> Table:
    """Return a table with one column per vector set in `metrics_by_name`."""
    columns = [
        {row.label: row.value for row in summary.build_metric_rows(metrics)}
        for metrics in metrics_by_name.values()
    ]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows: list[list[Cell]] = [[label, *(column.get(label) for column in columns)] for label in labels]
    return Table("vectors", "Comparison of the vector sets", ["Metric", *metrics_by_name], rows, digits=2)


def build_detail_table(name: str, metrics: JsonObject) -> Table:
    """Return all `metrics` of the vector set `name`, with the values before debiasing if there are any."""
    attribute_by_column = (
        {"Before": "before", "After": "value"} if "before" in metrics else {"Value": "value"}
    )
    rows = [
        [row.label, *(getattr(row, attribute) for attribute in attribute_by_column.values()), row.note]
        for row in summary.build_metric_rows(metrics)
    ]
    footnotes = [*summary.format_skipped_metrics(metrics), f"Signature: {metrics['signature']}"]
    if analogies := summary.format_analogies(metrics):
        footnotes.insert(0, f"Analogies (feminine : masculine): {'; '.join(analogies)}.")
    return Table(
        f"vectors-{name}",
        f"All metrics of {name}",
        ["Metric", *attribute_by_column, "Note"],
        rows,
        " ".join(footnotes),
        digits=3,
    )
