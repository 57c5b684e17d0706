"""Animated GIF, PNG, WebP and AVIF as sources of frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.pictures import check_size, reading_image
from eigenlens.media.sequences import PictureSequence
from eigenlens.media.stills import opened_image, shown_image
from eigenlens.media.stretch import Stretch, warn_of_early_end


class Animation(PictureSequence):
    """The frames of an animated image, each laid over those before as a browser does it."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path = path
        milliseconds: list[float] = []
        with opened_image(path) as image:
            first = int(image.info.get("default_image", False))  # a PNG's stand-in, for viewers that can't animate
            self.places = range(first, getattr(image, "n_frames", 1))
            with suppress(InputError):
                for place in self.places:
                    milliseconds.append(self._at(image, place).info.get("duration", 0))
        timed = milliseconds and all(milliseconds[:-1])
        super().__init__(
            str(path), len(milliseconds), stretch, np.cumsum([0, *milliseconds[:-1]]) / 1000 if timed else None
        )
        if len(milliseconds) < len(self.places):
            warn_of_early_end(self.name, len(milliseconds))

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Play the animation once."""
        with opened_image(self.path) as image:
            for index in indices:
                frame = self._at(image, self.places[index])
                frame = frame.convert("RGBA") if image.format == "GIF" else frame  # whose mode changes as it goes
                yield index, shown_image(self.name_of(index), frame, channel=self.stretch.layers.channel)

    def _at(self, image: Image.Image, place: int) -> Image.Image:
        with reading_image(self.path):
            image.seek(place)
            check_size(str(self.path), image.height, image.width)
            image.load()
        return image
