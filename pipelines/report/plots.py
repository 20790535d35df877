"""Plots as inline SVG. They get only numbers and our own labels: corpus text is set by the templates."""

import io
import re
from typing import Any

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from corpusmill.pipelines.report.scans import Values

_LINE, _MARK, _GREY = "#14938a", "#d9772f", "#8a8f98"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "corpusmill",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": _GREY,
    "grid.alpha": 0.18,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "legend.frameon": False,
}


def _styled() -> Any:
    """Whatever the user's matplotlibrc says."""
    return mpl.rc_context({name: value for name, value in mpl.rcParamsDefault.items() if name != "backend"} | _STYLE)


def zipf(ranks: Values, counts: Values) -> Markup:
    with _styled():
        axes = _axes("rank", "count", xscale="log", yscale="log")
        axes.plot(ranks, counts, color=_LINE, linewidth=2, marker="o", markevery=[0], label="this corpus")
        axes.set_ylim(axes.get_ylim())
        middle = len(ranks) // 2
        ideal = counts[middle] * ranks[middle] / ranks
        axes.plot(ranks, ideal, color=_MARK, linewidth=1, linestyle="--", label="Zipf's law: 1 / rank")
        axes.legend(loc="upper right")
        return _svg(axes)


def curve(xs: Values, ys: Values, x_label: str, y_label: str) -> Markup:
    with _styled():
        axes = _axes(x_label, y_label)
        axes.plot(xs, ys, color=_LINE, linewidth=2)
        axes.fill_between(xs, ys, color=_LINE, alpha=0.12, linewidth=0)
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return _svg(axes)


def spread(
    bins: tuple[Values, Values] | None, x_label: str, y_label: str, overall: float | None, *, log: bool = False
) -> Markup | None:
    """A histogram, with a line at the figure for the whole corpus."""
    if bins is None:
        return None
    with _styled():
        axes = _axes(x_label, y_label, xscale="log" if log else "linear")
        axes.stairs(*bins, fill=True, color=_LINE, alpha=0.8)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        if overall is not None:
            axes.axvline(overall, color=_MARK, linestyle="--", linewidth=1.2, label="all together")
            axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), borderaxespad=0)
        return _svg(axes)


def _axes(x_label: str, y_label: str, **scales: str) -> Any:
    figure = Figure(figsize=(4.2, 3.4))
    figure.subplots_adjust(0.15, 0.14, 0.96, 0.93)
    return figure.add_subplot(xlabel=x_label, ylabel=y_label, **scales)


def _svg(axes: Any) -> Markup:
    short = EngFormatter(sep="")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: short(value) if value >= 1000 else f"{value:g}")
        axis.set_minor_formatter(NullFormatter())
        low, high = axis.get_view_interval()
        if axis.get_scale() == "log" and high < 100 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 10 * low else MaxNLocator(5))
    axes.figure.savefig(file := io.StringIO(), format="svg", transparent=True)
    # Group ids would repeat from plot to plot, and the style sheet would apply to the whole page.
    unwanted = r'\A.*?(?=<svg)|<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="[^"]*"| xmlns(:\w+)?="[^"]*"'
    return Markup(re.sub(r"\s+", " ", re.sub(unwanted, "", file.getvalue(), flags=re.DOTALL)))
