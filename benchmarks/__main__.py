"""Time every command on generated inputs of three sizes, beside its peers, and print a Markdown table."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from fnmatch import filter as matching
from pathlib import Path
from time import perf_counter

from benchmarks.cases import CASES, INPUTS, ONE_CORE, SIZES, USUAL_ONLY
from benchmarks.timing import Run, header, in_process, row

_NAME = re.compile(r"\{([\w-]+)\}")
_LEGEND = """\
Figures are for the small, the usual and the large input, which is ten times the usual one.
Command: seconds of the whole process. Function: those inside its function. Growth: the command's, from usual to large.
Ratio: the command's time over the peer's, which is a whole process too; so under 1 is faster. Against
one core, 0.59 is a gain of 1.7×.
First run: seconds where kernels had to be compiled, beyond those that the rows above had left."""


class Bench:
    """Runs each command and peer once, and makes the files that they name."""

    def __init__(self, inputs: Path, outputs: Path) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.kernels = Path(os.environ.setdefault("NUMBA_CACHE_DIR", str(outputs / "kernels")))
        self.runs: dict[tuple[str, str], Run] = {}
        self.first_runs: dict[str, float] = {}

    def command(self, name: str, size: str) -> Run:
        """Time a case with its kernels cached."""
        if (name, size) not in self.runs:
            words = self._words(CASES[name].command, name, size)
            compiled = set(self.kernels.rglob("*.nbc"))
            run = in_process("-m", "benchmarks.command", *words)
            if set(self.kernels.rglob("*.nbc")) - compiled:
                self.first_runs.setdefault(name, run.seconds)
                run = in_process("-m", "benchmarks.command", *self._words(CASES[name].command, name, size))
            self.runs[name, size] = run
        return self.runs[name, size]

    def peer(self, peer: str, name: str, size: str) -> float:
        """Return the seconds that a peer of a case takes."""
        if peer == ONE_CORE:
            return in_process("-m", "eigenlens", *self._words(CASES[name].command, name, size), one_core=True).seconds
        key = (peer + CASES[name].suffix * ("{out}" in peer), size)
        if key not in self.runs:
            self.runs[key] = in_process("-m", "benchmarks.peers", *self._words(peer, name, size, "peer"))
        return self.runs[key].seconds

    def ratio(self, peer: str, name: str, size: str) -> str:
        """Return a case's time over a peer's, if the peer is run on this size."""
        if size != ("large" if peer == ONE_CORE else "usual" if peer.split()[0] in USUAL_ONLY else size):
            return "–"
        ours, theirs = self.command(name, size).seconds, self.peer(peer, name, size)
        if base := CASES[name].beyond:
            ours, theirs = ours - self.command(base, size).seconds, theirs - self.peer(CASES[base].peers[0], base, size)
        return f"{ours / theirs:.2f}"

    def _words(self, command: str, name: str, size: str, by: str = "ours") -> list[str]:
        """Fill in the paths, and empty the folder of the output."""
        out = self._output(name, size, by)
        shutil.rmtree(out.parent, ignore_errors=True)
        out.parent.mkdir()
        return [
            _NAME.sub(lambda found: str(out if found[1] == "out" else self._input(found[1], size)), word)
            for word in command.split()
        ]

    def _output(self, name: str, size: str, by: str = "ours") -> Path:
        return self.outputs / f"{name}-{size}-{by}" / f"out{CASES[name].suffix}"

    def _input(self, name: str, size: str) -> Path:
        if name in CASES:
            self.command(name, size)
            return self._output(name, size)
        path = INPUTS[name].path(name, size, self.inputs)
        if not path.exists():
            in_process("-m", "benchmarks.inputs", name, size, self.inputs)
        return path


def cells(bench: Bench, name: str, sizes: list[str]) -> list[str]:
    """Run a case, and return its row."""
    runs = {size: bench.command(name, size) for size in sizes}
    ratios = [
        f"{peer.partition(' {')[0]}: {' / '.join(bench.ratio(peer, name, size) for size in sizes)}"
        for peer in CASES[name].peers
    ]
    return [
        " / ".join(f"{run.seconds:.2f}" for run in runs.values()),
        " / ".join(f"{float(run.said):.2f}" for run in runs.values()),
        f"{runs['large'].seconds / runs['usual'].seconds:.1f}×" if runs.keys() >= {"usual", "large"} else "",
        " / ".join(f"{run.megabytes:.0f}" for run in runs.values()),
        "; ".join(ratios),
        f"{bench.first_runs[name]:.0f}" if name in bench.first_runs else "",
    ]


def usual_input(name: str) -> str:
    """Say what a case's input is, or was made from."""
    source = next((found for found in _NAME.findall(CASES[name].command) if found in INPUTS), None)
    if source is None:
        return next((usual_input(found) for found in _NAME.findall(CASES[name].command) if found in CASES), "")
    given = INPUTS[source]
    return f"{given.count} of {given.size[0]}×{given.size[1]} {given.look}, {given.form.strip('/.')}"


def main() -> int:
    """Run the chosen cases, and return whether any failed."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__, epilog="Cases: " + ", ".join(CASES))
    parser.add_argument("cases", nargs="*", default=["*"], help="names, or patterns such as 'track*'")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, help="in place of each case's own")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the generated inputs for the next run")
    given, start, failed = parser.parse_args(), perf_counter(), False
    if unknown := [pattern for pattern in given.cases if not matching(CASES, pattern)]:
        parser.error(f"there is no case {unknown[0]}")
    print(_LEGEND)
    header("Case", "Usual input", "Command", "Function", "Growth", "Peak MB", "Ratio", "First run")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.inputs or Path(scratch), Path(scratch))
        for name in dict.fromkeys(name for pattern in given.cases for name in matching(CASES, pattern)):
            try:
                row(name, usual_input(name), *cells(bench, name, given.sizes or CASES[name].sizes))
            except ChildProcessError as error:
                row(name, usual_input(name), f"failed: {error}", *[""] * 5)
                failed = True
    print(f"\n{(perf_counter() - start) / 60:.1f} minutes in all, on {len(os.sched_getaffinity(0))} cores.")
    return failed


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        sys.exit(main())
