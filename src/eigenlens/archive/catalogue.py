"""The two lists in an archive's catalogue: its files, and the pieces that each group holds.

The readers raise `ValueError` on anything that the writers could not have given.
"""

import lzma
import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, product
from typing import Generic, TypeVar

from eigenlens.archive.layout import MOST_BANDS, MOST_PIECES, MOST_SAMPLES, Form, Layout, Piece
from eigenlens.archive.names import names_to_bytes, read_names
from eigenlens.archive.originals.base import (
    MOST_IMAGES,
    MOST_METADATA,
    SAMPLE_TYPES,
    Contents,
    Kind,
    Original,
    form_fault,
)
from eigenlens.archive.records import Fields, blob, number, numbers, signed
from eigenlens.errors import InputError

T = TypeVar("T")

MOST_ALL_PIECES = 1 << 22
"""Pieces in one archive."""

_WINDOW = 1 << 23
_THOROUGH_BYTES = 1 << 18  # LZMA's best search takes a tenth of a second for this much


class _Shared(Generic[T]):
    """Values that repeat. 0 is followed by a new value, and ``n`` stands for the ``n``-th last new one."""

    def __init__(self) -> None:
        self._places: dict[T, int] = {}
        self._values: list[T] = []

    def write(self, value: T, to_bytes: Callable[[T], bytes]) -> bytes:
        if value in self._places:
            return number(len(self._places) - self._places[value])
        self._places[value] = len(self._places)
        return number(0) + to_bytes(value)

    def read(self, fields: Fields, read_new: Callable[[Fields], T]) -> T:
        back = fields.number(len(self._values), "a reference")
        if not back:
            self._values.append(read_new(fields))
        return self._values[-(back or 1)]


def originals_to_bytes(originals: Sequence[Original]) -> bytes:
    """Return the list of files."""
    headers, forms = _Shared[bytes](), _Shared[Form]()
    fields = [names_to_bytes([original.name for original in originals])]
    for _, contents in originals:
        fields += [number(2 * contents.kind + contents.converted), headers.write(contents.header, blob)]
        fields += [number(len(contents.forms)), *(forms.write(form, _form_to_bytes) for form in contents.forms)]
    if (size := sum(map(len, fields))) > MOST_METADATA:
        raise InputError(f"the metadata takes {size:,} bytes, and an archive holds {MOST_METADATA:,}; make several")
    return _squeezed(b"".join(fields))


def read_originals(catalogue: Fields) -> list[Original]:
    """Undo `originals_to_bytes`."""
    fields, originals, room = _unsqueezed(catalogue), [], MOST_IMAGES
    headers, forms = _Shared[bytes](), _Shared[Form]()
    for name in read_names(fields):
        kind, converted = divmod(fields.number(), 2)
        header = headers.read(fields, Fields.blob)
        own = tuple(forms.read(fields, _read_form) for _ in fields.each(room, "a file's number of images"))
        if not own:
            raise ValueError("a file has no images")
        room -= len(own)
        originals.append(Original(name, Contents(Kind(kind), header, own, bool(converted))))
    fields.finish()
    return originals


def _form_to_bytes(form: Form) -> bytes:
    return numbers(form.height, form.width, form.bands, 2 * SAMPLE_TYPES.index(form.dtype) + form.exact)


def _read_form(fields: Fields) -> Form:
    sizes, (kind, exact) = [fields.number() for _ in range(3)], divmod(fields.number(7, "a sample type"), 2)
    form = Form(sizes[0], sizes[1], sizes[2], SAMPLE_TYPES[kind], bool(exact))
    if fault := form_fault(form):
        raise ValueError(f"an image {fault}")
    return form


def layouts_to_bytes(layouts: Sequence[Layout]) -> bytes:
    """Return each group's pieces, sorted so that they compress, and then the order in which they are coded."""
    forms, fields, first = _Shared[Form](), [number(len(layouts))], Piece(0, 0, 0, 0)
    for layout in layouts:
        pieces = sorted(layout.pieces)
        fields += [forms.write(layout.form, _form_to_bytes), number(len(pieces))]
        for column in zip(first, *pieces, strict=True):
            fields += [signed(after - before) for before, after in pairwise(column)]
        first = pieces[0]
    return _squeezed(b"".join(fields)) + b"".join(_order_to_bytes(layout.pieces) for layout in layouts)


def read_layouts(catalogue: Fields, images: Sequence[Form], most_groups: int) -> list[Layout]:
    """Undo `layouts_to_bytes`, and check that the pieces cover `images` exactly once."""
    fields, forms, first = _unsqueezed(catalogue), _Shared[Form](), Piece(0, 0, 0, 0)
    layouts, room = [], MOST_ALL_PIECES
    for _ in fields.each(most_groups, "the number of groups"):
        form = forms.read(fields, _read_form)
        count = fields.number(min(MOST_PIECES, room), "a group's number of pieces")
        if not 0 < count * form.samples <= MOST_SAMPLES or form.bands > MOST_BANDS:
            raise ValueError(f"a group claims {count * form.samples:,} samples in {form.bands:,} bands")
        columns = [list(accumulate((fields.signed() for _ in range(count)), initial=start))[1:] for start in first]
        pieces = list(map(Piece, *columns))
        first, room = pieces[0], room - count
        layouts.append(Layout(form, _ordered(pieces, catalogue.blob())))
    fields.finish()
    _check_cover(layouts, images)
    return layouts


def _order_to_bytes(pieces: Sequence[Piece]) -> bytes:
    """Return a permutation's number: its digits are each piece's rank among those that are left."""
    left, code, weight = sorted(pieces), 0, 1
    for piece in pieces:
        rank = left.index(piece)
        code, weight = code + rank * weight, weight * len(left)
        del left[rank]
    return blob(code.to_bytes((code.bit_length() + 7) // 8, "little"))


def _ordered(left: list[Piece], data: bytes) -> tuple[Piece, ...]:
    code, pieces = int.from_bytes(data, "little"), []
    if code >= math.factorial(len(left)):
        raise ValueError("a group's order is no permutation")
    while left:
        code, rank = divmod(code, len(left))
        pieces.append(left.pop(rank))
    return tuple(pieces)


def _check_cover(layouts: Sequence[Layout], images: Sequence[Form]) -> None:
    """Boxes tile a box exactly if their corners, counted with alternating signs, cancel down to its own."""
    boxes: list[list[tuple[Piece, Form]]] = [[] for _ in images]
    for layout in layouts:
        for piece in layout.pieces:
            if not 0 <= piece.image < len(images) or layout.form.dtype != images[piece.image].dtype:
                raise ValueError("a piece belongs to no image")
            boxes[piece.image].append((piece, layout.form))
    for place, (form, own) in enumerate(zip(images, boxes, strict=True)):
        whole = [(Piece(place, 0, 0, 0), form)]
        if own != whole and _corners(own) != _corners(whole):
            raise ValueError(f"the pieces of image {place} don't cover it exactly once")


def _corners(boxes: Sequence[tuple[Piece, Form]]) -> Counter[tuple[int, ...]]:
    signs: Counter[tuple[int, ...]] = Counter()
    for piece, form in boxes:
        ends = [(side.start, side.stop) for side in piece.window(form)]
        for corner, sign in zip(product(*ends), (1, -1, -1, 1, -1, 1, 1, -1), strict=True):
            signs[corner] += sign
    return signs


def _filters(size: int, preset: int = 0) -> list[dict[str, int]]:
    window = min(max(size, 4096), _WINDOW)
    return [{"id": lzma.FILTER_LZMA2, "preset": preset, "dict_size": window, "lc": 0, "lp": 0, "pb": 0}]


def _squeezed(data: bytes) -> bytes:
    preset = 9 | lzma.PRESET_EXTREME if len(data) <= _THOROUGH_BYTES else 1
    return number(len(data)) + blob(lzma.compress(data, lzma.FORMAT_RAW, filters=_filters(len(data), preset)))


def _unsqueezed(catalogue: Fields) -> Fields:
    size = catalogue.number(MOST_METADATA, "a list's size")
    decoder = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_filters(size))
    try:
        data = decoder.decompress(catalogue.blob(), size + 1)
    except lzma.LZMAError as error:
        raise ValueError("a list can't be decompressed") from error
    if len(data) != size or not decoder.eof or decoder.unused_data:
        raise ValueError("a list is not of the size that it claims")
    return Fields(data)
