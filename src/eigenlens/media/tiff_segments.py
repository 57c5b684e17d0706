"""Decoding a TIFF page, having looked for the damage to its strips or tiles that the libraries don't survive."""

import math
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from eigenlens.frames import Array

# Older versions, the last for Python 3.11 among them, follow a stray pointer if a run of codes starts with no literal.
_LZW_IS_TRUSTING = tuple(map(int, imagecodecs.__version__.split(".")[:2])) < (2026, 11)
_CLEAR, _END = 256, 257
_WIDTHS = np.repeat([9, 10, 11, 12], [254, 512, 1024, 3074]).astype(np.int32)
"""The bits of each code of a run, for as many codes as libtiff allows."""
_ENDS = _WIDTHS.cumsum(dtype=np.int32)
_STARTS = _ENDS - _WIDTHS + np.arange(8, dtype=np.int32)[:, None]  # for each bit at which a run may begin
_BYTES, _SHIFTS, _MASKS = (_STARTS >> 3).astype(np.intp), 32 - (_STARTS & 7) - _WIDTHS, (1 << _WIDTHS) - 1


def page_samples(page: tifffile.TiffPage | tifffile.TiffFrame, **options: Any) -> Array:
    """Return ``page.asarray(**options)``, or raise `ValueError`."""
    key, file = page.keyframe, page.parent.filehandle
    if not key.is_contiguous:
        if len(page.dataoffsets) < math.prod(key.chunked):  # tifffile would fill in zeros
            raise ValueError("some of its strips or tiles are missing")
        if max(page.databytecounts) > file.size:
            raise ValueError("a strip or tile claims more bytes than the file has")
    if _LZW_IS_TRUSTING and key.compression == tifffile.COMPRESSION.LZW:
        for data, _ in file.read_segments(page.dataoffsets, page.databytecounts):
            if data and not _runs_start_well(imagecodecs.bitorder_decode(data) if key.fillorder == 2 else data):
                raise ValueError("its LZW data is damaged")
    return page.asarray(**options)


def _runs_start_well(data: Any) -> bool:
    """Return whether no LZW code that follows a clearing of the table points into that table."""
    if data[0] != _CLEAR >> 1:  # the decoder refuses it, or it has the bit order of before 1992
        return True
    words, bit = np.ndarray(len(data), ">i4", bytes(data) + bytes(3), strides=(1,)), 9
    while count := int(_ENDS.searchsorted(8 * len(data) - bit, "right")):
        byte, phase = divmod(bit, 8)
        codes = (words[byte:][_BYTES[phase, :count]] >> _SHIFTS[phase, :count]) & _MASKS[:count]
        last = int((codes >> 1 == _CLEAR >> 1).argmax())  # the first that clears or ends, or else 0
        if codes[0] > _END or codes[last] != _CLEAR:
            return bool(codes[0] <= _END and (codes[last] == _END or count < len(_ENDS)))
        bit += int(_ENDS[last])
    return True
