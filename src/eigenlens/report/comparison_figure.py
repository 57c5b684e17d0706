"""A comparison as one figure."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from eigenlens.dictionary.comparison import Comparison
from eigenlens.report.comparison_charts import LOOKS, charts_of


def comparison_figure(comparison: Comparison) -> Figure:
    """Draw each chart in a row, with the training and the held-out images side by side."""
    charts = charts_of(comparison)
    styles: dict[str, Any] = {
        method: {"color": look.colour, "ls": "--" if look.dashed else "-"} for method, look in LOOKS.items()
    }
    figure = Figure(figsize=(10, 11), dpi=150, layout="constrained")
    for chart, row in zip(charts, figure.subplots(len(charts), 2, sharex="row", sharey="row"), strict=True):
        for (title, curves), axes in zip(chart.curves.items(), row, strict=True):
            for method, (x, y) in curves.items():
                axes.plot(x, y, marker="o", markersize=3, markevery=[len(x) - 1], **styles[method])
            axes.set(title=title, xlabel=chart.x_label, xscale="log", ylim=chart.y_range)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(which="both", color="0.92")
        row[0].set_ylabel(chart.y_label)
    keys = [Line2D([], [], label=look.label, **styles[method]) for method, look in LOOKS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return figure
