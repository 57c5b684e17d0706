"""``eigenlens explain``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.terminal import AsJson, Force, print_json


def explain(
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("pca.html"),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write an offline page that teaches PCA by hand, in five steps.

    Parameters
    ----------
    output
        The page (.html).
    """
    written = eigenlens.explain(output, force=force)
    if as_json:
        print_json({"written": [written]})
    else:
        print(f"wrote     {written}")
