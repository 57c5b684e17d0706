import os
import pickle
import shutil
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import eigenlens
from eigenlens import EigenlensError, InputError, OutputError
from eigenlens.archive import container, unpacking
from eigenlens.archive.layout import Form, Layout, Piece
from eigenlens.archive.names import check_names, names_to_bytes, read_names
from eigenlens.archive.originals.base import Contents, Kind, Original
from eigenlens.archive.originals.finding import find_sources
from eigenlens.archive.records import Fields, blob, number
from tests.archive.handmade import decode_plainly, names_in, spoiled, tiled, write_catalogue, write_plainly

FORM = Form(4, 6, 1, "uint8")
STACK = np.random.default_rng(0).integers(0, 4000, (12, 8, 8), np.uint16)


@pytest.fixture(autouse=True)
def uncoded(monkeypatch):
    monkeypatch.setattr(unpacking, "decode_group", decode_plainly)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    rng = np.random.default_rng(1)
    for name, shape in [("a1.png", (20, 13, 3)), ("a2.jpg", (8, 8)), ("deep/b.png", (9, 8, 4))]:
        Image.fromarray(rng.integers(0, 256, shape, np.uint8)).save(tmp_path / "in" / name)
    tifffile.imwrite(tmp_path / "in/stack.tif", STACK, imagej=True)
    np.save(tmp_path / "in/z.npy", STACK[:2].astype(np.int16))
    return tmp_path / "in"


@pytest.fixture
def archive(folder):
    return write_plainly(folder.parent / "set.eig", find_sources(folder))


def original(name, form=FORM):
    return Original(name, Contents(Kind.PNG, b"", (form,)))


def whole(count, form=FORM):
    return [Layout(form, tuple(Piece(image, 0, 0, 0) for image in range(count)))]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("0019a_é\1\udc80", min_size=1, max_size=14), unique=True))
def test_names_return(names):
    assert read_names(Fields(names_to_bytes(names))) == names


def test_layouts_return_in_their_order(folder, archive):
    assert [group.layout for group in container.open_container(archive).groups] == tiled(find_sources(folder).forms)


@pytest.mark.parametrize("limit", [None, 10**4, 10**7])
def test_the_overhead_is_exact(folder, limit):
    sources = find_sources(folder)
    path = write_plainly(folder.parent / "set.eig", sources, limit=limit)
    data = sum(group.size for group in container.open_container(path).groups)
    assert (
        container.ContainerWriter(sources.originals, limit).overhead(tiled(sources.forms)) == path.stat().st_size - data
    )


@pytest.mark.parametrize(("name", "most"), [("time-lapse", 220), ("london", 450), ("orl", 620)])
def test_a_catalogue_is_small_in_any_order(data, name, most):
    sources = find_sources(data / "image-sets" / name)
    order = np.random.default_rng(0).permutation(len(sources.forms)).tolist()
    layout = Layout(sources.forms[0], tuple(Piece(image, 0, 0, 0) for image in order))
    assert container.ContainerWriter(sources.originals).overhead([layout]) <= most


@pytest.mark.parametrize("shelf", [0, 300, 10**9])
def test_tiles_are_put_together_from_memory_or_disk(folder, archive, tmp_path, monkeypatch, shelf):
    monkeypatch.setattr(unpacking, "SHELF_BYTES", shelf)
    written = eigenlens.extract(archive, tmp_path / "out/new").written
    names = ["a1.png", "a2.png", "deep/b.png", "stack.tif", "z.npy"]
    assert written == [tmp_path / "out/new" / name for name in names]
    assert sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file()) == written
    before, after = find_sources(folder), find_sources(tmp_path / "out/new")
    assert all(np.array_equal(before.read(image), after.read(image)) for image in range(17))
    assert eigenlens.verify(archive, folder).quality.max_error == 0


def test_images_come_by_number_name_or_slice(folder, archive):
    with pickle.loads(pickle.dumps(eigenlens.open_archive(archive))) as images:
        assert (len(images), images.names[2:5]) == (17, ["deep/b.png", "stack.tif:0", "stack.tif:1"])
        for _ in range(3):  # alone, then from a group that is kept
            images[0][:] = 0
            assert np.array_equal(images[0], Image.open(folder / "a1.png"))
        assert np.array_equal(images["a2.jpg"], images["a2.png"])
        assert np.array_equal(images["stack.tif"], STACK)
        assert np.array_equal(images["stack.tif:7"], STACK[7])
        assert np.array_equal(images[np.int64(-1)], STACK[1])
        assert np.array_equal(images[14:2:-2], STACK[::-2])
        assert [image.shape for image in images][:4] == [(20, 13, 3), (8, 8), (9, 8, 4), (8, 8)]
        assert "z.npy" in images and "stack.tif:12" not in images
        for key, kind in [(17, IndexError), ("b.png", KeyError)]:
            with pytest.raises(kind, match=r"set.eig"):
                images[key]
        with pytest.raises(KeyError, match=r"stack.tif has the images 0 to 11, not 12"):
            images["stack.tif:12"]


def test_images_that_make_no_one_array_are_refused(archive, tmp_path):
    with pytest.raises(InputError, match="the array"):
        eigenlens.compress(eigenlens.open_archive(archive), tmp_path / "again.eig", lossless=True)


def test_one_image_needs_only_its_groups(archive, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(unpacking, "decode_group", lambda *given: asked.append(given[2]) or decode_plainly(*given))
    (path,) = eigenlens.extract(archive, tmp_path / "out", "stack.tif:7").written
    assert [len(members) for members in asked] == [1]
    assert path.name == "stack-07.tif"
    assert np.array_equal(tifffile.imread(path), STACK[7])
    assert len(eigenlens.extract(archive, tmp_path / "out", ["deep/", "./a2.png", "z.npy:1"]).written) == 3


def flipped(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 0x10
    path.write_bytes(data)


def test_damage_costs_only_its_group(archive, tmp_path):
    group = next(
        group for group in container.open_container(archive).groups if Piece(3, 0, 0, 0) in group.layout.pieces
    )
    flipped(archive, group.offset + 5)
    with pytest.raises(InputError, match=r"5 of 17 images are lost: stack.tif:0, ") as caught:
        eigenlens.extract(archive, tmp_path / "out")
    assert list(caught.value.result.lost) == [f"stack.tif:{page}" for page in range(5)]
    assert len(caught.value.result.written) == 4 + 7
    assert np.array_equal(tifffile.imread(tmp_path / "out/stack-05.tif"), STACK[5])
    assert np.array_equal(eigenlens.open_archive(archive)[8], STACK[5])
    with pytest.raises(InputError, match=r"stack.tif:1 is lost"):
        eigenlens.open_archive(archive)[4]


@pytest.mark.parametrize("limit", [None, 10**7], ids=["one catalogue", "with a spare"])
def test_every_byte_is_checked(tmp_path, limit):
    path = write_plainly(tmp_path / "a.eig", find_sources(STACK[:6, :1, :2].astype(np.uint8)), limit=limit)
    sound = path.read_bytes()
    cut = [sound[:size] for size in range(len(sound))]
    altered = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in range(len(sound))]
    for data in [*cut, *altered, sound + b"\0"]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=r"a.eig: "):
            eigenlens.verify(path)


def test_a_spare_catalogue_saves_everything(folder, tmp_path):
    path = write_plainly(tmp_path / "a.eig", find_sources(folder), limit=10**7)
    flipped(path, 1)
    with pytest.raises(InputError, match="spare was used; 5 files were saved"):
        eigenlens.extract(path, tmp_path / "out")
    assert np.array_equal(tifffile.imread(tmp_path / "out/stack.tif"), STACK)


@pytest.mark.parametrize(
    "name", ["../a", "/a", "a/../../b", "..\\a", "C:\\a", "\\\\host\\a", "", "a/", ".", "a" * 5000]
)
def test_a_name_that_would_leave_the_folder_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="no safe path"):
        eigenlens.extract(write_catalogue(tmp_path / "a.eig", [original(name)], whole(1)), tmp_path / "out")
    assert names_in(tmp_path) == ["a.eig"]


@pytest.mark.parametrize("names", [["a", "a"], ["a", "a/b"], ["a/b", "a-c", "a"]])
def test_names_in_each_others_way_are_refused(names):
    with pytest.raises(ValueError, match="twice"):
        check_names(names)


HALF, HUGE = FORM._replace(width=3), Form(2**14, 2**14, 4, "uint8")


@pytest.mark.parametrize(
    ("form", "layouts", "cause"),
    [
        (Form(2**40, 2**40, 1, "uint8"), whole(1), "pixels"),
        (Form(2**14, 2**14, 60000, "uint8"), whole(1), "at most"),
        (HUGE, whole(1, HUGE), "a group claims"),
        (FORM, whole(2000), "number of pieces"),
        (FORM, whole(2), "no image"),
        (FORM, whole(1) * 2, "exactly once"),
        (FORM, [], "exactly once"),
        (FORM, [Layout(HALF, (Piece(0, 0, 0, 0), Piece(0, 0, 2, 0)))], "exactly once"),
        (FORM, [Layout(FORM, (Piece(0, -1, 0, 0),))], "exactly once"),
    ],
)
def test_absurd_claims_are_refused(tmp_path, form, layouts, cause):
    with pytest.raises(InputError, match=cause):
        eigenlens.open_archive(write_catalogue(tmp_path / "a.eig", [original("a", form)], layouts))


def test_a_list_that_claims_too_much_is_not_decompressed(archive):
    archive.write_bytes(container.framed(archive.read_bytes()[9:39] + number(2**40) + blob(b"")))
    with pytest.raises(InputError, match="at most 536,870,912"):
        eigenlens.open_archive(archive)


def test_a_later_version_is_named(archive, monkeypatch):
    monkeypatch.setattr(container, "VERSION", 0)
    with pytest.raises(InputError, match=r"version 1.*upgrade"):
        eigenlens.open_archive(archive)


def test_extraction_harms_nothing(archive, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "z.npy").write_text("earlier")
    with pytest.raises(OutputError, match=r"z.npy.*--force"):
        eigenlens.extract(archive, out)
    (out / "deep").symlink_to(tmp_path / "in/deep")
    with pytest.raises(OutputError, match="leads out of"):
        eigenlens.extract(archive, out, force=True)
    with pytest.raises(OutputError, match="is a file"):
        eigenlens.extract(archive, out / "z.npy/below")
    assert (names_in(out), (out / "z.npy").read_text()) == (["deep", "z.npy"], "earlier")
    (out / "deep").unlink()
    assert len(eigenlens.extract(archive, out, force=True).written) == 5


def test_a_spoiled_archive_gives_results_or_our_errors(archive, tmp_path):
    """EIGENLENS_FUZZ sets the number of rounds, for a long run."""
    sound, opened, rounds = archive.read_bytes(), 0, int(os.environ.get("EIGENLENS_FUZZ", 300))
    for seed in range(rounds):
        archive.write_bytes(spoiled(sound, np.random.default_rng(seed)))
        with suppress(EigenlensError):
            images = eigenlens.open_archive(archive)
            opened += 1
            eigenlens.extract(archive, tmp_path / "out" / str(seed), images.names[:: 1 + seed % 2])
            images[seed % len(images)]
        shutil.rmtree(tmp_path / "out" / str(seed), ignore_errors=True)
    assert rounds / 20 < opened < rounds
    assert names_in(tmp_path) == ["in", "out", "set.eig"]
    assert not names_in(tmp_path / "out")
