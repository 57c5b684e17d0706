"""Writing an original, or single images of it, back to a file."""

import struct
from collections.abc import Collection
from pathlib import Path

from eigenlens.archive.originals.base import Contents, Fetch, Kind
from eigenlens.archive.originals.png import png_page, write_png
from eigenlens.archive.originals.tiff_header import tiff_pages, write_tiff
from eigenlens.archive.originals.verbatim import write_verbatim
from eigenlens.media.output import written_whole

NONSENSE = (ValueError, LookupError, OverflowError, struct.error)
"""What the functions here raise on a header that no original gave."""

_WRITERS = {Kind.PNG: write_png, Kind.TIFF: write_tiff, Kind.VERBATIM: write_verbatim}


def write_original(path: Path, contents: Contents, fetch: Fetch) -> None:
    """Write a file whole or not at all."""
    with written_whole(path) as draft, draft.open("wb") as file:
        _WRITERS[contents.kind](file, contents, fetch)


def single_pages(contents: Contents, wanted: Collection[int]) -> dict[int, Contents]:
    """Return some images of a stack, each as a file of its own."""
    if contents.kind == Kind.PNG:
        return {page: png_page(contents, page) for page in wanted}
    return {page: single for page, single in enumerate(tiff_pages(contents)) if page in wanted}
