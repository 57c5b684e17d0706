"""``eigenlens measure`` and ``eigenlens recover``."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenlens
from eigenlens.cli.cluster import ClusterAddress
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress
from eigenlens.sensing.options import MeasureOptions, RecoverOptions


def measure(
    video: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: Annotated[MeasureOptions | None, Parameter(name="*")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure each block of a video by random projection, as a compressive camera would.

    Parameters
    ----------
    video
        A video, a TIFF stack, a folder of frames, a .npy array, or one picture.
    output
        The file of measurements and matrices to write (.npz).
    """
    given = asdict(options or MeasureOptions())
    with showing_progress() as progress:
        found = eigenlens.measure(video, output=output, force=force, progress=progress, **given)
    if as_json:
        print_json({"shape": found.shape, "key_frames": found.key_frames, "rate": found.rate, "written": [output]})
        return
    print(f"frames    {len(found):,} of {found.shape[2]}×{found.shape[1]}, {len(found.key_frames):,} of them key")
    print(f"rate      {found.rate:.3f} measurements per pixel, key frames included")
    print(f"wrote     {output}")


def recover(
    measurements: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    reference: Path | None = None,
    report: Path | None = None,
    options: Annotated[RecoverOptions | None, Parameter(name="*")] = None,
    cluster: ClusterAddress = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Recover a video from its compressive measurements.

    Parameters
    ----------
    measurements
        What measure wrote, or a camera's own measurements (.npz or .mat).
    output
        The frames to write: float32 on the source's scale (.npy or .tif), or 8 bits (.mkv, .mp4 or .y4m).
    reference
        The true video, to report each frame's PSNR and SSIM against.
    report
        A page to write, with the scores beside the pictures (.html).
    """
    given, written = asdict(options or RecoverOptions()), [path for path in (output, report) if path]
    with showing_progress() as progress:
        found = eigenlens.recover(
            measurements,
            output=output,
            reference=reference,
            report=report,
            cluster=cluster,
            force=force,
            progress=progress,
            **given,
        )
    table = found.table
    if as_json:
        print_json({"peak": found.peak, "table": json.loads(table.to_json(orient="records")), "written": written})
        return
    if reference:
        print(table.to_string(index=False, formatters={"psnr": "{:.2f}".format, "ssim": "{:.4f}".format}))
        for label, rows in (("key", table[table["key"]]), ("non-key", table[~table["key"]]), ("all", table)):
            if len(rows):
                print(f"{label:10}{rows['psnr'].mean():.2f} dB, SSIM {rows['ssim'].mean():.4f}")
    print(f"frames    {len(table):,}")
    print(f"wrote     {', '.join(map(str, written))}")
