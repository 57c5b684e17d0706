"""The page of `track --preview`: the background, and what is found in a few frames."""

from typing import Any

import cv2
import numpy as np
from scipy.ndimage import find_objects

from eigenlens.frames import Array
from eigenlens.report.overlay import CSS_COLOURS
from eigenlens.report.page import picture_url, render_page
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.preview import Preview, Shot
from eigenlens.tracking.settings import as_typed

_LONGEST_SIDE = 1920  # pixels; larger pictures are reduced, and their outlines stay exact


def preview_page(name: str, preview: Preview, settings: TrackOptions) -> str:
    """Return the page."""
    height, width = preview.shots[0].labels.shape
    return render_page(
        "preview.html",
        data={"width": width, "height": height},
        name=name,
        background=None if preview.background is None else still_url(preview.background),
        shots=list(map(_shown, preview.shots)),
        colours=CSS_COLOURS,
        settings=as_typed(settings),
        picking=bool(settings.pick),
    )


def still_url(picture: Array) -> str:
    """Return RGB bytes as a data URL, no larger than a screen."""
    if (factor := _LONGEST_SIDE / max(picture.shape)) < 1:
        size = [max(round(side * factor), 1) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return picture_url(picture, 0, 255)


def _shown(shot: Shot) -> dict[str, Any]:
    outlines, areas = [], []
    for label, box in enumerate(find_objects(shot.labels), 1):
        if box:
            mask = (shot.labels[box] == label).astype(np.uint8)
            edges, _ = cv2.findContours(
                mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(box[1].start, box[0].start)
            )
            outlines.append("".join(f"M{' '.join(map(str, edge.ravel()))}Z" for edge in edges))
            areas.append(int(mask.sum()))
    return {"frame": shot.frame, "picture": still_url(shot.picture), "outlines": outlines, "areas": areas}
