"""Archives with any layout, whose groups hold their samples uncoded, and ways to spoil them."""

import io
from itertools import groupby
from pathlib import Path

import numpy as np

from eigenlens.archive import catalogue, container
from eigenlens.archive.layout import Layout, Piece
from eigenlens.archive.records import Fields

TERMS = container.Terms("lossless", 0, 255, 0, 0, 1000)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def decode_plainly(data, layout, members=None):
    samples = np.frombuffer(data, layout.form.dtype).reshape(len(layout.pieces), *layout.form[:3])
    return samples if members is None else samples[list(members)]


def tiled(forms, side=8, most=5):
    """Cut images into tiles, and deal those out to groups in a shuffled order."""
    tiles = [
        (
            form._replace(height=min(side, form.height - top), width=min(side, form.width - left)),
            Piece(at, top, left, 0),
        )
        for at, form in enumerate(forms)
        for top in range(0, form.height, side)
        for left in range(0, form.width, side)
    ]
    layouts = []
    for form, alike in groupby(sorted(tiles), key=lambda tile: tile[0]):
        pieces = [piece for _, piece in alike]
        for start in range(0, len(pieces), most):
            part = pieces[start : start + most]
            layouts.append(Layout(form, tuple(part[at] for at in np.random.default_rng(start).permutation(len(part)))))
    return layouts


def write_plainly(path, sources, layouts=None, limit=None):
    store, spans = io.BytesIO(), []
    for layout in layouts or tiled(sources.forms):
        data = b"".join(sources.read(piece.image)[piece.window(layout.form)].tobytes() for piece in layout.pieces)
        spans.append((layout, store.tell(), store.write(data)))
    container.ContainerWriter(sources.originals, limit).write(path, TERMS, store, spans)
    return path


def write_catalogue(path, originals, layouts):
    """Write an archive whose groups are empty."""
    spans = [(layout, 0, 0) for layout in layouts]
    container.ContainerWriter(originals).write(path, TERMS, io.BytesIO(), spans)
    return path


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at, how = rng.integers(len(data) + 1), rng.integers(5)
        new = [rng.bytes(1), bytes([rng.integers(8)]), b"", b"\xff" * rng.integers(1, 9) + b"\x01", rng.bytes(2)][how]
        data[at : at + (how < 4)] = new
    return bytes(data)


def spoiled(data, rng):
    """Mutate the file, or behind a valid checksum its catalogue, or one of the lists before it is compressed."""
    if (depth := rng.integers(6)) == 0:
        return mutated(data, rng)[: rng.integers(len(data)) if rng.integers(3) == 0 else None]
    size = int.from_bytes(data[5:9], "little")
    fields, groups = Fields(data[9 : 9 + size]), data[13 + size :]
    parts = [fields.take(container._TERMS.size), *(catalogue._unsqueezed(fields)._data for _ in range(2))]
    parts.append(fields.take(fields.left))
    which = [None, 0, 1, 1, 2, 3][depth]
    parts[which] = mutated(parts[which], rng)
    parts[1:3] = map(catalogue._squeezed, parts[1:3])
    return container.framed(b"".join(parts)) + groups
