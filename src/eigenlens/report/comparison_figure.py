"""A comparison as one figure."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from eigenlens.dictionary.comparison import Comparison
from eigenlens.report.comparison_charts import CODEC_LOOKS, LOOKS, charts_of


def comparison_figure(comparison: Comparison) -> Figure:
    """Draw each chart in a row, with the training and the held-out images side by side."""
    charts = charts_of(comparison)
    styles: dict[str, Any] = {
        method: {"color": look.colour, "ls": "--" if look.dashed else "-", "label": look.label}
        for method, look in (LOOKS | CODEC_LOOKS).items()
    }
    figure = Figure(figsize=(10, 3.6 * len(charts)), dpi=150, layout="constrained")
    for chart, row in zip(charts, figure.subplots(len(charts), 2, sharex="row", sharey="row"), strict=True):
        for (title, curves), axes in zip(chart.curves.items(), row, strict=False):
            for method, (x, y) in curves.items():
                axes.plot(x, y, marker="o", markersize=3, markevery=[len(x) - 1], **styles[method])
            axes.set(title=title, xlabel=chart.x_label, xscale="log", ylim=chart.y_range)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(which="both", color="0.92")
        row[0].set_ylabel(chart.y_label)
        if comparison.file_sizes and len(chart.curves) == 1:  # the codecs, whose legend takes the second plot's place
            row[1].set_axis_off()
            row[1].legend(
                handles=[Line2D([], [], **styles[codec]) for codec in CODEC_LOOKS],
                title=f"Real bytes for {comparison.file_sizes.sample}",
                loc="center left",
                frameon=False,
            )
    keys = [Line2D([], [], **styles[method]) for method in LOOKS]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return figure
