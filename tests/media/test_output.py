import errno
import os
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from eigenlens import OptionError, OutputError
from eigenlens.media.arrays import write_arrays
from eigenlens.media.folders import check_folder, write_images, written_folder
from eigenlens.media.movies import MOVIE_SUFFIXES, write_movie
from eigenlens.media.output import check_output, write_page
from eigenlens.progress import silent

NOISE = np.random.default_rng(0).integers(0, 256, (4, 64, 64), np.uint8)


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    """Let no file grow past `size`, which fails a write as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def write(path):
    if path.suffix == ".npz":
        write_arrays(path, [("noise", NOISE)])
    elif path.suffix == ".html":
        write_page(path, "x" * NOISE.size)
    else:
        write_movie(path, iter(NOISE), NOISE.shape, (0, 255), None, silent)


@pytest.mark.parametrize("suffix", [*MOVIE_SUFFIXES, ".npz", ".html"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_full_disk_leaves_the_earlier_file_and_nothing_else(tmp_path, suffix, share):
    write(path := tmp_path / f"out{suffix}")
    size = path.stat().st_size
    path.write_text("earlier")
    with pytest.raises(OutputError, match=f"out{suffix}: can't be written"), room_for(int(share * size)):
        write(path)
    assert contents(tmp_path) == {path.name: b"earlier"}


def test_a_disk_with_no_room_is_found_out_first(tmp_path):
    with pytest.raises(OutputError, match="can't be written"), room_for(0):
        check_output(tmp_path / "out.csv", [".csv"], force=False)
    with pytest.raises(OutputError, match="can't be written"), room_for(0):
        check_folder(tmp_path / "out", force=False, inputs=[])
    assert contents(tmp_path) == {}


def test_an_input_is_never_overwritten_however_it_is_named(tmp_path):
    (frame := tmp_path / "frame0.png").touch()
    (tmp_path / "link.png").symlink_to(frame)
    for given in (frame, tmp_path, [frame], tmp_path / "link.png"):
        with pytest.raises(OutputError, match="is an input"):
            check_output(frame, [".png"], force=True, inputs=[given])


@pytest.mark.parametrize("name", [7, "", "a\0.csv", "x" * 300 + ".csv", "pipe.csv", "no/such.csv", "pipe.csv/a.csv"])
def test_what_is_no_place_for_a_file_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe.csv")
    with pytest.raises(OutputError):
        check_output(name, [".csv"], force=True)


def test_force_is_true_or_false_and_no_word(tmp_path):
    with pytest.raises(OptionError, match="--force"):
        check_output(tmp_path / "out.csv", [".csv"], force="no")


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    (path := tmp_path / "page.html").touch(0o600)
    write_page(path, "new")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.fixture
def earlier(tmp_path):
    write_images(tmp_path / "out", ["a", "b", "in/c"], NOISE[:3], NOISE.dtype)
    (tmp_path / "out/notes.txt").write_text("mine")
    return tmp_path / "out"


def replace_all(folder):
    with written_folder(folder) as draft:
        for name in ("a.png", "b.png", "in/c.png", "more/d.png"):
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text("new")


def at_rename(monkeypatch, number, mishap):
    rename, calls = Path.rename, iter(range(99))

    def faulty(source, target):
        if next(calls) == number:
            mishap()
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", faulty)


@pytest.mark.parametrize("number", range(7))
def test_a_folder_is_left_as_it_was_if_any_move_fails(earlier, monkeypatch, number):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(earlier)
    at_rename(monkeypatch, number, fail)
    with pytest.raises(OutputError, match="No space"):
        replace_all(earlier)
    assert contents(earlier) == before


@pytest.mark.parametrize("number", [0, 3])
def test_ctrl_c_mixes_no_old_and_new_files(earlier, monkeypatch, number):
    at_rename(monkeypatch, number, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        replace_all(earlier)
    new = dict.fromkeys(("a.png", "b.png", "in/c.png", "more/d.png"), b"new")
    assert contents(earlier) == new | {"in": False, "more": False, "notes.txt": b"mine"}


def test_a_file_never_replaces_a_folder(earlier):
    (earlier / "a.png").unlink()
    (earlier / "a.png").mkdir()
    before = contents(earlier)
    with pytest.raises(OutputError, match="in the way"):
        replace_all(earlier)
    assert contents(earlier) == before


@pytest.mark.parametrize("suffix", [".mp4", ".npz", ".html"])
def test_a_file_that_appears_during_the_work_is_replaced_only_by_force(tmp_path, suffix):
    path = check_output(tmp_path / f"out{suffix}", [suffix], force=False)
    path.write_text("theirs")
    with pytest.raises(OutputError, match="meanwhile") as caught:
        write(path)
    (spare,) = set(tmp_path.iterdir()) - {path}
    assert path.read_text() == "theirs" and str(caught.value).endswith(str(spare))
    write(check_output(path, [suffix], force=True))
    assert path.stat().st_size == spare.stat().st_size


def test_images_that_appear_during_the_work_are_not_replaced(tmp_path):
    (folder := check_folder(tmp_path / "out", force=False, inputs=[])).mkdir()
    (folder / "b.png").write_text("theirs")
    with pytest.raises(OutputError, match="meanwhile"):
        replace_all(folder)
    (spare,) = set(tmp_path.iterdir()) - {folder}
    assert (contents(folder), contents(spare)["b.png"]) == ({"b.png": b"theirs"}, b"new")
