"""Decoding groups on all cores, and putting images together from their pieces in bounded memory."""

import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Self

import numpy as np

from eigenlens.archive.codec import decode_group
from eigenlens.archive.container import Container
from eigenlens.archive.layout import Form, Piece
from eigenlens.archive.names import in_brief
from eigenlens.archive.originals.base import size_of
from eigenlens.frames import Array
from eigenlens.jit import announcing_compilation
from eigenlens.progress import Progress, reported, silent
from eigenlens.threads import thread_map

SHELF_BYTES = 1 << 29
"""Pieces that wait for the rest of their image or stack are held in memory up to this, and beyond it on disk."""
_KEPT_GROUPS = 16  # at most half a gigabyte


def decoded(container: Container, group: int, members: Sequence[int] | None = None) -> Array | str:
    """Return some or all of a group's pieces, or why they are lost."""
    layout = container.groups[group].layout
    try:
        some = members if members and len(members) < len(layout.pieces) else None
        return decode_group(container.group_bytes(group), layout, some)
    except ValueError as error:
        return str(error)
    except OSError as error:
        return error.strerror or str(error)


class Unpacker:
    """Decodes images as their groups come. What must wait on disk does so in `folder`."""

    def __init__(self, container: Container, folder: Path | None = None) -> None:
        self.lost: dict[int, str] = {}
        """The images that can't be had, and why."""
        self._container, self._folder = container, folder
        self._shelf: defaultdict[int, list[tuple[Piece, Form, Array | int]]] = defaultdict(list)
        self._held, self._lock = 0, threading.Lock()
        self._spill: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spill:
            self._spill.close()

    def finished(
        self, wanted: Collection[int], progress: Progress = silent, stage: str = "decoding"
    ) -> Generator[int, None, None]:
        """Yield each wanted image once it is ready to `take`, or is in `lost`."""
        members = self._container.members(wanted)
        waiting = Counter(
            self._container.groups[group].layout.pieces[m].image for group in members for m in members[group]
        )
        results = thread_map(lambda group: decoded(self._container, group, members[group]), members)
        with announcing_compilation(progress), closing(results):
            for group, samples in reported(zip(members, results, strict=True), progress, stage, len(members)):
                layout = self._container.groups[group].layout
                for place, member in enumerate(members[group]):
                    piece = layout.pieces[member]
                    if isinstance(samples, str):
                        self.lost[piece.image] = samples
                        self._remove(piece.image)
                    elif piece.image not in self.lost:
                        self._put(piece, layout.form, samples[place])
                    waiting[piece.image] -= 1
                    if not waiting[piece.image]:
                        yield piece.image

    def take(self, image: int) -> Array:
        """Return a finished image as ``(height, width, bands)``, and forget it. Any thread may call this."""
        form, pieces = self._container.forms[image], self._remove(image)
        if len(pieces) == 1:
            return self._fetch(*pieces[0][1:])
        return _assembled(form, ((piece, own, self._fetch(own, held)) for piece, own, held in pieces))

    def _put(self, piece: Piece, form: Form, samples: Array) -> None:
        with self._lock:
            if self._held + samples.nbytes <= SHELF_BYTES:
                self._held += samples.nbytes
                self._shelf[piece.image].append((piece, form, samples.copy()))  # a view would keep its whole group
            else:
                self._spill = self._spill or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 (see __exit__)
                self._shelf[piece.image].append((piece, form, self._spill.seek(0, 2)))
                self._spill.write(samples.tobytes())

    def _remove(self, image: int) -> list[tuple[Piece, Form, Array | int]]:
        with self._lock:
            pieces = self._shelf.pop(image, [])
            self._held -= sum(size_of(form) for _, form, held in pieces if not isinstance(held, int))
        return pieces

    def _fetch(self, form: Form, held: Array | int) -> Array:
        if not isinstance(held, int):
            return held
        assert self._spill
        with self._lock:
            self._spill.seek(held)
            return np.frombuffer(bytearray(self._spill.read(size_of(form))), form.dtype).reshape(form[:3])


class ImageReader:
    """Gives images in any order. Each comes as ``(height, width, bands)``, or as the reason that it is lost."""

    def __init__(self, container: Container) -> None:
        self._container, self._met = container, set[int]()
        self._whole = lru_cache(_KEPT_GROUPS)(partial(decoded, container))

    def one(self, image: int) -> Array | str:
        """Decode no more than an image needs. If its group is asked for again, that is decoded whole and kept."""
        form, members = self._container.forms[image], self._container.members([image])

        def pieces(group: int) -> Array | str:
            again = group in self._met and len(members) <= _KEPT_GROUPS
            self._met.add(group)
            found = self._whole(group) if again else decoded(self._container, group, members[group])
            return found if isinstance(found, str) or not again else found[members[group]]

        parts: list[tuple[Piece, Form, Array]] = []
        for group, samples in zip(members, list(thread_map(pieces, members)), strict=True):
            if isinstance(samples, str):
                return samples
            layout = self._container.groups[group].layout
            parts += [(layout.pieces[member], layout.form, samples[at]) for at, member in enumerate(members[group])]
        return _assembled(form, parts)

    def each(self, images: Sequence[int]) -> Iterator[Array | str]:
        """Yield many different images, decoding each group once."""
        with Unpacker(self._container) as unpacker, closing(unpacker.finished(images)) as finished:
            ready: set[int] = set()
            for image in images:
                while image not in ready:
                    ready.add(next(finished))
                yield unpacker.lost.get(image) or unpacker.take(image)

    def forget(self) -> None:
        """Free the groups that were kept."""
        self._whole.cache_clear()


def _assembled(form: Form, parts: Iterable[tuple[Piece, Form, Array]]) -> Array:
    whole = np.empty(form[:3], form.dtype)
    for piece, piece_form, samples in parts:
        whole[piece.window(piece_form)] = samples
    return whole


def damage_text(container: Container, lost: dict[str, str]) -> str | None:
    """Say what is wrong with a file, given the names of the images that are lost and the causes."""
    if not lost:
        return container.flaw
    causes = "; ".join(dict.fromkeys(lost.values()))
    return f"is damaged ({causes}), and {len(lost):,} of {len(container.forms):,} images are lost: {in_brief([*lost])}"
