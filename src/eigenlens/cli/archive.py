"""``eigenlens compress``, ``extract``, ``info`` and ``verify``."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import eigenlens
from eigenlens.archive.options import CompressOptions
from eigenlens.cli.cluster import ClusterAddress
from eigenlens.cli.terminal import AsJson, Force, print_json, showing_progress

if TYPE_CHECKING:
    from eigenlens.archive.summary import Quality


def compress(
    images: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    options: Annotated[CompressOptions | None, Parameter(name="*")] = None,
    cluster: ClusterAddress = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Store similar images in one small archive.

    Say how much may be lost with one of --psnr, --max-error, --size and --lossless. The images are never touched.

    Parameters
    ----------
    images
        Image files, folders with their subfolders, TIFF stacks, or .npy arrays.
    output
        The archive to write (.eig).
    """
    given = asdict(options or CompressOptions())
    with showing_progress() as progress:
        done = eigenlens.compress(images, output, force=force, cluster=cluster, progress=progress, **given)
    if as_json:
        _print_result(done, ratio=done.ratio)
        return
    _say("images", _counted(done.images, "image") + f" in {_counted(done.files, 'file')}")
    _say_size(done.size, done.source_size)
    _say_quality(done.quality)
    if done.exact_images and done.quality.max_error:
        _say("exact", f"{_counted(done.exact_images, 'image')}, whose samples are indices or marks")
    _say_each("left out", done.left_out)
    _say("wrote", done.path)


def extract(
    archive: Path,
    /,
    *names: str,
    output: Annotated[Path, Parameter(alias="-o")],
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write an archive's files into a folder. From a damaged archive, save all that can be saved.

    Parameters
    ----------
    archive
        The archive to read.
    names
        Files, folders, or single images of a stack as stack.tif:7. By default, everything.
    output
        The folder to write to. It is made if need be.
    """
    with _reporting_damage(as_json), showing_progress() as progress:
        done = eigenlens.extract(archive, output, names, force=force, progress=progress)
    if as_json:
        _print_result(done)
    else:
        _say("wrote", done.written[0] if len(done.written) == 1 else f"{len(done.written):,} files in {output}")


def info(
    archive: Path,
    /,
    *,
    names: Annotated[bool, Parameter(help="List the files, one a line, and nothing else.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what an archive holds, what it promises, and where its bytes went.

    Parameters
    ----------
    archive
        The archive to read.
    """
    found = eigenlens.info(archive)
    if as_json:
        _print_result(found)
    elif names:
        print("\n".join(map(_printable, found.names)))
    else:
        _say("images", _counted(found.images, "image") + f" in {_counted(len(found.names), 'file')}")
        forms = [f"{count:,} of {form}" for form, count in found.forms.items()]
        _say("", ", ".join(forms[:4]) + f" and {len(forms) - 4:,} other sizes" * (len(forms) > 4))
        _say_size(found.size, found.source_size)
        _say("promise", found.promise)
        from eigenlens.archive.summary import error_text

        _say("error", error_text(found))
        _say("groups", ", ".join(f"{count:,} with the predictor {name}" for name, count in found.predictors.items()))
        _say_each("bytes", [f"{size:>13,} {size / found.size:>6.1%}  {part}" for part, size in found.parts.items()])


def verify(
    archive: Path,
    /,
    *,
    against: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Decode a whole archive and check it. With --against, do so before deleting the originals.

    Parameters
    ----------
    archive
        The archive to check.
    against
        The originals, as they were given to compress. Each must be in the archive, and within its promise.
    """
    with _reporting_damage(as_json), showing_progress() as progress:
        found = eigenlens.verify(archive, against, progress=progress)
    if as_json:
        _print_result(found)
        return
    _say("sound", f"{_counted(found.images, 'image')} decoded, and every checksum holds")
    if found.quality:
        _say("promise", f"{found.promise} holds, and all names and metadata match")
        _say_quality(found.quality)
        _say_each("left out", found.left_out)


@contextmanager
def _reporting_damage(as_json: bool) -> Iterator[None]:
    """Name all that was lost, of which the error's one line has room for a few."""
    from eigenlens.api.archive import ArchiveError

    try:
        yield
    except ArchiveError as error:
        if error.result and as_json:
            _print_result(error.result)
        elif error.result:
            _say_each("lost", list(error.result.lost))
        raise


def _print_result(result: Any, **more: object) -> None:
    """Print a result as JSON, which has null for an infinite PSNR."""
    finite = asdict(result, dict_factory=lambda pairs: {key: None if v == math.inf else v for key, v in pairs})
    print_json(finite | more)


def _say(label: str, text: object) -> None:
    print(f"{label:10}{_printable(str(text))}")


def _say_each(label: str, lines: list[str]) -> None:
    for place, line in enumerate(lines):
        _say("" if place else label, line)


def _printable(text: str) -> str:
    """Spell out what a name may hold that is no text, or that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _say_size(size: int, source_size: int) -> None:
    _say("size", f"{size:,} bytes; the sources take {source_size:,}, a ratio of {source_size / size:,.2f}")
    if size > source_size:
        _say("", "the archive is larger than its sources")


def _say_quality(quality: "Quality") -> None:
    from eigenlens.archive.summary import error_text

    _say("error", error_text(quality))
    if quality.max_error:
        _say("worst", f"{quality.worst_image}, at {quality.worst_psnr:.2f} dB")
