"""Measure what each job costs a cluster's workers, and what it costs the machine that leads them.

    python -m benchmarks.cluster [INPUTS]

The scheduler and two workers run on loopback. INPUTS is a folder in which to keep the generated inputs.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time

from distributed import Client, LocalCluster

import eigenlens
from benchmarks.inputs import made
from benchmarks.timing import header, row
from eigenlens.workers import open_workers

WORKERS, TASKS, VIDEOS = 100, 200, 4


def costs(client: Client, job: Callable[[], object]) -> tuple[float, float]:
    """Return the CPU seconds of all workers, and those of this process, which holds the client and the scheduler."""
    theirs, ours = sum(client.run(process_time).values()), process_time()
    job()
    return sum(client.run(process_time).values()) - theirs, process_time() - ours


def jobs(client: Client, inputs: Path, size: str, out: Path) -> dict[str, Callable[[], object]]:
    """Return each job on inputs of one size."""
    videos = [out / f"{size}-{number}.mp4" for number in range(VIDEOS)]
    for video in videos:
        video.write_bytes(made("colour", size, inputs).read_bytes())
    faces, lapse, measured = made("faces", size, inputs), made("lapse", size, inputs), out / f"{size}.npz"
    eigenlens.measure(made("cif", size, inputs), output=measured, fps=30)
    shared = {"cluster": client, "force": True}

    def empty() -> None:
        with open_workers(client) as workers:
            list(workers.map(abs, range(TASKS)))

    return {
        f"{TASKS} empty tasks": empty,
        "track": lambda: eigenlens.track(videos, output=out / size, **shared),
        "compress": lambda: eigenlens.compress(lapse, out / "set.eig", psnr=35, **shared),
        "recover": lambda: eigenlens.recover(measured, output=out / "frames.npy", **shared),
        "fit": lambda: eigenlens.fit(faces, output=out / "model.npz", **shared),
        "fit --method mpca": lambda: eigenlens.fit(faces, output=out / "model.npz", method="mpca", **shared),
    }


def main(out: Path, inputs: Path) -> None:
    """Print the table."""
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=quiet)
    with cluster, Client(cluster) as client:
        warming = jobs(client, inputs, "small", out)
        header("Job", "Workers' CPU", "Client's and scheduler's CPU", f"{WORKERS} workers against one, at most")
        for name, job in jobs(client, inputs, "large", out).items():
            warming[name]()
            theirs, ours = costs(client, job)
            row(name, f"{theirs:.1f} s", f"{ours:.2f} s", f"{min(theirs / ours, WORKERS):.0f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1] if sys.argv[1:] else scratch))
