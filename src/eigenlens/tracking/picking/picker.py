"""Judging objects against ``--pick``: by the votes of their cutouts, and by where and how large they are."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from eigenlens.errors import OptionError
from eigenlens.frames import Array
from eigenlens.tracking.options import OrientOptions
from eigenlens.tracking.picking.colours import colour_votes
from eigenlens.tracking.picking.cutouts import Cutout, Labeller
from eigenlens.tracking.picking.examples import labeller_from
from eigenlens.tracking.picking.pretrained import labeller_named
from eigenlens.tracking.picking.shapes import shape_votes
from eigenlens.tracking.picking.terms import COLOURS, SHAPES, Point

_MOST_LISTED = 8
_AIM = 4.0  # pixels by which a point may miss
_NEAR = 1.3  # times an object's ellipse, within which a point is on it


class Picker:
    """The labellers that some options call for. An object's votes are theirs side by side, and can be added up."""

    def __init__(self, options: OrientOptions) -> None:
        self.options, self.pick = options, options.wanted
        self.labellers: dict[str, Labeller] = {}
        if options.examples or options.model:
            self.labellers["label"] = (
                labeller_from(options.examples) if options.examples else labeller_named(str(options.model))
            )
        own = self.labellers["label"].names if self.labellers else ()
        # With examples called red and blue, those words mean the examples.
        self._colours = [word for word in self.pick.colours if word not in map(str.casefold, own)]
        words = [*self.pick.classes, *(word for word in self.pick.colours if word not in self._colours)]
        self._shapes = [word for word in words if word in SHAPES and word not in map(_plain, own)]
        self._classes = [name for word in words if word not in self._shapes for name in _meant(word, own)]
        if self._colours:
            self.labellers["colour"] = Labeller(COLOURS, _colours_of)
        if self._shapes:
            self.labellers["shape"] = Labeller(SHAPES, shape_votes)

    def votes(self, cutouts: Sequence[Cutout]) -> Array:
        """Return a row of votes for each cutout."""
        parts = [labeller.vote(cutouts) for labeller in self.labellers.values()] if cutouts else []
        return np.hstack(parts) if parts else np.zeros((len(cutouts), self._edges[-1]))

    def winners(self, votes: Array) -> dict[str, Array]:
        """Return, for each labeller, the name that each row of votes elects."""
        parts = np.split(votes, self._edges[1:-1], axis=1)
        return {
            kind: np.array(labeller.names, object)[part.argmax(axis=1)]
            for (kind, labeller), part in zip(self.labellers.items(), parts, strict=False)
        }

    def labels(self, votes: Array) -> Array | None:
        """Return each object's class, if classes were asked for."""
        winners = self.winners(votes)
        return winners.get("label", winners.get("shape"))

    def alike(self, votes: Array) -> Array:
        """Return whether each object has a wanted colour and a wanted class."""
        winners, anything = self.winners(votes), np.ones(len(votes), bool)
        classes = [
            np.isin(winners[kind], names)
            for kind, names in (("label", self._classes), ("shape", self._shapes))
            if names
        ]
        coloured = np.isin(winners["colour"], self._colours) if self._colours else anything
        return coloured & np.any(classes or [anything], axis=0)

    def describe(self, votes: Array) -> list[str]:
        """Return the words for each object, such as "red vehicle"."""
        winners = self.winners(votes)
        named = [winners[kind] for kind in ("colour", "shape", "label") if kind in winners]
        return [" ".join(words) for words in zip(*named, strict=True)]

    def missed(self, name: str, found: Iterable[str]) -> OptionError:
        """Return the error for a pick that matches nothing, which says what was `found` instead."""
        tally = Counter(found).most_common()
        listed = "; ".join(f"{count:,} {words}" for words, count in tally[:_MOST_LISTED]) or "nothing"
        more = f"; and {sum(count for _, count in tally[_MOST_LISTED:]):,} more" * (len(tally) > _MOST_LISTED)
        return OptionError(f"{name}: nothing matches --pick {' '.join(self.options.pick or ())}; found {listed}{more}")

    @property
    def _edges(self) -> Array:
        return np.cumsum([0, *(len(labeller.names) for labeller in self.labellers.values())])


def _colours_of(cutouts: Sequence[Cutout]) -> Array:
    return np.array([colour_votes(cutout.pixels[cutout.mask][:: cutout.mask.size // 8000 + 1]) for cutout in cutouts])


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name


def _meant(word: str, names: Sequence[str]) -> list[str]:
    """Return the classes that have this name or, failing that, this word in it: car means sports car too."""
    exact = [name for name in names if _plain(word) in map(_plain, [name, *name.split(",")])]
    meant = exact or [name for name in names if f" {_plain(word)} " in f" {_plain(name)} "]
    if not meant:
        some = names if len(names) <= _MOST_LISTED else get_close_matches(word, names, _MOST_LISTED, 0.3)
        raise OptionError(
            f"--pick {word} is none of the {len(names):,} classes, such as {'; '.join(some or names[:5])}"
        )
    return meant


def misses(point: Point, objects: Array) -> Array:
    """Return how far a point is from each object's centre, in units of its ellipse. It is infinite if off it."""
    offset = (point.x - objects["x"] + 1j * (point.y - objects["y"])) * np.exp(-1j * objects["angle"])
    apart = np.hypot(offset.real / (objects["length"] / 2 + _AIM), offset.imag / (objects["width"] / 2 + _AIM))
    return np.where(apart < _NEAR, apart, np.inf)


def at_points(points: Iterable[Point], objects: Array) -> Array:
    """Return whether each of one picture's objects is the one at any of the points."""
    chosen = np.zeros(len(objects), bool)
    for apart in (misses(point, objects) for point in points):
        if np.isfinite(apart).any():
            chosen[apart.argmin()] = True
    return chosen


def whereabouts(objects: Array) -> list[str]:
    """Return where each object is, as `--pick` would take it."""
    return [f"at {x:.0f},{y:.0f}" for x, y in zip(objects["x"], objects["y"], strict=True)]
