"""A recovery as one offline page."""

from pathlib import Path

import numpy as np
import pandas as pd

from eigenlens.report.page import picture_url, render_page
from eigenlens.sensing.scene import Scene
from eigenlens.sensing.scoring import Example

_MOST_EXAMPLES = 40
_MOST_PIXELS = 2**23  # in all the recovered frames shown, which keeps the page to about 15 MB
_ERROR_GAIN = 8
_EXACT = 150.0  # dB; stands in for infinity on the chart


def example_count(shape: tuple[int, ...]) -> int:
    """Return how many frames of a video of this shape a page shows."""
    return int(np.clip(_MOST_PIXELS // (shape[1] * shape[2]), 2, _MOST_EXAMPLES))


def recovery_page(scene: Scene, method: str, table: pd.DataFrame, examples: list[Example]) -> str:
    """Return the page's HTML."""
    table = table.replace(np.inf, _EXACT)
    shown = [{"row": example.frame, "pictures": _pictures(example, *scene.window)} for example in examples]
    return render_page(
        "recovery.html",
        name=Path(scene.measurements.name).name,
        measurements=scene.measurements,
        method=method,
        means=table.groupby("key").mean().to_dict("index"),
        data={"table": table.to_dict("list"), "examples": shown},
    )


def _pictures(example: Example, black: float, white: float) -> dict[str, str]:
    pictures = {"Recovered": picture_url(example.picture, black, white)}
    if example.reference is not None:
        error = np.abs(example.picture - example.reference)
        pictures["Reference"] = picture_url(example.reference, black, white)
        pictures[f"Error × {_ERROR_GAIN}"] = picture_url(error, 0, (white - black) / _ERROR_GAIN)
    return pictures
