"""The options of `track` and `orient`, declared once for the functions and the commands."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, get_args

from eigenlens.errors import OptionError, check_choice, check_number, flag
from eigenlens.media.options import LayerOptions, VideoOptions
from eigenlens.tracking.outlines import read_grid, read_outline
from eigenlens.tracking.picking.terms import COLOURS, SHAPES, Pick

Polarity: TypeAlias = Literal["dark", "light", "both"]
Head: TypeAlias = Literal["narrow", "wide"]
Camera: TypeAlias = Literal["fixed", "shaky", "moving"]

if TYPE_CHECKING:
    from eigenlens.frames import Array

    Given: TypeAlias = str | Path | Array
    Segment: TypeAlias = Given | Callable[[Array], Array]
else:  # all that a command line can give
    Given = Segment = str

SEGMENTERS = ("auto", "background", "otsu", "kmeans", "canny", "blobs", "labels")

MAX_OBJECTS = 5000
"""The most objects that one frame of a video may hold."""


@dataclass(frozen=True, kw_only=True)
class OrientOptions(LayerOptions):
    """How to find objects. Whatever is left as None is estimated from the pictures.

    Parameters
    ----------
    segment
        auto, background, otsu, kmeans, canny, blobs, labels (the pictures are masks), or a folder of masks.
    background
        A picture or clip of the empty scene, or the word shared to learn one from all the pictures.
    pick
        What to keep: a colour such as red, largest, X,Y, X,Y@FRAME, or a class such as person. May be repeated.
    examples
        A folder with a subfolder of a few crops for each class, by which objects are labelled.
    model
        A pretrained image classifier by which objects are labelled: its name on Hugging Face, or its folder.
    arena
        Where to look: rect:X,Y,WIDTH,HEIGHT, circle:X,Y,RADIUS, polygon:X,Y,X,Y,... or a mask's file. May be repeated.
    wells
        Divide the arena, or the picture, into a grid of arenas: ROWSxCOLUMNS, such as 4x6.
    count
        The number of objects, if known; with several arenas, the number in each.
    scale
        The real size of a pixel, such as 0.1 for a table in mm at 10 pixels a mm. Options stay in pixels.
    head
        Which end is the head, where motion can't tell.
    flip
        Turn all headings round.
    polarity
        Whether objects are darker than the ground, lighter, or both.
    threshold
        By how many grey levels an object differs from the ground.
    colour_threshold
        By how much an object's colour differs from the ground's, up to 255; 0 ignores colour.
    min_area
        The fewest pixels that make an object.
    max_area
        The most pixels in one object; a larger blob may be several in a video, and is left out of a picture.
    closing
        Gaps up to twice this many pixels wide are filled.
    opening
        Parts up to twice this many pixels wide, such as tails and legs, are cut off.
    """

    segment: Segment | None = None
    background: Given | None = None
    pick: list[str] | None = None
    examples: Path | None = None
    model: str | None = None
    arena: list[Given] | None = None
    wells: str | None = None
    count: int | None = None
    scale: float | None = None
    head: Head | None = None
    flip: bool = False
    polarity: Polarity | None = None
    threshold: float | None = None
    colour_threshold: float | None = None
    min_area: float | None = None
    max_area: float | None = None
    closing: int | None = None
    opening: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, tidy in _TIDIERS.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, tidy(getattr(self, name)))
        check_number("count", self.count, 1, MAX_OBJECTS, whole=True)
        check_number("scale", self.scale, 1e-12, 1e12)
        check_choice("head", self.head, get_args(Head))
        check_choice("flip", self.flip, (False, True))
        check_choice("polarity", self.polarity, get_args(Polarity))
        check_number("threshold", self.threshold, 1e-12, 1e12)
        check_number("colour_threshold", self.colour_threshold, 0, 255)
        check_number("min_area", self.min_area, 1, 1e9)
        check_number("max_area", self.max_area, self.min_area or 1, 1e9)
        check_number("closing", self.closing, 0, 500, whole=True)
        check_number("opening", self.opening, 0, 500, whole=True)
        self._check_together()

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        """Return the options that a function was given as keywords."""
        names = [field.name for field in fields(cls)]
        if unknown := sorted(keywords.keys() - names):
            raise OptionError(f"there is no option {unknown[0]!r}; use {', '.join(names)}")
        return cls(**keywords)

    def _check_together(self) -> None:
        if self.background is not None and self.method not in ("auto", "background"):
            raise OptionError("--background serves only --segment background; leave out one of the two")
        if self.examples and self.model:
            raise OptionError("--examples and --model both label objects; leave out one of the two")
        unknown = [name for name in self.wanted.classes if name not in SHAPES]
        if unknown and not (self.examples or self.model):
            raise OptionError(
                f"--pick must be largest, X,Y, X,Y@FRAME, {', '.join(SHAPES + COLOURS)}, "
                f"or a class of --examples or --model, not {unknown[0]!r}"
            )

    @property
    def method(self) -> str:
        """The name of the segmenter, which is "given" for the user's own function or masks."""
        return self.segment if isinstance(self.segment, str) else "auto" if self.segment is None else "given"

    @property
    def needs_ground(self) -> bool:
        """Whether a background is asked for."""
        return self.method == "background" or self.background is not None

    @property
    def given_masks(self) -> bool:
        """Whether the user says where the objects are, so that none is to be doubted."""
        return self.method in ("given", "labels")

    @property
    def wanted(self) -> Pick:
        """What `pick` asks for."""
        return Pick.of(self.pick or ())

    @property
    def inputs(self) -> list[Path]:
        """The files and folders that the options name."""
        model = Path(self.model) if self.model and os.path.isdir(self.model) else None  # noqa: PTH112 (as in `_path`)
        named = (self.segment, self.background, self.examples, model, *(self.arena or ()))
        return [path for path in named if isinstance(path, Path)]


@dataclass(frozen=True, kw_only=True)
class TrackOptions(OrientOptions, VideoOptions):
    """How to track: all of `OrientOptions`, and these. Whatever is left as None is estimated from the video.

    Parameters
    ----------
    camera
        Whether the camera is fixed, shaky (each frame is steadied first) or moving (each is segmented by itself).
    length
        A typical object's length in pixels.
    max_step
        The most pixels that an object moves from one frame to the next.
    """

    camera: Camera | None = None
    length: float | None = None
    max_step: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("camera", self.camera, get_args(Camera))
        check_number("length", self.length, 1, 1e5)
        check_number("max_step", self.max_step, 0.1, 1e5)


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and getattr(value, "ndim", 0) >= 2


def _path(option: str, value: object, allowed: str) -> Path:
    # Path.exists would raise on a name that is too long.
    if not isinstance(value, str | os.PathLike) or not os.path.exists(value):  # noqa: PTH110
        shown = os.fspath(value) if isinstance(value, os.PathLike) else value
        raise OptionError(f"{flag(option)} must be {allowed} that exists, not {shown!r}")
    return Path(value)


def _segment(value: Any) -> Any:
    if callable(value) or _is_array(value) or (isinstance(value, str) and value in SEGMENTERS):
        return value
    return _path("segment", value, f"{', '.join(SEGMENTERS)}, or a folder of masks")


def _background(value: Any) -> Any:
    if _is_array(value) or (isinstance(value, str) and value == "shared"):
        return value
    return _path("background", value, "shared, or a file")


def _spelled(value: Any) -> Any:
    """Return numbers, or pairs of them, as they would be typed, and anything else as it is."""
    if not isinstance(value, list | tuple) or not value:
        return value
    if all(isinstance(number, Real) for number in value):
        return ",".join(f"{number:.10g}" for number in value)
    pairs = all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in value)
    return ",".join(str(_spelled(pair)) for pair in value) if pairs else value


def _several(value: Any) -> list[Any]:
    value = _spelled(value)
    return list(map(_spelled, value)) if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _pick(value: Any) -> list[str] | None:
    return [str(term) for term in _several(value)] or None


def _arena(value: Any) -> list[Any] | None:
    def one(arena: Any) -> Any:
        if _is_array(arena) or (isinstance(arena, str) and read_outline(arena)):
            return arena
        return _path("arena", arena, "rect:X,Y,WIDTH,HEIGHT, circle:X,Y,RADIUS, polygon:X,Y,X,Y,... or a mask's file")

    return list(map(one, _several(value))) or None


def _model(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise OptionError(f"--model must be a name on Hugging Face or a folder, not {value!r}")
    return os.fspath(value)


_TIDIERS: dict[str, Callable[[Any], Any]] = {
    "segment": _segment,
    "background": _background,
    "pick": _pick,
    "examples": lambda value: _path("examples", value, "a folder"),
    "model": _model,
    "arena": _arena,
    "wells": lambda value: "{}x{}".format(*read_grid(_spelled(value))),
}
