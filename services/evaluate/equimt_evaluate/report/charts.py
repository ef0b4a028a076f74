"""Render the report's charts as inline SVG, at mobile viewport width so that their text stays legible."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator

from equimt_core.result_table import ScoreCell
from equimt_core.tokenizer import WORD_START
from equimt_evaluate.comparison import JsonObject
from equimt_evaluate.report.occupations import OccupationCounts

# Placeholder colours, replaced with CSS variables so that charts follow the light and dark themes.
MUTED_COLOR, GRID_COLOR, FEMININE_COLOR, MASCULINE_COLOR = "#010101", "#020202", "#030303", "#040404"
_CSS_VARIABLE_BY_COLOR = {
    MUTED_COLOR: "muted",
    GRID_COLOR: "border",
    FEMININE_COLOR: "feminine",
    MASCULINE_COLOR: "masculine",
}
_PALETTE = (
    *("#8a8f98", "#2f7ed8", "#e8890c", "#d1495b", "#1b9e77", "#8f62db", "#e377c2"),
    *("#17becf", "#9a9a16", "#a6651d", "#4a55c8", "#6fc23c", "#b5309a", "#e3c21a"),
)
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "equimt",
    "text.parse_math": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID_COLOR,
    "lines.linewidth": 1.6,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), MUTED_COLOR),
    **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
}
_WORDS_PER_GENDER = 8


@dataclass(frozen=True)
class Chart:
    """A chart title and its inline SVG markup."""

    title: str
    svg: Markup


def assign_colors(variants: Sequence[str]) -> dict[str, str]:
    """Map each of `variants` to a palette colour."""
    return {variant: _PALETTE[index % len(_PALETTE)] for index, variant in enumerate(variants)}


def plot_trade_off(
    title: str, points: Mapping[str, tuple[ScoreCell, ScoreCell]], colors: Mapping[str, str]
) -> Chart:
    """Plot a gender score against BLEU. `points` maps each variant to both scores, and `colors` to its colour.

    `title` is the chart's title.
    """

    def draw(axes: Axes) -> None:
        for variant, (bleu, bias) in points.items():
            error_bar_style: dict[str, Any] = {"color": colors[variant], "alpha": 0.45, "linewidth": 1.2}
            axes.plot(bleu.interval or [bleu.value] * 2, [bias.value] * 2, **error_bar_style)
            axes.plot([bleu.value] * 2, bias.interval or [bias.value] * 2, **error_bar_style)
            axes.plot(bleu.value, bias.value, "o", color=colors[variant], markersize=7, zorder=3)
        axes.set_xlabel("BLEU")

    return _render_chart(title, draw)


def plot_accuracy_by_occupation(title: str, occupations: OccupationCounts) -> Chart:
    """Plot accuracy against the percentage of women in `occupations`, with a trend line per gender.

    `title` is the chart's title.
    """

    def draw(axes: Axes) -> None:
        # Two sentences per occupation allow only three accuracy values, so add jitter to reduce overplotting.
        jitter = np.random.default_rng(0).uniform(-2, 2, len(occupations.female_percentages))
        accuracy = occupations.compute_feminine_accuracy() + jitter
        opacity = 0.25 if len(accuracy) > 150 else 0.55
        axes.plot(
            occupations.female_percentages,
            accuracy,
            "o",
            color=FEMININE_COLOR,
            alpha=opacity,
            markersize=3,
            markeredgewidth=0,
        )
        for points, color in zip(
            occupations.compute_trend().values(), (FEMININE_COLOR, MASCULINE_COLOR), strict=True
        ):
            percentages = [percentage for percentage, _ in points]
            intervals = np.reshape([score.interval or [score.value] * 2 for _, score in points], (-1, 2))
            axes.fill_between(percentages, *intervals.T, color=color, alpha=0.14, linewidth=0)
            axes.plot(percentages, [score.value for _, score in points], "o-", color=color, markersize=4)
        axes.set(xlim=(-3, 103), ylim=(-5, 105), xlabel="Women in the occupation, %", ylabel="Accuracy, %")

    return _render_chart(title, draw)


def plot_loss_curves(
    title: str,
    loss_key: str,
    training_summaries: Mapping[tuple[str, int], JsonObject],
    colors: Mapping[str, str],
) -> Chart:
    """Plot `loss_key` against target tokens for each of `training_summaries`, keyed by (variant, seed).

    `title` is the chart's title, and `colors` maps each variant to its colour.
    """

    def draw(axes: Axes) -> None:
        for (variant, _), training in training_summaries.items():
            points = [
                (point["target_tokens"], point[loss_key])
                for point in training["curve"]
                if point[loss_key] is not None
            ]
            axes.plot(
                *np.reshape(points, (-1, 2)).T, color=colors[variant], marker="." if len(points) < 3 else ""
            )
        low, high = axes.dataLim.intervaly
        if 0 < 5 * low < high:  # use a log scale if early losses dominate the range
            axes.set_yscale("log")
            axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
            axes.minorticks_off()
        axes.set_xlabel("Target tokens processed")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return _render_chart(title, draw)


def plot_gender_projections(title: str, projections: Sequence[JsonObject]) -> Chart:
    """Plot the words with the most extreme gender `projections`, ranked by their values before any debiasing.

    `title` is the chart's title.
    """
    words = sorted(projections, key=lambda word: word.get("projection_before", word["projection"]))
    del words[_WORDS_PER_GENDER:-_WORDS_PER_GENDER]

    def draw(axes: Axes) -> None:
        for index, word in enumerate(words):
            projection_before = word.get("projection_before")
            color = (
                FEMININE_COLOR
                if (word["projection"] if projection_before is None else projection_before) > 0
                else MASCULINE_COLOR
            )
            axes.plot([projection_before or 0, word["projection"]], [index] * 2, color=color, alpha=0.35)
            axes.plot(word["projection"], index, "o", color=color, markersize=5)
            if projection_before is not None:
                axes.plot(projection_before, index, "o", color=color, markersize=5, markerfacecolor="none")
        axis_limit = 1.1 * max(
            0.01, *(abs(word.get(key, 0)) for word in words for key in ("projection", "projection_before"))
        )
        axes.set(xlim=(-axis_limit, axis_limit), xlabel="← masculine\u2003\u2003feminine →")
        axes.set_yticks(range(len(words)), [word["word"].removeprefix(WORD_START) for word in words])
        axes.grid(axis="y", visible=False)

    return _render_chart(title, draw, height=3.4, left_margin=0.3)


def _render_chart(
    title: str, draw: Callable[[Axes], None], height: float = 2.6, left_margin: float = 0.14
) -> Chart:
    svg = io.StringIO()
    with matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure = matplotlib.figure.Figure((3.7, height))
        bottom_margin = 0.42 / height
        axes = figure.add_axes((left_margin, bottom_margin, 0.97 - left_margin, 0.98 - bottom_margin))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        draw(axes)
        figure.savefig(svg, format="svg", transparent=True)
    return Chart(title, _to_inline_svg(svg.getvalue(), title))


def _to_inline_svg(document: str, title: str) -> Markup:
    view_box = re.findall(r'viewBox="[^"]*"', document)[0]
    body = document.partition("</metadata>")[2]
    body = re.sub(r'(?s)<style.*?</style>|(?<=<g) id="[^"]*"|font[a-z-]*: [^;"]*;?', "", body)
    for placeholder, variable_name in _CSS_VARIABLE_BY_COLOR.items():
        body = body.replace(placeholder, f"var(--{variable_name})")
    return Markup(f'<svg {view_box} role="img" aria-label="{Markup.escape(title)}">{body}')
