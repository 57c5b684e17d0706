import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

import eigenlens
from eigenlens.cli.main import main
from tests.archive.handmade import names_in


def frames(count=6):
    y, x = np.mgrid[:40, :48]
    waves = np.array([128 + 60 * np.sin(x / 5 + step) * np.cos(y / 7) for step in range(count)])
    return (waves[..., None] + np.random.default_rng(0).normal(0, 6, (count, 40, 48, 3))).astype(np.uint8)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for place, frame in enumerate(frames()):
        Image.fromarray(frame).save(f"in/frame{place}.png")
    (tmp_path / "in/notes.txt").write_text("no image")
    return tmp_path / "in"


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        found = main(line.split())
        out, err = capsys.readouterr()
        errors = [line for line in err.splitlines() if not line.startswith("note: ")]
        assert (found, len(errors)) == (status, status != 0), err
        return json.loads(out) if "--json" in line else out + err

    return run


def test_the_summary_tells_what_was_measured(folder, run):
    told = run("compress in -o set.eig --psnr 38 --json")
    errors = (np.asarray(eigenlens.open_archive("set.eig"), float) - frames()) ** 2
    assert told["quality"]["rms_error"] == pytest.approx(errors.mean() ** 0.5)
    assert told["quality"]["psnr"] == pytest.approx(10 * np.log10(255**2 / errors.mean()))
    assert told["quality"]["worst_image"] == f"frame{errors.mean((1, 2, 3)).argmax()}.png"
    assert told["ratio"] == sum(path.stat().st_size for path in folder.glob("*.png")) / Path("set.eig").stat().st_size
    assert told["left_out"] == ["notes.txt"]
    assert run("verify set.eig --against in --json")["quality"] == pytest.approx(told["quality"])
    found = run("info set.eig --json")
    assert (sum(found["parts"].values()), found["promise"]) == (told["size"], "--psnr 38")
    assert found["psnr"] == pytest.approx(told["quality"]["psnr"])


def test_a_lossless_round_trip(folder, run):
    assert "left out  notes.txt" in run("compress in -o set.eig --lossless")
    assert "6 of 48×40×3 uint8" in run("info set.eig")
    assert run("info set.eig --names").split() == [f"frame{place}.png" for place in range(6)]
    assert "6 files in out" in run("extract set.eig -o out")
    assert "--lossless holds" in run("verify set.eig --against out")
    assert run("verify set.eig --against in --json")["quality"]["psnr"] is None
    assert run("extract set.eig -o one frame2.png frame4.png --json")["written"] == ["one/frame2.png", "one/frame4.png"]
    assert np.array_equal(Image.open("one/frame4.png"), frames()[4])


def test_a_size_counts_every_byte(folder, run):
    run("compress in -o set.eig --size 4kB")
    assert 3000 < Path("set.eig").stat().st_size <= 4000
    assert "--size 4000 holds" in run("verify set.eig --against in")


def test_a_larger_archive_is_called_so(folder, run):
    Image.fromarray(frames()[0]).save("a.jpg", quality=30)
    assert "larger than its sources" in run("compress a.jpg -o set.eig --lossless")


def test_indices_stay_exact_among_lossy_images(folder, run):
    Image.fromarray(frames()[0]).quantize(50).save("in/palette.png")
    assert "exact     1 image" in run("compress in -o set.eig --max-error 3")
    assert np.array_equal(eigenlens.open_archive("set.eig")["palette.png"], Image.open("in/palette.png"))


def _noted():
    text = PngImagePlugin.PngInfo()
    text.add_text("Note", "added later")
    Image.fromarray(frames()[1]).save("in/frame1.png", pnginfo=text)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda: Image.new("L", (4, 4)).save("in/new.png"), "does not hold new.png"),
        (lambda: Path("in/frame3.png").unlink(), "not among the originals"),
        (lambda: Image.new("L", (4, 4)).save("in/frame1.png"), "other sizes or types of images than frame1.png"),
        (lambda: Image.fromarray(frames()[2]).save("in/frame1.png"), "promise of --max-error 2 in frame1.png"),
        (_noted, "other metadata than frame1.png"),
    ],
)
def test_verify_finds_what_deleting_would_lose(folder, run, change, fault):
    run("compress in -o set.eig --max-error 2")
    change()
    assert fault in run("verify set.eig --against in", 1)
    assert fault in run("verify set.eig --against in --json", 1)["faults"][0]


def test_damage_is_named_and_the_rest_is_saved(folder, run):
    Image.fromarray(frames()[0, :9, :9, 0]).save("in/odd.png")
    run("compress in -o set.eig --lossless")
    os.truncate("set.eig", Path("set.eig").stat().st_size - 3)
    told = run("extract set.eig -o out --json", 1)
    assert told["lost"] and told["written"]
    assert sorted([*told["lost"], *names_in("out")]) == sorted(path.name for path in folder.glob("*.png"))
    assert "cut short" in run("info set.eig", 1)
    assert next(iter(told["lost"])) in run("verify set.eig", 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compress in -o set.eig", "--psnr"),
        ("compress in -o set.zip --lossless", ".eig"),
        ("compress nowhere -o set.eig --lossless", "no such file"),
        ("compress in/notes.txt -o set.eig --lossless", "holds no images"),
        ("compress in -o set.eig --size 20", "--size"),
        ("extract in/frame0.png -o out", "no eigenlens archive"),
        ("info in", "Is a directory"),
        ("verify nowhere.eig", "no such file"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(folder, run, line, cause):
    assert cause in run(line, 1)
    assert names_in(".") == ["in"]


def test_a_failure_leaves_an_earlier_archive_alone(folder, run):
    run("compress in -o set.eig --lossless")
    assert "--force" in run("compress in -o set.eig --psnr 30", 1)
    tifffile.imwrite("in/floats.tif", np.zeros((5, 5), np.float32))
    assert "floats.tif: holds float32" in run("compress in -o set.eig --psnr 30 --force", 1)
    assert np.array_equal(eigenlens.open_archive("set.eig"), frames())
    assert names_in(".") == ["in", "set.eig"]


def test_an_interruption_or_a_full_disk_leaves_no_part_of_a_file(folder, run):
    def interrupt(stage, done, total):
        if stage == "coding":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        eigenlens.compress("in", "other.eig", lossless=True, progress=interrupt)
    run("compress in -o set.eig --lossless")
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        told = [run("compress in -o other.eig --lossless", 1), run("extract set.eig -o out", 1)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all("can't be written" in text for text in told)
    assert (names_in("."), names_in("out")) == (["in", "out", "set.eig"], [])


def test_names_that_are_no_text_return_and_are_shown_safely(folder, run):
    name = os.fsdecode(b"caf\xe9 \x1b[2J.png")
    Path("in/frame0.png").rename(folder / name)
    run("compress in -o set.eig --lossless")
    assert "caf\\udce9 \\x1b[2J.png" in run("info set.eig --names")
    run("extract set.eig -o out")
    assert name in names_in("out")


def test_arrays_return_as_they_were_given(tmp_path):
    mixed = [frames()[0], frames()[1, :20, :, 0].astype(np.int16) - 300, np.dstack(frames()[:3])]
    with ThreadPoolExecutor(2) as executor:
        eigenlens.compress(mixed, tmp_path / "a.eig", lossless=True, cluster=executor)
    for back, given in zip(eigenlens.open_archive(tmp_path / "a.eig"), mixed, strict=True):
        np.testing.assert_array_equal(back, given, strict=True)
    assert eigenlens.verify(tmp_path / "a.eig", mixed).quality.max_error == 0
    eigenlens.compress(frames(), tmp_path / "b.eig", lossless=True)
    assert np.array_equal(np.load(eigenlens.extract(tmp_path / "b.eig", tmp_path).written[0]), frames())
