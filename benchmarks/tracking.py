"""Score `track` on real scenes, with no options, and print the table.

    python -m benchmarks.tracking DATA

DATA holds scenes/, with a video or frames and truth.csv for each.
"""

import sys
from pathlib import Path

import pandas as pd

import eigenlens
from benchmarks.timing import header, row
from tests.scenes import REAL_SCENES, cars_on_course, footage, score


def main(data: Path) -> None:
    """Print the scores."""
    header("Scene", "IDF1", "Identity switches", "Flips", "Median axis error")
    for name, gate in REAL_SCENES.items():
        folder = data / "scenes" / name
        result = score(eigenlens.track(footage(folder)), pd.read_csv(folder / "truth.csv"), gate)
        headings = ("", "") if pd.isna(result.axis) else (f"{result.flips:.2%}", f"{result.axis:.1f}°")
        row(name, f"{result.idf1:.3f}", result.switches, *headings)
    cars = eigenlens.track(footage(data / "scenes/cars"))
    print(f"\ncars: {cars['id'].nunique()} tracks, {cars_on_course(cars):.0%} of rows within 20° of their course")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
