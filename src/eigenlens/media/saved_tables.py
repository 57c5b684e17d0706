"""Reading a table back, as it was written or as a spreadsheet saved it again."""

import csv
import re
from collections.abc import Collection, Mapping
from itertools import islice, product
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlens.errors import InputError
from eigenlens.media.spreadsheet import from_text
from eigenlens.media.tables import is_parquet

_HEAD_LINES = 30  # that are searched for the header, which may have a title above it
_SAMPLE_ROWS = 1000  # that settle the decimal mark
_NO_VALUE = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
_LARGEST_WHOLE = 2**53
# Spreadsheets save truth values in their own language.
_YES = "true 1 1.0 yes y wahr vrai verdadero vero verdadeiro waar sant sand sann tosi prawda pravda истина"
_NO = "false 0 0.0 no n falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda ложь"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_KINDS = {
    int: "a whole number",
    float: "a plain number, with no unit and no marks between thousands",
    bool: "True or False",
}


def read_table(path: Path, kinds: Mapping[str, type], needed: Collection[str]) -> pd.DataFrame:
    """Read CSV or Parquet. Columns named in `kinds` get that type, the `needed` ones have no gaps, and all are kept."""
    try:
        if is_parquet(path):
            with path.open("rb") as file:
                return typed(pd.read_parquet(file), str(path), kinds, needed)
        return _read_text(path, kinds, needed)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (OSError, ValueError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(f"{path}: can't be read as a table: {cause}") from error


def typed(table: pd.DataFrame, name: str, kinds: Mapping[str, type], needed: Collection[str]) -> pd.DataFrame:
    """Check a table that is in memory, and return it with the types of `kinds`."""
    table = pd.DataFrame(table.reset_index() if any(table.index.names) else table)
    _check_header(list(table.columns), name, needed)
    return _converted(table.set_axis(range(1, len(table) + 1)), f"{name}: row", kinds, needed, ".")


def _check_header(names: list[str], name: str, needed: Collection[str]) -> None:
    if missing := [column for column in needed if column not in names]:
        raise InputError(f"{name}: has no column {' or '.join(missing)}; its header must name {', '.join(needed)}")
    if twice := [column for column in names if names.count(column) > 1]:
        raise InputError(f"{name}: has two columns named {twice[0]}; rename one")


def _read_text(path: Path, kinds: Mapping[str, type], needed: Collection[str]) -> pd.DataFrame:
    above, separator, names = _find_header(path, kinds, needed)
    _check_header(names, str(path), needed)

    def parsed(**how: Any) -> pd.DataFrame:
        with path.open(encoding="utf-8-sig") as file:
            lines = {"skiprows": above + 1, "skip_blank_lines": False, "skipinitialspace": True}
            return pd.read_csv(file, sep=separator, names=names, keep_default_na=False, **lines, **how)

    numbers = [name for name in names if kinds.get(name) in (int, float)]
    sample = parsed(dtype=str, nrows=_SAMPLE_ROWS)
    if not isinstance(sample.index, pd.RangeIndex):
        raise InputError(f"{path}: line {above + 2} has more cells than the header has names")
    decimal = max(".,", key=sample[numbers].to_csv(sep="|").count)
    gaps = {name: _NO_VALUE if name in numbers else [""] for name in names}
    texts = {name: str for name in names if name not in numbers}
    table = parsed(dtype=texts, decimal=decimal, na_values=gaps, low_memory=False)
    table = table.set_axis(table.index + above + 2).dropna(how="all")
    for name in [name for name in names if name not in kinds]:
        if name.startswith("Unnamed: ") and table[name].isna().all():
            del table[name]
        else:
            table[name] = _own_column(table[name], decimal)
    return _converted(table, f"{path}: line", kinds, needed, decimal)


def _find_header(path: Path, known: Collection[str], needed: Collection[str]) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, its separator, and its names."""
    with path.open(encoding="utf-8-sig") as file:
        lines = list(islice(file, _HEAD_LINES))
    if not lines:
        raise InputError(f"{path}: is empty")
    headers = []
    for (above, line), separator in product(enumerate(lines), ",;\t|"):
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        names = [
            plain if (plain := re.sub("[ -]", "_", cell.lower())) in known and plain not in cells else from_text(cell)
            for cell in cells
        ]
        headers.append((above, separator, [name or f"Unnamed: {place}" for place, name in enumerate(names)]))
    return max(headers, key=lambda header: len(set(needed) & set(header[2])))


def _own_column(cells: pd.Series, decimal: str) -> pd.Series:
    """Return a column that the user added: as numbers if nothing is lost by that, as it would be from 007."""
    values = set(cells.dropna().unique()) - set(_NO_VALUE)
    number = re.compile(rf"-?(0|[1-9]\d{{0,14}})(?P<rest>([{decimal}]\d+)?([eE][-+]\d+)?)")
    if not values or not all(map(number.fullmatch, values)):
        return cells.map(from_text, na_action="ignore")
    numbers = _numbers(cells, decimal)
    return numbers.astype("Int64") if all(value.lstrip("-").isdigit() for value in values) else numbers


def _converted(
    table: pd.DataFrame, where: str, kinds: Mapping[str, type], needed: Collection[str], decimal: str
) -> pd.DataFrame:
    """Give the known columns their types. The index tells where a bad value is, and is dropped."""
    for name in [name for name in kinds if name in table]:
        cells, kind = table[name], kinds[name]
        values = _truths(cells) if kind is bool else _numbers(cells, decimal)
        good = values.notna() if kind is bool else values.abs() < _LARGEST_WHOLE
        good = good & (values % 1 == 0) & (values >= 0) if kind is int else good
        if len(bad := cells[~good & (cells.notna() | (name in needed) | (kind is not float))]):
            found = "is empty" if pd.isna(bad.iloc[0]) else f"is {str(bad.iloc[0])!r}"
            raise InputError(f"{where} {bad.index[0]}: {name} {found}, and must be {_KINDS[kind]}")
        table[name] = values.astype(kind)
    return table.reset_index(drop=True)


def _numbers(cells: pd.Series, decimal: str) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(cells):
        text = cells.astype(str).str.strip().str.replace("−", "-")
        # Where the comma is the decimal mark, a point may stand between thousands, and so is not taken for one.
        cells = pd.to_numeric(text.str.translate({44: 46, 46: 44}) if decimal == "," else text, errors="coerce")
    return cells.astype(float)


def _truths(cells: pd.Series) -> pd.Series:
    return cells.map({cell: _TRUTH.get(str(cell).strip().lower()) for cell in cells.dropna().unique()})
