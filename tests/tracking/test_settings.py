from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from eigenlens import EigenlensError, OptionError, TrackOptions
from eigenlens.tracking.settings import options_of, write_settings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("lab/masks/new.png", "lab/shared", 'lab/mäuse "1".png'):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    return Path("lab")


def test_every_kind_of_value_comes_back_even_if_the_folder_moves(folder):
    def options(home):
        files = {
            "background": home / "shared",
            "arena": ["circle:5,5,4", home / 'mäuse "1".png'],
            "examples": home / "masks",
        }
        return TrackOptions(
            **files, pick=["red", "3,4@5"], count=np.int64(2), scale=1e-7, flip=True, start="2s", stop=90
        )

    write_settings(folder / "s.toml", options(folder))
    moved = folder.rename("moved")
    assert options_of({}, moved / "s.toml") == options(moved)


def test_a_word_keeps_its_meaning_beside_a_file_of_that_name(folder):
    write_settings(folder / "s.toml", TrackOptions(background="shared"))
    assert options_of({}, folder / "s.toml").background == "shared"


def test_what_is_given_wins_even_if_it_is_the_default(folder):
    (folder / "s.toml").write_text("count = 2\nflip = true\nthreshold = 9\nclosing = 1")
    assert options_of({"count": 3, "flip": False, "threshold": None}, folder / "s.toml") == TrackOptions(
        count=3, closing=1
    )


@pytest.mark.parametrize(
    "text",
    [
        "min_area = 5\narena = 'masks/new.png'",
        "\ufeffversion = 1\r\nMin-Area = 5.0\r\narena = ['masks\\new.png']\r\n",
        '--min-area = 5 # pixels\narena = ".\\\\masks\\\\new.png"',
    ],
)
def test_a_file_as_it_is_typed_or_saved_on_windows(folder, text):
    (folder / "s.toml").write_bytes(text.encode())
    assert options_of({}, folder / "s.toml") == TrackOptions(min_area=5, arena=folder / "masks/new.png")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"treshold = 5", "no setting 'treshold'; did you mean threshold"),
        (b"[track]\ncount = 2", r"delete the line \[track\]"),
        (b"", "is empty"),
        (b"version = 2", "has version 2"),
        (b"count = 2\nCount = 3", "twice"),
        (b"count = 0", "--count must be a whole number"),
        (b"scale = 0,5", "is not TOML.*line 1"),
        (b'arena = "masks\\new.png"', "single quotes"),
        (b'arena = "C:\\Users\\a.png"', "single quotes"),
        (b"arena = 'gone.png'", "that exists, not 'gone.png'"),
        ("count = 2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(folder, content, message):
    (folder / "s.toml").write_bytes(content)
    with pytest.raises(EigenlensError, match=f"s.toml: .*{message}"):
        options_of({}, folder / "s.toml")


@pytest.mark.parametrize(
    "value", ["[]", "[[1]]", '""', "true", "-1", "nan", "2020-01-01", '"x"', '["x", 1]', "[{a = 1}]"]
)
def test_no_value_of_any_setting_crashes(folder, value):
    refused = 0
    for field in fields(TrackOptions):
        (folder / "s.toml").write_text(f"{field.name} = {value}")
        try:
            options_of({}, folder / "s.toml")
        except EigenlensError:
            refused += 1
    assert refused > len(fields(TrackOptions)) / 2


def test_an_array_can_not_be_saved(folder):
    with pytest.raises(OptionError, match="can't hold the ndarray given as background"):
        write_settings(folder / "s.toml", TrackOptions(background=np.zeros((4, 4))))
    assert not (folder / "s.toml").exists()
