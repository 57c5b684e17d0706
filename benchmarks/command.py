"""Run a command as `eigenlens` does, and then print the seconds spent in its function."""

import sys
from time import perf_counter
from typing import Any

import eigenlens
from eigenlens.cli.main import main


def run(name: str, *words: str) -> int:
    """Return the command's exit status."""
    spent = []

    def timed(*arguments: Any, **options: Any) -> Any:
        function = eigenlens.__getattr__(name)  # imports it
        start = perf_counter()
        result = function(*arguments, **options)
        spent.append(perf_counter() - start)
        return result

    setattr(eigenlens, name, timed)
    status = main([name, *words])
    if not status:
        print(sum(spent))
    return status


if __name__ == "__main__":
    sys.exit(run(*sys.argv[1:]))
