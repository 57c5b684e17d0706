"""`explain`: the page that teaches PCA by hand."""

from pathlib import Path

from eigenlens.media.output import check_output, write_page
from eigenlens.media.paths import AnyPath
from eigenlens.report.explain_page import explain_page


def explain(output: AnyPath = "pca.html", *, force: bool = False) -> Path:
    """Write one offline page that teaches PCA in five hands-on steps, and return its path.

    Parameters
    ----------
    output
        The page (.html).
    force
        Replace the page if it exists.
    """
    path = check_output(output, [".html"], force=force)
    write_page(path, explain_page())
    return path
