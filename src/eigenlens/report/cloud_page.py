"""A cloud as one offline page."""

from typing import Any

import numpy as np

from eigenlens.frames import Array
from eigenlens.report.cloud_look import SIDES, STAGE, arranged, pictures_of
from eigenlens.report.page import picture_url, render_page
from eigenlens.sensing.cloud import Cloud

_DECIMALS = 3  # of the cloud's reach, which is under half a pixel on the screen


def cloud_page(cloud: Cloud) -> str:
    """Return the page's HTML."""
    data = {key: _listed(values) for key, values in arranged(cloud)._asdict().items()} | {
        "stage": STAGE._asdict(),
        "sides": [side._asdict() for side in SIDES],
        "block": cloud.block,
        "window": cloud.window,
        "left": cloud.left,
        "top": cloud.top,
        "distances": cloud.distances.astype(np.float32).tolist(),
        "counts": cloud.counts,
        "agreement": _listed(cloud.agreement),
        "picks": cloud.picks.tolist(),
        "best": cloud.best,
    }
    urls = {key: picture_url(*shown) for key, shown in pictures_of(cloud).items()}
    return render_page("cloud.html", cloud=cloud, pictures=urls, data=data)


def _listed(values: Array) -> Any:
    return np.round(values, _DECIMALS).tolist()
