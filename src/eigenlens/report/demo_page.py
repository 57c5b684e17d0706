"""The demo's chapters, and the index page that tells of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from eigenlens.frames import Array
from eigenlens.report.page import picture_url, render_page

HERE = "./"
"""Begins each word of a command that names a file in the demo's folder."""


class Step(NamedTuple):
    """A command as it was typed, and what it printed."""

    command: str
    printed: str


class Still(NamedTuple):
    """A frame of one of the outputs, to show on the page."""

    source: str
    frame: int
    caption: str


@dataclass(frozen=True)
class Chapter:
    """One job: its commands, and the pages that they write with the words that link to them."""

    title: str
    story: str
    commands: tuple[str, ...]
    links: dict[str, str]
    still: Still | None = None


CHAPTERS = (
    Chapter(
        "Track",
        "Four cars drive, park and back out under drifting light. The mean of a car's pixels is its position, and "
        "their first principal component is its axis. No setting was given. Watch the white car keep its heading as "
        "it reverses.",
        ("track ./car-park.mp4 -o ./tracks.csv --overlay ./overlay.mp4 --report ./tracking.html",),
        {"tracking.html": "Tracking report"},
        Still("overlay.mp4", 175, "A frame of the overlay"),
    ),
    Chapter(
        "Compress",
        "An island is photographed for five days, as the sun and the clouds' shadows move over it. A few "
        "eigen-images hold most of what the pictures share, so the archive stores that only once. This is PCA's "
        "best case: pictures that have less in common gain less.",
        (
            "compress ./island -o ./island.eig --psnr 38",
            "verify ./island.eig --against ./island",
            "extract ./island.eig -o ./restored",
            "compare ./island -o ./comparison.html",
        ),
        {"comparison.html": "Dictionary comparison, with archive sizes"},
        Still("restored", 9, "A picture from the archive"),
    ),
    Chapter(
        "Sense",
        "A camera flies over the island. In seven frames in eight, it records only one random projection for every "
        "ten pixels. The video is recovered from the measurements alone; the original serves only to score it. The "
        "cloud shows why that works: projection keeps similar blocks close together.",
        (
            "measure ./flight.mp4 -o ./flight.npz",
            "recover ./flight.npz -o ./recovered.mp4 --reference ./flight.mp4 --report ./recovery.html",
            "cloud ./flight.mp4 -o ./cloud.html",
        ),
        {"recovery.html": "Recovery report", "cloud.html": "The cloud"},
        Still("recovered.mp4", 4, "A recovered frame, midway between two key frames"),
    ),
    Chapter(
        "Understand",
        "All three jobs rest on one idea: a cloud of points has a middle, and directions in which it spreads. "
        "Try it by hand, in five steps.",
        ("explain -o ./pca.html",),
        {"pca.html": "PCA by hand"},
    ),
)


def demo_page(steps: Mapping[str, Step], pictures: Mapping[Still, Array]) -> str:
    """Return the index page, given the step that each of the chapters' commands became, and their stills."""
    urls = {still: picture_url(picture, 0, 255) for still, picture in pictures.items()}
    return render_page("demo.html", chapters=CHAPTERS, steps=steps, urls=urls, data=None)
