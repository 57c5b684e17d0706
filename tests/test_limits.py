"""Small files that declare more than the limits allow are refused for that, and not for lack of memory."""

import io
import resource
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import tifffile
from numpy.lib import format as npy
from PIL import Image

SIDE = 60_000
OPEN_EACH = """
import pathlib, eigenlens
for path in sorted(pathlib.Path().iterdir()):
    read = {"model": eigenlens.load_model, "measured": eigenlens.recover}.get(path.name.split()[0], eigenlens.measure)
    try:
        print(path, "was read", read(path))
    except eigenlens.InputError as error:
        print(error)
"""


def patched(path, layout, place, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, place(content), *values)
    path.write_bytes(content)


def header(shape, kind):
    npy.write_array_header_1_0(file := io.BytesIO(), {"descr": kind, "fortran_order": False, "shape": shape})
    return file.getvalue()


def archive(path, arrays, **hollow):
    """Write a .npz whose `hollow` members are only headers, though its directory says that they are whole."""
    np.savez(path, **arrays)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as file:
        for key, (shape, kind) in hollow.items():
            file.writestr(f"{key}.npy", header(shape, kind))
            file.filelist[-1].file_size += int(np.prod(shape)) * np.dtype(kind).itemsize


def write_pictures(folder):
    for suffix in ("jpg", "gif", "bmp"):
        Image.new("L", (8, 8)).save(folder / f"picture.{suffix}")
    patched(folder / "picture.jpg", ">HH", lambda content: content.index(b"\xff\xc0") + 5, SIDE, SIDE)
    patched(folder / "picture.gif", "<HH", lambda _: 6, SIDE, SIDE)
    patched(folder / "picture.bmp", "<ii", lambda _: 18, SIDE, SIDE)
    (folder / "picture.pgm").write_text(f"P5 {SIDE} {SIDE} 255\n")
    for name, tags in {"wide": {256: SIDE, 257: SIDE}, "deep": {256: 9000, 257: 9000, 277: 99}}.items():
        tifffile.imwrite(folder / f"{name}.tif", np.zeros((8, 8), np.uint8), metadata=None)
        with tifffile.TiffFile(folder / f"{name}.tif", mode="r+") as tiff:
            for tag, value in tags.items():
                tiff.pages.first.tags[tag].overwrite(value)
    description = (
        '<?xml version="1.0"?><OME><Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="8" SizeY="8" SizeC="1" '
        'SizeZ="1" SizeT="2000000000"><TiffData/></Pixels></Image></OME>'
    )
    tifffile.imwrite(folder / "long.tif", np.zeros((2, 8, 8), np.uint8), description=description, metadata=None)


def write_archives(folder):
    small = {"shape": [1, 4, 4], "block": 4, "phi": np.eye(16), "y_000000": np.zeros((1, 16))}
    archive(folder / "measured frame.npz", small | {"shape": [1, SIDE, SIDE]})
    archive(folder / "measured text.npz", small, order=((), "<U500000000"))
    archive(folder / "measured rows.npz", {key: small[key] for key in small if key != "phi"}, phi=((10**8, 16), "<f8"))
    wide = {"shape": [1, 4000, 4000], "block": 4}
    archive(folder / "measured y.npz", wide, phi=((16_000, 16), "<f8"), y_000000=((10**6, 16_000), "<f8"))
    archive(folder / "model bomb.npz", {}, header=((10**9,), "<f8"))


@pytest.mark.slow
def test_what_is_past_a_limit_is_refused_within_two_gigabytes(tmp_path):
    write_pictures(tmp_path)
    write_archives(tmp_path)
    lines = subprocess.check_output(
        [sys.executable, "-c", OPEN_EACH],
        cwd=tmp_path,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
    ).splitlines()
    assert len(lines) == len(list(tmp_path.iterdir()))
    for line in lines:
        assert any(words in line for words in ("past the limit", "must have from 1 to", "more than its size")), line
