"""The matches of a video as one offline page."""

from typing import Any

import cv2
import numpy as np

from eigenlens.report.page import picture_url, render_page
from eigenlens.sensing.match_study import CONFIDENCE
from eigenlens.sensing.match_table import Matches
from eigenlens.sensing.matching import Matched

_MOST_SIDE = 1280  # pixels of a picture on the page


def match_page(matches: Matches, name: str, examples: list[Matched], levels: tuple[float, float]) -> str:
    """Return the page's HTML. `levels` are the examples' black and white."""
    study = matches.study
    data = {
        "count": matches.count,
        "study": study and study.table.reset_index().round(4).to_dict("list"),
        "examples": [_example(matches, example, levels) for example in examples],
    }
    shape = examples[0].predicted.shape
    return render_page("match.html", matches=matches, name=name, shape=shape, confidence=CONFIDENCE, data=data)


def _example(matches: Matches, example: Matched, levels: tuple[float, float]) -> dict[str, Any]:
    """Return a predicted frame, and as SVG paths its vectors into earlier and into later frames."""
    picture = example.predicted
    if (shrink := _MOST_SIDE / max(picture.shape)) < 1:
        size = np.ceil(shrink * np.array(picture.shape[1::-1])).astype(int)
        picture = cv2.resize(picture, tuple(size), interpolation=cv2.INTER_AREA)
    rows = matches.table[(matches.table["frame"] == example.frame) & (matches.table["rank"] == 1)]
    paths = "M" + rows["x"].astype(str) + " " + rows["y"].astype(str)
    lines = paths + "l" + rows["dx"].astype(str) + " " + rows["dy"].astype(str)
    earlier = rows["reference"] < example.frame
    quality = np.nan if matches.psnr is None else matches.psnr[example.frame]
    return {
        "label": f"Frame {example.frame}" + (f", {quality:.1f} dB" if np.isfinite(quality) else ""),
        "picture": picture_url(picture, *levels),
        "paths": {
            "centres": "".join(paths + "h0"),
            "earlier": "".join(lines[earlier]),
            "later": "".join(lines[~earlier]),
        },
    }
