"""``eigenlens fit`` and ``eigenlens apply``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.cluster import ClusterAddress
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.dictionary.options import FitOptions
from eigenlens.media.options import StretchOptions


def fit(
    images: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: Annotated[FitOptions | None, Parameter(name="*")] = None,
    cluster: ClusterAddress = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit a PCA dictionary to a set of images.

    Parameters
    ----------
    images
        A folder, image files, a TIFF stack, a video, or a .npy array.
    output
        The model to write (.npz).
    """
    from eigenlens.media.imagesets import described

    options = options or FitOptions()
    with showing_progress() as progress:
        model = eigenlens.fit(images, output=output, cluster=cluster, force=force, progress=progress, **asdict(options))
    basis, kept = model.basis_, model.retained_energy_
    if as_json:
        sizes = {"shape": basis.mean.shape, "coefficients": basis.code_shape, "dictionary_numbers": basis.numbers}
        print_json(
            {"method": options.method, "images": model.n_samples_seen_}
            | sizes
            | {"retained_energy": kept, "written": [output]}
        )
        return
    print(f"fitted    {options.method} to {model.n_samples_seen_:,} images, {described(basis.mean.shape)}")
    print(f"size      {_times(basis.code_shape)} coefficients an image, {basis.numbers:,} numbers in the dictionary")
    print(f"keeps     {kept:.1%} of these images' energy about their mean")
    print(f"wrote     {output}")


def apply(
    model: Path,
    images: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: Annotated[StretchOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn images into coefficients, or rebuild them, with a fitted dictionary.

    Parameters
    ----------
    model
        A model that `eigenlens fit` wrote.
    images
        A folder, image files, a TIFF stack, a video, or a .npy array.
    output
        The coefficients to write (.csv or .npy), or a folder for the reconstructions.
    """
    given = asdict(options or StretchOptions())
    with showing_progress() as progress:
        codes = eigenlens.apply(model, images, output=output, force=force, progress=progress, **given)
    if as_json:
        print_json({"images": len(codes), "coefficients": codes.shape[1:], "written": [output]})
        return
    print(f"applied   to {len(codes):,} image{'s' * (len(codes) != 1)}, {_times(codes.shape[1:])} coefficients each")
    print(f"wrote     {output}")


def _times(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))
