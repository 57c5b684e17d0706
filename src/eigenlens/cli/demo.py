"""``eigenlens demo``."""

from pathlib import Path

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, showing_progress
from eigenlens.cli.track import print_summary


def demo(folder: Path, /, *, force: Force = False, as_json: AsJson = False) -> None:
    """Render a car park, write it as a video, and track that file.

    Parameters
    ----------
    folder
        Where the video, the table and the overlay go.
    """
    from eigenlens.api.demo import FILES

    with showing_progress() as progress:
        tracks = eigenlens.demo(folder, force=force, progress=progress)
    print_summary(tracks, [folder / name for name in FILES], as_json)
