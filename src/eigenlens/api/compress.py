"""`compress`: images in, an archive out."""

import tempfile
from collections.abc import Iterable
from typing import Any

from eigenlens.archive.container import SUFFIX, ContainerWriter, open_container
from eigenlens.archive.names import Index
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.originals.finding import find_sources
from eigenlens.archive.packing import pack
from eigenlens.archive.summary import Compression, Quality, terms_of
from eigenlens.jit import announcing_compilation
from eigenlens.media.output import check_output, written_whole
from eigenlens.media.paths import AnyPath
from eigenlens.progress import Progress, silent
from eigenlens.workers import Cluster, open_workers


def compress(
    images: AnyPath | Iterable[object],
    output: AnyPath,
    *,
    force: bool = False,
    cluster: Cluster = None,
    progress: Progress | None = None,
    **options: Any,
) -> Compression:
    """Store similar images in one small archive. The images themselves are never touched.

    Parameters
    ----------
    images
        Files, folders with their subfolders, a TIFF stack, an array of the shape ``([n, ]height, width[, bands])``,
        or a list of arrays.
    output
        The archive to write (.eig).
    force
        Replace the output if it exists.
    cluster
        A Dask scheduler's address, a Dask client or an executor. Its workers must see the files at the same paths.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `CompressOptions`: one of `psnr`, `max_error`, `lossless` and `size`, and `effort` and `peak`.
    """
    chosen, progress = CompressOptions(**options), progress or silent
    path = check_output(output, (SUFFIX,), force=force)
    sources = find_sources(images, progress)
    check_output(path, (SUFFIX,), force=force, inputs=sources.files)
    writer = ContainerWriter(sources.originals, chosen.size_bytes)
    with written_whole(path) as draft, tempfile.TemporaryFile(dir=draft.parent) as scratch:
        with open_workers(cluster) as workers, announcing_compilation(progress):
            packing = pack(sources, chosen, scratch, writer.overhead, workers, progress)
        sources.check_unchanged()
        index = Index(sources.originals)
        quality = Quality.of(sources.forms, index, packing.squared_errors, packing.max_errors, packing.peak)
        spans = [(group.layout, group.offset, group.size) for group in packing.groups]
        writer.write(draft, terms_of(chosen, quality, sources.size), scratch, spans)
        size = open_container(draft).size  # so that a file that could not be opened never gets its name
    return Compression(
        path=path,
        files=len(sources.originals),
        images=len(sources.forms),
        size=size,
        source_size=sources.size,
        quality=quality,
        exact_images=sum(form.exact for form in sources.forms),
        left_out=sources.left_out,
    )
