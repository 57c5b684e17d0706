"""The coder of coefficients for `--effort best`: from coarse to fine, with a network that weighs all that is known."""

from typing import Any

import numpy as np

from eigenlens.archive.coding.band import CELLS, code_band
from eigenlens.archive.coding.contexts import UNIT_BITS, Plane, Trait
from eigenlens.archive.coding.neighbours import Library, Subspace
from eigenlens.archive.coding.network import Network, starting_weights
from eigenlens.archive.coding.polish import Polisher
from eigenlens.archive.coding.steps import STEP_BITS
from eigenlens.archive.coding.stream import Stream, new_cells
from eigenlens.archive.coding.surroundings import Surroundings
from eigenlens.archive.coding.wavelet import Band, analyse, bands, merge, quarters, sizes, synthesise
from eigenlens.frames import Array

_RATE = 900  # of learning; more would follow a set's ways sooner, but the predictions would jitter
_TRELLIS_STEP = 160  # in 256ths of the picture's step; it leaves about the error of a plain quantiser
_FAINT = 1.4  # steps; a band is left out if hardly any of its residuals is larger
_YOUNG = 6  # pictures, after which their running means begin to tell something
_MEMORY = 32  # pictures


class LearnedCoder:
    """A `PictureCoder`."""

    def __init__(self, shape: tuple[int, ...], neighbours: bool, network: Network | None = None) -> None:
        self.network, self.cells = network or Network.starting_at(starting_weights(), _RATE), new_cells(CELLS)
        self.surroundings, self.polisher, self.library = Surroundings(shape), Polisher(shape[0]), Library()
        self.lows: list[Array] = []
        """The last picture's coarsest band, and the running mean of those."""
        self.count, self.in_dictionary, self._neighbours = 0, True, neighbours

    def code(self, stream: Stream, residual: Array, guess: Array | None, step: int) -> Array:
        """Code a picture, and return its planes; or an eigen-image, and return its coefficients."""
        self._last = _Picture(self, stream, residual, guess, max(step * _TRELLIS_STEP >> 8, 1))
        return analyse(self._last.planes.copy()) if self.in_dictionary else self._last.planes

    def planes(self, coded: Array) -> Array:
        """Return the planes, which need no more work."""
        return coded

    def keep(self) -> None:
        """Remember the picture just coded, and make it a neighbour for those to come."""
        self.count += 1
        self.surroundings.keep(min(self.count, _MEMORY))
        if not self.in_dictionary:
            low = self._last.coarsest
            mean = self.lows[1] if self.lows else low
            self.lows = [low, mean + (low - mean) // min(self.count, _MEMORY)]
            if self._neighbours:
                self.library.add(self._last.planes)

    def end_dictionary(self) -> None:
        """Forget all but the network and the cells."""
        shape = self.surroundings.sizes.shape
        self.surroundings, self.polisher = Surroundings(shape), Polisher(shape[0])
        self.count, self.in_dictionary = 0, False

    def mark(self) -> Any:
        """Return a copy of all that `code` changes."""
        return [array.copy() for array in self._state()]

    def rewind(self, mark: Any) -> None:
        """Go back to such a copy."""
        for array, saved in zip(self._state(), mark, strict=True):
            array[:] = saved

    def _state(self) -> tuple[Array, ...]:
        return self.cells, *self.network.state, self.polisher.weights, self.polisher.sums


class _Picture:
    """Codes one picture. Its coefficients are synthesised level by level, since each level is guessed from the last."""

    def __init__(self, coder: LearnedCoder, stream: Stream, residual: Array, guess: Array | None, step: int) -> None:
        self._coder, self._stream, self._step, self._guessed = coder, stream, step, guess is not None
        self._eigen = np.zeros_like(residual) if guess is None else guess.copy()
        self._wanted, self.planes = residual + self._eigen, np.zeros_like(residual)
        coder.surroundings.begin()
        self.coarsest = self._code_coarsest(band := bands(*residual.shape[1:])[0])
        lows = {band.level: self.coarsest}
        for level, (height, width) in reversed(list(enumerate(sizes(*residual.shape[1:])[:-1]))):
            self._code_level(level, height, width, lows)
            merge(self.planes, height, width)
            merge(self._eigen, height, width)
            lows[level] = self.planes[:, :height, :width].copy()
        self._polish()

    def _code_coarsest(self, band: Band) -> Array:
        earlier = self._coder.lows
        for plane, eigen in enumerate(band.of(self._eigen)):
            base = earlier[0][plane] if earlier and not self._guessed else eigen
            if self._is_coded(plane, band, base):
                others = {Plane.NEAREST: earlier[0][plane], Plane.MEAN: earlier[1][plane]} if earlier else {}
                self._code_band(plane, band, base, {name: other - base for name, other in others.items()})
        return band.of(self.planes).copy()

    def _code_level(self, level: int, height: int, width: int, lows: dict[int, Array]) -> None:
        # Neighbours predict only what the eigen-images leave, so that where none fits, those still do.
        (low, *details), subspace = quarters(level, height, width), None
        miss = low.of(self.planes) - low.of(self._eigen)
        if self._coder.library:
            examples = self._coder.library.aligned(level, lows) - self._eigen[:, :height, :width]
            subspace = Subspace(examples, miss, self._step >> STEP_BITS)
            miss = subspace.low_miss
        for plane in range(len(miss)):
            for band in (band for band in details if band.height and band.width):
                eigen = band.of(self._eigen[plane])
                base = eigen + subspace.mixed(plane, band) if subspace else eigen
                if self._is_coded(plane, band, base):
                    hints = subspace.hints(plane, band, base - eigen) if subspace else {}
                    hints |= {Plane.ALONG: np.diff(miss[plane], axis=1), Plane.ACROSS: np.diff(miss[plane], axis=0)}
                    self._code_band(plane, band, base, hints)
                if subspace and not plane:
                    subspace.learn(band, band.of(self.planes[plane]) - eigen)

    def _is_coded(self, plane: int, band: Band, base: Array) -> bool:
        """Set a band to its base, and code whether a residual follows."""
        band.of(self.planes[plane])[:] = base
        sizes = np.abs(band.of(self._wanted[plane]) - base) * ((1 << STEP_BITS) / self._step)
        worth = self._stream.writing and (np.maximum(sizes - _FAINT, 0) ** 2).sum() > 1
        return bool(self._stream.number(f"band {min(plane, 2)} {band.level} {band.kind == 3}", worth))

    def _code_band(self, plane: int, band: Band, base: Array, hints: dict[Plane, Array]) -> None:
        coder, aligned = self._coder, Plane.SPREAD in hints
        hints |= {Plane.BASE: base} | ({Plane.EIGEN: band.of(self._eigen[plane]) - base} if self._guessed else {})
        traits = {
            Trait.DICTIONARY: coder.in_dictionary,
            Trait.GUESSED: self._guessed,
            Trait.ALIGNED: aligned,
            Trait.FIRST: coder.count == 0,
            Trait.YOUNG: coder.count < _YOUNG,
        }
        hints = {name: self._in_steps(hint) for name, hint in hints.items()}
        wanted = self._in_steps(band.of(self._wanted[plane]) - base)
        view = coder.surroundings.view(plane, band, wanted, hints, traits)
        code_band(self._stream.reserve(wanted.size), coder.cells, coder.network, view)
        band.of(self.planes[plane])[:] += self._from_steps(coder.surroundings.note(plane, band, view))

    def _polish(self) -> None:
        residuals = synthesise(self._coder.surroundings.residuals.copy())
        wanted = synthesise(self._wanted) if self._stream.writing else None
        for number, plane in enumerate(self.planes):
            miss = None if wanted is None else self._in_steps(wanted[number] - plane)
            change = self._coder.polisher.change(self._stream, number, self._in_steps(plane), residuals[number], miss)
            plane += self._from_steps(change)

    def _in_steps(self, values: Array) -> Array:
        return ((values.astype(np.int64) << (STEP_BITS + UNIT_BITS)) + self._step // 2) // self._step

    def _from_steps(self, values: Array) -> Array:
        shift = STEP_BITS + UNIT_BITS
        return ((values.astype(np.int64) * self._step + (1 << (shift - 1))) >> shift).astype(np.int32)
