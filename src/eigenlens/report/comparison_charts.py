"""The charts of a comparison, described once for the page and the figure."""

from typing import NamedTuple

import numpy as np

from eigenlens.dictionary.comparison import Comparison, FileSizes


class Look(NamedTuple):
    """How a method is named and drawn."""

    label: str
    colour: str
    dashed: bool = False


# Okabe and Ito's colours, which stay apart for colour-blind readers. Per channel lies on top of vector, so is dashed.
LOOKS = {
    "vector": Look("Vector", "#0072b2"),
    "channel": Look("Per channel", "#56b4e9", dashed=True),
    "mpca": Look("MPCA", "#d55e00"),
    "trod": Look("TROD", "#009e73"),
    "umpca": Look("UMPCA", "#cc79a7"),
}
CODEC_LOOKS = {
    "eigenlens": Look("eigenlens", "#0072b2"),
    "JPEG": Look("JPEG", "#e69f00", dashed=True),
    "WebP": Look("WebP", "#009e73", dashed=True),
    "AVIF": Look("AVIF", "#cc79a7", dashed=True),
}


class Chart(NamedTuple):
    """Plots on the same axes, with x on a log scale. `curves[title][method]` is a list of x and one of y."""

    heading: str
    x_label: str
    y_label: str
    y_range: tuple[float, float]
    curves: dict[str, dict[str, tuple[list[float], list[float]]]]


_COMPONENTS = "Components (MPCA: k × k × all channels)"
_STORED = "Dictionary and coefficients (% of raw)"
_PSNR_SPAN = 30  # dB; near all components the curves shoot up, and would flatten everything else
_MARGIN = 0.04  # of the range of y


def charts_of(comparison: Comparison) -> list[Chart]:
    """Return PSNR against stored numbers and against components, the energy curve, and PSNR against real bytes."""
    return [
        _chart(comparison, "Quality against stored numbers", "stored_share", _STORED, "psnr"),
        _chart(comparison, "Quality against components", "components", _COMPONENTS, "psnr"),
        _chart(comparison, "Energy kept", "components", _COMPONENTS, "energy"),
        *([_bytes_chart(comparison.file_sizes)] if comparison.file_sizes else []),
    ]


def _bytes_chart(sizes: FileSizes) -> Chart:
    table = sizes.table[np.isfinite(sizes.table["psnr"])].sort_values("bytes")
    curves = {
        codec: ((rows["bytes"] / 1000).tolist(), rows["psnr"].round(3).tolist())
        for codec, rows in table.groupby("codec")
    }
    values = table["psnr"].tolist() or [0]
    span = _widened(min(values), min(max(values), min(values) + _PSNR_SPAN))
    return Chart(
        "Quality against real bytes", "Whole files (kB)", "PSNR (dB)", span, {"One archive, or a file an image": curves}
    )


def _chart(comparison: Comparison, heading: str, x: str, x_label: str, y: str) -> Chart:
    table = comparison.table.copy()
    table[["stored_share", "energy_train", "energy_held_out"]] *= 100
    columns = {
        f"{len(comparison.training):,} training images": f"{y}_train",
        f"{len(comparison.held_out):,} held-out images": f"{y}_held_out",
    }
    curves = {
        title: {
            method: (rows[x].tolist(), rows[column].round(3).tolist())
            for method, rows in table[np.isfinite(table[column])].groupby("method", sort=False)
        }
        for title, column in columns.items()
    }
    if y == "energy":
        return Chart(heading, x_label, "Energy about the mean (%)", _widened(0, 100), curves)
    values = [value for plot in curves.values() for _, ys in plot.values() for value in ys] or [0]
    ranked = [value for value in comparison.ranking.to_numpy().ravel() if np.isfinite(value)]
    top = min(max(values), max([min(values) + _PSNR_SPAN, *ranked]))
    return Chart(heading, x_label, "PSNR (dB)", _widened(min(values), top), curves)


def _widened(low: float, high: float) -> tuple[float, float]:
    margin = _MARGIN * (high - low) or 1
    return low - margin, high + margin
