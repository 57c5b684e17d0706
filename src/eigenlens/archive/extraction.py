"""Writing an archive's files into a folder."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eigenlens.archive.container import Container
from eigenlens.archive.names import Index, OutputNames
from eigenlens.archive.originals.base import Contents
from eigenlens.archive.originals.writing import NONSENSE, single_pages, write_original
from eigenlens.archive.unpacking import Unpacker
from eigenlens.errors import InputError, OutputError
from eigenlens.media.output import check_output, explained, make_folder
from eigenlens.progress import Progress
from eigenlens.threads import thread_map


@dataclass(frozen=True)
class Extraction:
    """The files that were written, and the names of the images that were lost, each with the cause."""

    written: list[Path]
    lost: dict[str, str]


class _Output(NamedTuple):
    path: Path
    contents: Contents
    images: Sequence[int]


class Extractor:
    """Plans where `wanted` images go, and finds out whether they may and can be written there."""

    def __init__(self, container: Container, wanted: Sequence[int], folder: Path, *, force: bool) -> None:
        self._container, self._folder, self._force = container, folder, force
        self._index, self._names = Index(container.originals), OutputNames(container.originals)
        self._wanted, self._unwritten = wanted, dict[int, str]()
        by_file = defaultdict(list)
        for image in wanted:
            by_file[self._index.file_of(image)].append(image)
        self._outputs = [output for file, images in by_file.items() for output in self._plan(file, images)]
        self._check_folder()
        for output in self._outputs:
            self._check(output.path)

    def run(self, progress: Progress) -> Extraction:
        """Write each file as soon as its groups are decoded."""
        with explained(self._folder), Unpacker(self._container, make_folder(self._folder)) as unpacker:
            ready = self._ready(unpacker, progress)
            with closing(thread_map(lambda output: self._write(output, unpacker), ready)) as done:
                written = sorted((output.images[0], output.path) for output in done if output)
        lost = sorted((unpacker.lost | self._unwritten).items())
        return Extraction([path for _, path in written], {self._index.name_of(image): why for image, why in lost})

    def _plan(self, file: int, images: Sequence[int]) -> list[_Output]:
        """Plan a whole file, or else a file for each of those images."""
        own, (name, contents) = self._index.images_of(file), self._container.originals[file]
        if len(images) == len(own):
            return [_Output(self._folder / self._names.of_files[file], contents, own)]
        try:
            pages = single_pages(contents, {own.index(image) for image in images})
        except NONSENSE as error:
            raise InputError(f"{self._container.path}: the metadata of {name} makes no sense") from error
        return [_Output(self._folder / self._names.of_page(file, at), page, [own[at]]) for at, page in pages.items()]

    def _ready(self, unpacker: Unpacker, progress: Progress) -> Iterator[_Output]:
        """Yield each output when its images are there. Of a damaged stack, those that are left come one by one."""
        place_of = {image: place for place, output in enumerate(self._outputs) for image in output.images}
        waiting = [len(output.images) for output in self._outputs]
        for image in unpacker.finished(self._wanted, progress, "extracting"):
            waiting[place := place_of[image]] -= 1
            if waiting[place]:
                continue
            output = self._outputs[place]
            left = [image for image in output.images if image not in unpacker.lost]
            if len(left) == len(output.images):
                yield output
            elif left:
                yield from self._plan(self._index.file_of(image), left)

    def _write(self, output: _Output, unpacker: Unpacker) -> _Output | None:
        self._check(output.path)  # again, for a disk on which a.png and A.png are one file
        make_folder(output.path.parent)
        try:
            write_original(output.path, output.contents, lambda place: unpacker.take(output.images[place]))
        except NONSENSE:
            self._unwritten.update(dict.fromkeys(output.images, "its metadata makes no sense"))
            return None
        return output

    def _check_folder(self) -> None:
        with explained(self._folder):
            nearest = next(path for path in (self._folder, *self._folder.absolute().parents) if os.path.lexists(path))
            if not nearest.is_dir():
                raise OutputError(f"{nearest}: is a file; name a folder")
            tempfile.TemporaryFile(dir=nearest).close()

    def _check(self, path: Path) -> None:
        with explained(path):
            nearest = next((above for above in path.parents if os.path.lexists(above)), None)
            if nearest and nearest != self._folder and nearest.is_relative_to(self._folder):
                if not nearest.is_dir():
                    raise OutputError(f"{nearest}: is a file, where the archive has a folder; choose another folder")
                if not Path(os.path.realpath(nearest)).is_relative_to(os.path.realpath(self._folder)):
                    raise OutputError(f"{nearest}: is a link that leads out of {self._folder}; choose another folder")
            if path.exists():
                check_output(path, [path.suffix.lower()], force=self._force, inputs=[self._container.path])
