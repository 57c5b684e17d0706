import csv
import sys

import numpy as np
import pandas as pd
import pytest

from eigenlens import EigenlensError
from eigenlens.media.tables import check_table, write_table

NAMES = ["plain.png", "=1+1", "-2.png", "@a", 'a,"b".png', "two\nlines", "x;=1", "mäuse/1.png"]


def test_numbers_come_back_exactly(tmp_path):
    values = np.random.default_rng(0).normal(size=500)
    table = pd.DataFrame({"n": np.arange(500) - 9, "x": np.where(values > 1, np.nan, values), "on": values > 0})
    write_table(tmp_path / "t.csv", table)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "t.csv"), table, rtol=1e-12)


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_text_stays_one_cell_and_no_formula(tmp_path, kind):
    write_table(tmp_path / "t.csv", pd.DataFrame({"=name": pd.Series([*NAMES, None], dtype=kind), "x": -1.5}))
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", "plain.png", "'=1+1", "'-2.png", "'@a", *NAMES[4:], ""]
    assert set(numbers[1:]) == {"-1.5"}


def test_parquet_keeps_text_and_types_as_they_are(tmp_path):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame({"image": NAMES, "id": range(len(NAMES)), "x": np.nan, "merged": False})
    write_table(tmp_path / "t.PARQUET", table)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.PARQUET"), table)


def test_a_missing_extra_names_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(EigenlensError, match=r'Parquet needs pyarrow.*pip install "eigenlens\[parquet\]"'):
        check_table(tmp_path / "t.parquet", force=False)
