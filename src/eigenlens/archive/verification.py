"""Checking that an archive decodes, and that it keeps its promise against the originals."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenlens.archive.container import Container
from eigenlens.archive.names import Index, in_brief
from eigenlens.archive.originals.finding import Sources
from eigenlens.archive.quality import MOST_DB_UNDER
from eigenlens.archive.summary import Quality, promise_of, promise_text
from eigenlens.archive.unpacking import Unpacker, damage_text
from eigenlens.frames import Array
from eigenlens.progress import Progress
from eigenlens.threads import thread_map

_CHUNK_SAMPLES = 1 << 20  # compared at once, so that a large image is not held again in wider numbers
_RECORD_SLACK = 1e-4  # the recorded error is a float32


@dataclass(frozen=True)
class Verification:
    """What `verify` found.

    Attributes
    ----------
    faults
        What is wrong, a sentence each. It is empty if all is well.
    lost
        The names of the images that can't be decoded, each with the cause.
    quality
        The errors against the originals, if those were given.
    left_out
        The files among the originals that are no images, and so are not in the archive.
    """

    path: Path
    images: int
    promise: str
    faults: list[str]
    lost: dict[str, str]
    quality: Quality | None
    left_out: list[str]


def check(container: Container, sources: Sources | None, progress: Progress) -> Verification:
    """Decode every image, and compare it with its original if there are `sources`."""
    index, count = Index(container.originals), len(container.forms)
    pairs, mismatches = _pair(container, sources) if sources else ({}, [])
    errors = np.zeros((2, count))
    with Unpacker(container) as unpacker:

        def measure(image: int) -> None:
            if image not in unpacker.lost:
                samples = unpacker.take(image)
                if sources and image in pairs:
                    errors[:, image] = _errors(samples, sources.read(pairs[image]))

        with closing(thread_map(measure, unpacker.finished(range(count), progress, "verifying"))) as measured:
            for _ in measured:
                pass
    lost = {index.name_of(image): why for image, why in sorted(unpacker.lost.items())}
    faults, quality = [*filter(None, [damage_text(container, lost)]), *mismatches], None
    if len(pairs) == count and not lost:
        quality = Quality.of(container.forms, index, errors[0], errors[1], container.terms.peak)
        faults += _breaches(container, index, errors, quality)
    left_out = [name for name in sources.left_out if Path(name).name != container.path.name] if sources else []
    return Verification(container.path, count, promise_text(container.terms), faults, lost, quality, left_out)


def _pair(container: Container, sources: Sources) -> tuple[dict[int, int], list[str]]:
    """Return the source's number for each image that has one, and what doesn't match. Arrays go by their order."""
    if not sources.files:
        if [form[:4] for form in sources.forms] == [form[:4] for form in container.forms]:
            return {image: image for image in range(len(container.forms))}, []
        return {}, ["holds other numbers, sizes or types of images than the arrays"]
    ours, theirs, pairs = Index(container.originals), Index(sources.originals), dict[int, int]()
    given = {original.name: file for file, original in enumerate(sources.originals)}
    missing, reshaped, retagged = [], [], []
    for file, (name, contents) in enumerate(container.originals):
        if (other := given.pop(name, None)) is None:
            missing.append(name)
        elif [form[:4] for form in contents.forms] != [form[:4] for form in sources.originals[other].contents.forms]:
            reshaped.append(name)
        else:
            pairs.update(zip(ours.images_of(file), theirs.images_of(other), strict=True))
            retagged += [name] * (contents.header != sources.originals[other].contents.header)
    faults = {
        "does not hold": list(given),
        "holds files that are not among the originals, which must be given as they were to compress:": missing,
        "has other sizes or types of images than": reshaped,
        "has other metadata than": retagged,
    }
    return pairs, [f"{text} {in_brief(names)}" for text, names in faults.items() if names]


def _errors(decoded: Array, original: Array) -> tuple[int, int]:
    """Return the sum of the squared errors, and the largest."""
    ours, theirs, squared, largest = decoded.ravel(), original.ravel(), 0, 0
    for start in range(0, ours.size, _CHUNK_SAMPLES):
        part = slice(start, start + _CHUNK_SAMPLES)
        error = np.abs(np.subtract(ours[part], theirs[part], dtype=np.int64))
        squared, largest = squared + int(error @ error), max(largest, int(error.max()))
    return squared, largest


def _breaches(container: Container, index: Index, errors: Array, quality: Quality) -> list[str]:
    terms, promised = container.terms, promise_text(container.terms)
    short, failed = promise_of(terms).breaches(container.forms, errors[0], errors[1])
    faults = [f"breaks its promise of {promised}: the set is at {quality.psnr:.2f} dB"] if short else []
    if failed:
        how = f"is over {MOST_DB_UNDER:g} dB under" if terms.mode == "psnr" else "breaks"
        faults.append(f"{how} its promise of {promised} in {in_brief(list(map(index.name_of, failed)))}")
    recorded = terms.mean_squared_error
    if not faults and abs(quality.rms_error**2 - recorded) > _RECORD_SLACK * recorded:
        faults.append(
            f"was made from other images: the RMS error was {recorded**0.5:.4g}, and is now {quality.rms_error:.4g}"
        )
    return faults
