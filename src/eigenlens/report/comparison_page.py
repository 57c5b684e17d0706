"""A comparison as one offline page."""

from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.dictionary.comparison import STEPS, Comparison, Gallery, kilobytes_text, psnr_text
from eigenlens.frames import Array
from eigenlens.media.imagesets import described
from eigenlens.report.comparison_charts import CODEC_LOOKS, LOOKS, charts_of
from eigenlens.report.page import picture_url, render_page

_CONTRAST_PERCENTILE = 99.5  # of an eigen-image's sizes, which is drawn as full black or white


def comparison_page(comparison: Comparison) -> str:
    """Return the page's HTML."""
    window = comparison.window
    examples = [
        {"name": example.name, "heldOut": example.held_out, "picture": picture_url(example.picture, *window)}
        for example in comparison.examples
    ]
    data = {
        "steps": [*STEPS, "all"],
        "examples": examples,
        "stops": {method: _stops(comparison, method, gallery) for method, gallery in comparison.galleries.items()},
        "looks": {method: look._asdict() for method, look in (LOOKS | CODEC_LOOKS).items()},
        "charts": [chart._asdict() for chart in charts_of(comparison)],
    }
    return render_page(
        "comparison.html",
        comparison=comparison,
        name=Path(comparison.name).absolute().name,
        size=described(comparison.shape),
        looks=LOOKS,
        kilobytes=kilobytes_text,
        ranking=[(f"{budget:.0%}", row.map(psnr_text), row.idxmax()) for budget, row in comparison.ranking.iterrows()],
        mean=picture_url(comparison.mean, *window),
        eigen_images={
            method: list(map(_signed, gallery.eigen_images)) for method, gallery in comparison.galleries.items()
        },
        data=data,
    )


def _stops(comparison: Comparison, method: str, gallery: Gallery) -> list[dict[str, Any]]:
    """Return what is shown at each stop of the slider. The list ends where the method does."""
    rows = comparison.table[comparison.table["method"] == method].set_index("components")
    return [
        {
            "size": _size(method, count, comparison.shape),
            "stored": f"{rows.at[count, 'stored_share']:.1%}",
            "pictures": [picture_url(picture, *comparison.window) for picture in pictures],
            "psnr": [psnr_text(value, " dB") for value in gallery.psnr[count]],
        }
        for count, pictures in gallery.rebuilt.items()
    ]


def _size(method: str, count: int, shape: tuple[int, ...]) -> str:
    if method == "mpca":
        return "ranks " + "×".join(map(str, (min(count, shape[0]), min(count, shape[1]), *shape[2:])))
    return f"{count} component{'s' * (count != 1)}"


def _signed(picture: Array) -> str:
    reach = float(np.percentile(np.abs(picture), _CONTRAST_PERCENTILE) or np.abs(picture).max())
    return picture_url(picture, -reach, reach)
