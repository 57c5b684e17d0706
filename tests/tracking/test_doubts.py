import numpy as np
import pandas as pd
import pytest

from eigenlens.tracking.doubts import doubts_of
from eigenlens.tracking.summary import summary_of


def walker(identity, frames, y, **columns):
    frames = np.array(frames)
    usual = {"length": 10, "heading_deg": 0.0, "heading_confidence": 1.0, "merged": False, "speed": 6}
    return pd.DataFrame({"frame": frames, "id": identity, "x": 2.0 * frames, "y": y} | usual | columns)


def table(*tracks):
    return pd.concat(tracks).sort_values(["frame", "id"], ignore_index=True)


def test_each_kind_of_doubt_comes_with_its_remedy():
    frames = np.arange(100)

    def during(first, last):
        return (frames >= first) & (frames <= last)

    tracks = table(
        walker(0, frames, 0, merged=during(10, 14) | during(18, 20)),
        walker(1, frames, 8, merged=during(10, 14) | during(18, 20)),
        walker(2, frames, 200, merged=during(12, 13), heading_deg=np.where(during(50, 59), 175, 359)),
        walker(3, frames, 300, heading_confidence=np.where(during(30, 33), 0.6, 1)),
        walker(4, frames[:70], 400),
        walker(5, frames[75:], 400),
        walker(6, [80, 81], 500),
    )
    assert [(*doubt[:3], str(doubt.remedy)) for doubt in doubts_of(tracks)] == [
        (10, 20, "contact", "--swap 0,1@15-"),
        (12, 13, "hidden", "--drop 2@12-13"),
        (30, 33, "unsure", "--flip 3@30-33"),
        (49, 50, "turn", "--flip 2@50-59"),
        (59, 60, "turn", "--flip 2@60-"),
        (69, 75, "break", "--join 4,5"),
        (80, 81, "brief", "--drop 6"),
    ]


@pytest.mark.parametrize("rows", [0, 50])
def test_a_plain_table_has_none(rows):
    assert doubts_of(walker(0, range(50), 0)[:rows]) == []


def test_the_summary_averages_headings_round_the_circle():
    summary = summary_of(table(walker(0, range(4), 0, heading_deg=[350, 30, np.nan, np.nan]), walker(1, [2, 7], 50)))
    assert summary.loc[0, ["heading", "headed", "distance"]].tolist() == pytest.approx([10, 0.5, 6])
    assert summary.loc[1, ["first", "last", "rows", "distance"]].tolist() == [2, 7, 2, 10]
