import numpy as np
import pandas as pd
import pytest

from eigenlens import EigenlensWarning, InputError, OptionError, OutputError, fix, read_tracks, track
from eigenlens.cli.main import main
from eigenlens.media.tables import write_table
from tests.scenes import Scene, wandering


def lanes(count=3, frames=30):
    """Objects in lanes 100 apart, each going right at 10 times (id + 1) a second."""
    frame, identity = (values.ravel() for values in np.mgrid[:frames, :count])
    columns = {"frame": frame, "time_s": frame / 10, "id": identity, "x": frame * (identity + 1) + 0.25}
    return pd.DataFrame(columns).assign(y=100.0 * identity, heading_deg=10.5, speed=10.0 * (identity + 1), merged=False)


def test_a_flip_turns_just_the_frames_named_and_leaves_its_input():
    table = lanes()
    table.loc[16, "heading_deg"] = np.nan
    fixed = fix(table, flip="1@5-9")
    assert fixed.loc[fixed.heading_deg == 190.5, ["frame", "id"]].to_numpy().tolist() == [[n, 1] for n in range(6, 10)]
    pd.testing.assert_frame_equal(fix(fixed, flip=1, start="0.5s", stop=10), table)


def test_a_swap_moves_whole_rows_and_mends_the_speed_at_its_ends():
    fixed = fix(lanes().assign(lane=lambda rows: rows.id), swap="0,1@10-19").set_index(["id", "frame"])
    assert fixed.lane[0].tolist() == [0] * 10 + [1] * 10 + [0] * 10
    assert fixed.speed[0][8:12].tolist() == pytest.approx([10, np.hypot(12, 100) / 0.2, np.hypot(13, 100) / 0.2, 20])


@pytest.mark.parametrize("seed", range(10))
def test_mistakes_named_by_the_ids_that_they_show_are_undone_in_any_order(seed):
    random, truth = np.random.default_rng(seed), lanes(4)
    shown, ids, named = truth.copy(), np.arange(4), {"swap": [], "join": []}
    for frame in np.sort(random.choice(np.arange(1, 30), 6, replace=False)):
        one, other = random.choice(4, 2, replace=False)
        if random.random() < 0.5:
            named["swap"].append(f"{ids[one]},{ids[other]}@{frame}-")
            ids[[one, other]] = ids[[other, one]]
        else:
            named["join"].append((ids[one], 100 + frame))
            ids[one] = 100 + frame
        shown.loc[shown.frame >= frame, "id"] = ids[truth.id[truth.frame >= frame]]
    fixed = fix(shown, swap=random.permutation(named["swap"]).tolist(), join=named["join"])
    pd.testing.assert_frame_equal(fixed, truth)


@pytest.mark.parametrize("join", [(9, 5, 0), [(9, 5), (5, 0)], [(5, 0), (9, 5)], ["9,0", "9,5"]])
def test_joined_tracks_take_the_first_id_named(join):
    pieces = lanes(1).assign(id=np.repeat([0, 5, 9], 10))
    pd.testing.assert_frame_equal(fix(pieces, join=join), lanes(1).assign(id=9))


def test_the_speed_is_what_track_would_have_measured():
    tracks = track(Scene(wandering(2, 30)), fps=25, scale=0.001)
    pieces = tracks.assign(id=tracks.id + 2 * tracks.frame, speed=np.nan)
    joined = fix(pieces, join=[range(0, 60, 2), range(1, 60, 2)])
    np.testing.assert_allclose(joined.speed, tracks.speed, atol=3e-4)


def test_a_drop_makes_room_for_a_join_and_a_lone_row_has_no_speed():
    table = lanes(2).query("(id == 0 and frame < 12) or (id == 1 and frame >= 10)")
    with pytest.raises(OptionError, match=r"both in frames 10-11.*--drop 1@10-11"):
        fix(table, join=(0, 1))
    assert fix(table, join=(0, 1), drop="1@10-11").frame.tolist() == list(range(30))
    assert fix(table, drop=["1", "0@1-"]).speed.isna().tolist() == [True]
    assert fix(table, drop=[0, 1]).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flip": 7}, "^--flip 7: .*has no id 7; its ids are 0, 1, 2"),
        ({"flip": "1@40-"}, "names no row.*frames are 0-29"),
        ({"flip": "1@5"}, "3@100- from one on, not '1@5'"),
        ({"drop": "1@9-5"}, "last frame comes before"),
        ({"drop": -1}, "--drop must be like"),
        ({"drop": True}, "--drop must be like"),
        ({"swap": (0, 1, 2)}, "needs two ids"),
        ({"join": (1, 1)}, "names an id twice"),
        ({"flip": 1, "start": "soon"}, "--start must be"),
    ],
)
def test_a_correction_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(OptionError, match=message):
        fix(lanes(), **options)


def test_flipping_rows_without_a_heading_says_so():
    with pytest.warns(EigenlensWarning, match="changes nothing"):
        fix(lanes().assign(heading_deg=np.nan), flip=0)


CLEAN = """\
frame,id,x,y,heading_deg,merged,animal,dose,n,note
0,0,1.5,2.0,,False,007,-0.5,3,'=SUM(A1)
1,0,1234.25,2.5,90.0,True,008,,,"NA, or; not"
"""
GERMAN = """\
frame;id;x;y;heading_deg;merged;animal;dose;n;note
0;0;1,5;2;;FALSCH;007;-0,5;3;'=SUM(A1)
1;0;1234,25;2,5;90;WAHR;008;;;"NA, or; not"
"""


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        "\ufeff" + GERMAN.replace("\n", ";;\r\n") + ";;;;;;;;;;;\r\n",
        "sep=;\nCage 4\n\n" + GERMAN.replace("frame;id", "Frame; ID"),
        GERMAN.replace(";", "\t").replace("or\t", "or;"),
        CLEAN.replace(",,False", ",NA,FALSE").replace("1.5", '"1,5"').replace("1234.25", '"1234,25"')
        .replace("2.0", "2").replace("2.5", '"2,5"').replace("90.0", "90").replace("-0.5", '"-0,5"'),
        "".join(np.array(CLEAN.splitlines(keepends=True))[[0, 2, 1]]),
    ],
)  # fmt: skip
def test_a_table_saved_again_reads_the_same_and_keeps_its_own_columns(tmp_path, text):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    fix(tmp_path / "saved.csv", output=tmp_path / "fixed.csv", flip=0)
    assert (tmp_path / "fixed.csv").read_text() == CLEAN.replace("90.0", "270.0")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"1,1,5,5,9,9,1,-1,-1,-1\n", "has no column frame"),
        (CLEAN.replace("007", "Mäuse").encode("cp1252"), "not UTF-8"),
        (GERMAN.replace("1234,25", "1.234").encode(), r"line 3: x is '1.234'"),
        (CLEAN.replace("1,0,1234", "1.5,0,1234").encode(), "line 3: frame is '1.5', and must be a whole number"),
        (CLEAN.replace("1.5", "").encode(), "line 2: x is empty"),
        (CLEAN.replace("1.5", "inf").encode(), "line 2: x is 'inf'"),
        (CLEAN.replace("True", "maybe").encode(), "line 3: merged is 'maybe'"),
        (CLEAN.replace("1.5", "1,5").encode(), "line 2 has more cells"),
        (CLEAN.replace("1,0,1234", "0,0,1234").encode(), "two rows for id 0 in frame 0"),
        (CLEAN.replace("dose", "x").encode(), "two columns named x"),
    ],
)
def test_a_table_that_is_unclear_gets_its_cause_named(tmp_path, content, message):
    (tmp_path / "saved.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_tracks(tmp_path / "saved.csv")


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("rows", [0, 90])
def test_what_is_written_is_read_back(tmp_path, suffix, rows):
    pytest.importorskip("pyarrow")
    table = lanes().assign(note="-left")[:rows]
    write_table(tmp_path / f"t{suffix}", table)
    pd.testing.assert_frame_equal(read_tracks(tmp_path / f"t{suffix}"), table, check_dtype=rows > 0)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "a.csv", lanes())
    assert (
        main(["fix", "a.csv", "-o", "b.csv", "--flip", "0@-4", "--flip", "1", "--swap", "0,1@20-", "--drop", "2"]) == 0
    )
    assert "2 tracks in 60 rows" in capsys.readouterr().out
    pd.testing.assert_frame_equal(read_tracks("b.csv"), fix(lanes(), flip=["0@0-4", 1], swap="0,1@20-29", drop=2))
    assert main(["fix", "a.csv", "-o", "c.csv"]) == 1
    assert "nothing to do" in capsys.readouterr().err
    with pytest.raises(OutputError, match="is an input"):
        fix("a.csv", output="a.csv", flip=0, force=True)
