"""What `python -m benchmarks` times.

In a command, ``{out}`` is its output, and any other name in braces is an input or an earlier case's output. A peer is
a function of `peers.py` with its arguments, which are written likewise.
"""

from pathlib import Path
from typing import NamedTuple

SIZES = ("small", "usual", "large")
SMALL = (160, 128)
"""The width and height of every small input."""


class Input(NamedTuple):
    """Pictures of moving objects. The small input has `few` of them, and the large one ten times the usual `count`."""

    form: str
    """A file's suffix, or / and the suffix of the files in a folder."""
    count: int
    size: tuple[int, int]
    look: str = "grey"
    """grey, colour, 16-bit or mask."""
    objects: int = 10
    length: int = 36
    textured: bool = False
    """Whether the ground is as detailed as a photograph, and pans."""
    few: int = 20

    def path(self, name: str, size: str, folder: Path) -> Path:
        """Return where it is kept."""
        return folder / f"{name}-{size}{self.form.partition('/')[0]}"


class Case(NamedTuple):
    """A command, and what it is held against."""

    command: str
    suffix: str = ""
    peers: tuple[str, ...] = ()
    beyond: str | None = None
    """A case whose time, and whose first peer's, is taken off before the ratio."""
    sizes: tuple[str, ...] = SIZES
    """Those that are run by default, so that the whole takes about ten minutes."""


INPUTS = {
    "video": Input(".mp4", 1000, (1920, 1080), objects=20, length=60),
    "colour": Input(".mp4", 300, (1280, 720), "colour"),
    "uhd": Input(".mp4", 50, (3840, 2160), objects=20, length=120),
    "crowd": Input(".mp4", 100, (1920, 1080), objects=500, length=24),
    "clip": Input(".mp4", 100, (640, 480)),
    "deep": Input(".tif", 60, (512, 512), "16-bit"),
    "masks": Input(".tif", 100, (640, 480), "mask"),
    "stills": Input("/.png", 50, (640, 480), "colour"),
    "faces": Input("/.png", 200, (128, 128), "colour", objects=3, textured=True),
    "photos": Input("/.jpg", 13, (900, 1200), "colour", length=200, textured=True),
    "lapse": Input("/.tif", 50, (384, 288), "colour", textured=True),
    "bands": Input(".tif", 30, (256, 256), "16-bit", textured=True),
    "cif": Input(".tif", 25, (352, 288), textured=True, few=5),
    "tinted": Input(".tif", 9, (352, 288), "colour", textured=True, few=5),
}

ONE_CORE = "one core"
"""As a peer, the same command with only one core, on the large input."""
USUAL_ONLY = ("mog2", "trackpy", "plain_mh", "plain_match", "sklearn_pca", "tensorly_tucker")
"""Peers that are too slow to run on every size."""

_SHORT, _SMALL = SIZES[:2], SIZES[:1]
_RECOVER = "recover {measure} -o {out}"

CASES = {
    "help": Case("--help", peers=("start",), sizes=_SMALL),
    "explain": Case("explain -o {out}", ".html", ("start",), sizes=_SMALL),
    "track": Case("track {video} -o {out}", ".csv", ("decode {video}", "opencv {video}")),
    "track-colour": Case("track {colour} -o {out}", ".csv", ("decode {colour}",)),
    "track-16-bit": Case("track {deep} -o {out} --fps 30", ".csv", ("read {deep}",)),
    "track-4k": Case("track {uhd} -o {out}", ".csv", ("decode {uhd}",)),
    "track-500-objects": Case("track {crowd} -o {out}", ".csv", ("decode {crowd}",)),
    "track-stills": Case("track {stills} -o {out} --fps 30", ".csv", ("read {stills}",)),
    "track-clip": Case("track {clip} -o {out}", ".csv", ("decode {clip}", "mog2 {clip}", "trackpy {clip}")),
    **{
        f"track-{name}": Case(f"track {{clip}} -o {{out}} --segment {name}", ".csv", ("decode {clip}",), sizes=_SHORT)
        for name in ("otsu", "kmeans", "canny", "blobs")
    },
    "track-labels": Case("track {masks} -o {out} --segment labels --fps 30", ".csv", ("read {masks}",)),
    "track-shaky": Case("track {clip} -o {out} --camera shaky", ".csv", ("decode {clip}",), sizes=_SHORT),
    "track-overlay": Case("track {colour} -o {out}.csv --overlay {out}", ".mp4", ("encode {colour}",), "track-colour"),
    "track-report": Case("track {clip} -o {out}.csv --report {out}", ".html", ("encode {clip}",), "track-clip", _SHORT),
    "track-preview": Case("track {video} --preview {out}", ".html", ("start",), sizes=_SHORT),
    "orient": Case("orient {stills} -o {out}", ".csv", ("read {stills}",)),
    "fix-csv": Case("fix {track-500-objects} -o {out} --flip 1", ".csv", ("pandas {track-500-objects} {out}",)),
    "fix-parquet": Case("fix {track-500-objects} -o {out}", ".parquet", ("pandas {track-500-objects} {out}",)),
    "demo": Case("demo {out}", sizes=_SMALL),
    "fit": Case("fit {faces} -o {out}", ".npz", ("read {faces}", "sklearn_pca {faces}")),
    "fit-mpca": Case("fit {faces} -o {out} --method mpca --components 25", ".npz", ("tensorly_tucker {faces}",)),
    **{
        f"fit-{name}": Case(f"fit {{faces}} -o {{out}} --method {name}", ".npz", ("read {faces}",), sizes=_SHORT)
        for name in ("channel", "trod", "umpca")
    },
    "fit-photos": Case("fit {photos} -o {out}", ".npz", ("read {photos}",)),
    "apply": Case("apply {fit} {faces} -o {out}", ".csv", ("read {faces}",)),
    "apply-rebuild": Case("apply {fit} {faces} -o {out}", "", ("copy {faces} {out}",), sizes=_SHORT),
    "compare": Case("compare {faces} -o {out}", ".html", ("read {faces}",), sizes=_SHORT),
    "compress": Case("compress {lapse} -o {out} --psnr 35", ".eig", ("webp {lapse}", ONE_CORE)),
    "compress-16-bit": Case("compress {bands} -o {out} --lossless", ".eig", ("read {bands}",)),
    "compress-best": Case("compress {bands} -o {out} --psnr 45 --effort best", ".eig", ("read {bands}",), sizes=_SHORT),
    "extract": Case("extract {compress} -o {out}", "", ("copy {lapse} {out}", ONE_CORE)),
    "extract-one": Case("extract {compress} 00007.tif -o {out}", "", ("start",)),
    "info": Case("info {compress}", peers=("start",)),
    "verify": Case("verify {compress} --against {lapse}", peers=("read {lapse}",), sizes=_SHORT),
    "measure": Case("measure {cif} -o {out} --fps 30", ".npz", ("read {cif}",)),
    "measure-colour": Case("measure {tinted} -o {out} --fps 30", ".npz", ("read {tinted}",), sizes=_SHORT),
    "recover": Case(_RECOVER, ".npy", ("plain_mh {cif}", ONE_CORE)),
    "recover-colour": Case("recover {measure-colour} -o {out}", ".mkv", sizes=_SHORT),
    "recover-report": Case(_RECOVER + ".npy --reference {cif} --report {out}", ".html", sizes=_SHORT),
    **{
        f"recover-{name}": Case(f"{_RECOVER} --method {name}", ".npy", ("plain_mh {cif}",), sizes=_SHORT)
        for name in ("spl", "mh", "best")
    },
    "match": Case("match {cif} -o {out} --fps 30", ".csv", ("plain_match {cif}",)),
    "match-report": Case("match {cif} --report {out} --fps 30", ".html", ("plain_match {cif}",), sizes=_SHORT),
    "cloud": Case("cloud {cif} -o {out}", ".html", ("start",)),
}
