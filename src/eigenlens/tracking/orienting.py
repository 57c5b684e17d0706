"""Finding, picking and measuring the objects of pictures that need not follow each other."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from eigenlens.errors import InputError, OptionError
from eigenlens.frames import Array, Frame, FrameSource
from eigenlens.progress import Progress
from eigenlens.tracking.arenas import Arenas, largest
from eigenlens.tracking.calibration import Scene, calibrate
from eigenlens.tracking.masks import GivenMasks
from eigenlens.tracking.objects import body_tapers, columns_of, of_blobs
from eigenlens.tracking.options import OrientOptions, TrackOptions
from eigenlens.tracking.picking.cutouts import Cutout
from eigenlens.tracking.picking.picker import Picker, at_points, whereabouts
from eigenlens.tracking.pictures.fitting import fit_parts
from eigenlens.tracking.samples import as_pictures
from eigenlens.tracking.segmenter import Segmented, parts_of
from eigenlens.tracking.table import further_columns

MAX_PICTURE_OBJECTS = 1_000_000
"""The most objects in one picture."""

_SHARED = [field.name for field in fields(OrientOptions)]


class Oriented(NamedTuple):
    """A picture's columns from `id` on, words for the objects that were passed over, and the settings used."""

    columns: dict[str, Array]
    passed: list[str]
    settings: OrientOptions


class Orienter:
    """Works on each picture of a source by itself, once any background has been learned from them all."""

    def __init__(
        self, source: FrameSource, names: Sequence[str], count: int | None, options: OrientOptions, progress: Progress
    ) -> None:
        self.options, self.picker = options, Picker(options)
        self.masks = GivenMasks.of(options, count, names) if options.given_masks else None
        self.scene: Scene | None = None
        if options.needs_ground:
            if count == 1 and (options.background is None or isinstance(options.background, str)):
                raise OptionError(f"{source.name}: one picture can't tell its background; give --background FILE")
            given = {name: getattr(options, name) for name in _SHARED}
            self.scene = calibrate(source, TrackOptions(**given, camera="fixed"), progress)

    def __call__(self, frame: Frame, weights: Array | None = None) -> Oriented:
        """Return the picked objects of one picture, whose pixels may be weighted."""
        shape = frame.pixels().shape[:2]
        arenas = self.scene.segmenter.arenas if self.scene else Arenas.of(self.options, shape)
        (blobs, runs, _), settings = self._segment(frame, arenas)
        blobs = blobs[
            (blobs["weight"] >= (settings.min_area or 1)) & (blobs["weight"] <= (settings.max_area or np.inf))
        ]
        if len(blobs) > MAX_PICTURE_OBJECTS:
            raise InputError(
                f"picture {frame.index} shows {len(blobs):,} objects, "
                f"and the limit is {MAX_PICTURE_OBJECTS:,}; raise --min-area"
            )
        blobs = blobs[np.argsort(blobs["arena"], kind="stable")]
        objects, votes = of_blobs(blobs, runs, weights), self._votes(frame, blobs, runs)
        kept = self._kept(objects, votes, frame.index)
        if self.options.head and weights is None:
            objects["taper"][kept] = body_tapers(objects[kept], blobs[kept], runs)
        labels = self.picker.labels(votes[kept])
        ids = {"id": blobs["label"][kept] if blobs["label"].any() else np.arange(len(kept))}
        columns = ids | columns_of(objects[kept], self.options) | further_columns(objects[kept], arenas, labels)
        return Oriented(columns, [] if len(kept) else self._words(objects, votes), settings)

    def _segment(self, frame: Frame, arenas: Arenas | None) -> tuple[Segmented, OrientOptions]:
        if self.masks:
            return parts_of(self.masks(frame), arenas), self.options
        if self.scene:
            segmenter, settings = self.scene.segmenter, self.scene.settings
            estimates: dict[str, Any] = {name: getattr(settings, name) for name in _SHARED if name != "max_area"}
            return segmenter(self.scene.levels.picture_like(segmenter.ground, frame)), replace(
                self.options, **estimates
            )
        pictures, levels = as_pictures([frame])
        masker, options = fit_parts(pictures, levels, self.options, arenas)
        return parts_of(masker(frame, pictures[0]), arenas), options

    def _votes(self, frame: Frame, blobs: Array, runs: Array) -> Array:
        if not self.picker.labellers:
            return np.zeros((len(blobs), 0))
        picture = (self.scene.levels if self.scene else as_pictures([frame])[1]).shown(frame)
        return self.picker.votes([Cutout.of(picture, blob, runs) for blob in blobs])

    def _kept(self, objects: Array, votes: Array, index: int) -> Array:
        pick, kept = self.picker.pick, np.flatnonzero(self.picker.alike(votes))
        if pick.points:
            kept = kept[at_points((point for point in pick.points if point.frame in (None, index)), objects[kept])]
        if count := 1 if pick.largest else self.options.count:
            kept = kept[largest(objects["area"][kept], objects["arena"][kept], count)]
        return kept

    def _words(self, objects: Array, votes: Array) -> list[str]:
        parts = [self.picker.describe(votes)] * bool(self.picker.labellers) + [whereabouts(objects)] * bool(
            self.picker.pick.points
        )
        return [" ".join(words) for words in zip(*parts, strict=True)]
