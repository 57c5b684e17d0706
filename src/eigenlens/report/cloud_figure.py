"""A cloud as a figure, and as the pictures of an animation."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from PIL import Image

from eigenlens.frames import Array
from eigenlens.media.encode import write_video
from eigenlens.media.output import written_whole
from eigenlens.progress import Progress, reported
from eigenlens.report.cloud_look import SIDES, STAGE, Arrangement, Side, arranged, pictures_of
from eigenlens.sensing.cloud import Cloud

_FRAME_RATE = 20  # a GIF keeps time in hundredths of a second
_INCHES = (12.8, 7.2)
_STAGE_WIDTH = 0.42  # of the figure, for each cloud
_FRAMES = 160
_UNFOLDING_FRAMES = 130  # the rest show the finished cloud
_SWAY = 0.7  # radians each way; the camera ends where it began, so the animation loops
_SHADOW_AREA = (-1.3, 1.3, -1.4, 0.4)
_SHADOW_CELLS = 160
_BACKDROP = "#e8ecf4"  # flat, since a GIF would break a gradient into bands
_MUTED = "#4a5466"


class _Panel:
    """One cloud on its floor, seen through the same lens as on the page."""

    def __init__(self, axes: Axes, side: Side, layout: Arrangement) -> None:
        self.layout, self.scale = layout, LinearSegmentedColormap.from_list(side.title, side.colours)
        axes.set(xlim=(-STAGE.view, STAGE.view), ylim=(-STAGE.view, STAGE.view), aspect="equal")
        self.floor = LineCollection([], colors=to_rgba(STAGE.shadow, 0.11), linewidths=0.7, clip_on=False)
        self.shadow = axes.imshow(
            np.zeros((1, 1, 4)), extent=_SHADOW_AREA, origin="lower", interpolation="bilinear", clip_on=False
        )
        self.threads = LineCollection([], colors=to_rgba(side.ink, 0.2), linewidths=0.4, clip_on=False)
        self.beads = axes.scatter([], [], linewidths=0, clip_on=False)
        self.ring = axes.scatter([], [], facecolors="none", edgecolors=["white", side.ink], linewidths=[3.2, 1.5])
        axes.add_collection(self.floor)
        axes.add_collection(self.threads)

    def show(self, points: Array, pick: int, yaw: float) -> list[Artist]:
        """Place everything, and return it from the back to the front."""
        layout, across = self.layout, 72 * _INCHES[0] * _STAGE_WIDTH / STAGE.view  # points of type for a radius of 1
        spots, nearness = _seen(points, yaw)
        sizes = layout.radii * nearness * across
        self.floor.set_segments([_seen(line, yaw)[0] for line in layout.floor_lines])
        self.shadow.set_data(_shadow(_seen(points * [1, 1, 0] + [0, 0, layout.floor], yaw)[0]))
        self.threads.set_segments(list(spots[layout.threads]))
        self._set_beads(spots, layout.radii * nearness, across, np.argsort(nearness))
        self.ring.set(offsets=spots[[pick, pick]], sizes=[(sizes[pick] + 6) ** 2])
        return [self.floor, self.shadow, self.threads, self.beads, self.ring]

    def _set_beads(self, spots: Array, radii: Array, across: float, order: Array) -> None:
        """Shade each bead as three discs: a dark rim, the body, and a highlight."""
        body = self.scale(self.layout.closeness)
        rim, highlight = body * (0.6 + 0.4 * np.array(to_rgba(STAGE.shadow))), 0.55 * body + 0.45
        shifts, shares = np.array([[0, 0], [-0.06, 0.08], [-0.28, 0.36]]), np.array([1, 0.86, 0.3])
        self.beads.set(
            offsets=(spots[:, None] + radii[:, None, None] * shifts)[order].reshape(-1, 2),
            sizes=(radii[:, None] * shares * across)[order].ravel() ** 2,
            facecolors=np.stack([rim, body, highlight], axis=1)[order].reshape(-1, 4).clip(0, 1),
        )


def _shadow(spots: Array) -> Array:
    """Return the soft shadow of beads that stand over these spots, as an RGBA picture of `_SHADOW_AREA`."""
    counts = np.histogram2d(spots[:, 1], spots[:, 0], _SHADOW_CELLS, [_SHADOW_AREA[2:], _SHADOW_AREA[:2]])[0]
    density = cv2.GaussianBlur(counts * (counts.size / len(spots)), (0, 0), 2)
    picture = np.full((*density.shape, 4), to_rgba(STAGE.shadow), np.float32)
    picture[..., 3] = 0.4 * density / (density + 20)
    return picture


def _seen(points: Array, yaw: float) -> tuple[Array, Array]:
    """Return where points appear, and by how much perspective enlarges them."""
    x, y, z = points.T
    right, away = x * np.cos(yaw) - y * np.sin(yaw), x * np.sin(yaw) + y * np.cos(yaw)
    up, depth = (
        away * np.sin(STAGE.pitch) + z * np.cos(STAGE.pitch),
        away * np.cos(STAGE.pitch) - z * np.sin(STAGE.pitch),
    )
    nearness = STAGE.distance / np.maximum(STAGE.distance + depth, 1)
    return np.stack([right, up + STAGE.lift], axis=1) * nearness[:, None], nearness


class _Drawing:
    """Both clouds side by side, with the frame and the blocks to their right."""

    def __init__(self, cloud: Cloud, dpi: int) -> None:
        self.cloud, self.layout, self.figure = cloud, arranged(cloud), Figure(_INCHES, dpi, facecolor=_BACKDROP)
        self.canvas: Any = FigureCanvasAgg(self.figure)
        self.panels = [self._panel(side, 0.01 + place * _STAGE_WIDTH) for place, side in enumerate(SIDES)]
        self._caption(0.01, f"{cloud.variance_share:.0%} of the variance")
        self.agreement = self._caption(0.01 + _STAGE_WIDTH, "")
        self.figure.text(0.015, 0.02, f"{cloud.scene.name}: {cloud}", color=_MUTED, size=9, parse_math=False)
        self._pictures()

    def show(self, stage: float, yaw: float) -> list[Artist]:
        """Set the projected cloud at a stage, which may lie between two. Return all that has changed."""
        cloud, nearest, share = self.cloud, round(stage), stage % 1
        points = (1 - share) * self.layout.projected[int(stage)] + share * self.layout.projected[int(np.ceil(stage))]
        count, agreement = cloud.counts[nearest], cloud.agreement[nearest]
        self.agreement.set_text(f"{count} of {cloud.block**2} measurements  ·  R² = {agreement:.2f}")
        in_pixels = self.panels[0].show(self.layout.points, cloud.best, yaw)
        return [*in_pixels, *self.panels[1].show(points, cloud.picks[nearest], yaw), self.agreement]

    def _axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        return self.figure.add_axes((left, bottom, width, height), frameon=False, xticks=[], yticks=[])

    def _caption(self, left: float, text: str) -> Text:
        return self.figure.text(left + _STAGE_WIDTH / 2, 0.885, text, ha="center", color=_MUTED, size=11)

    def _panel(self, side: Side, left: float) -> _Panel:
        middle = left + _STAGE_WIDTH / 2
        panel = _Panel(self._axes(left, 0.13, _STAGE_WIDTH, 0.78), side, self.layout)
        self.figure.text(middle, 0.93, f"{side.title}:  {side.formula}", ha="center", color=side.ink, size=16)
        shades = ScalarMappable(
            Normalize(self.cloud.distances.min(), self.cloud.distances.max()), panel.scale.reversed()
        )
        bar = self.figure.colorbar(shades, self.figure.add_axes((middle - 0.09, 0.1, 0.2, 0.013)), location="bottom")
        bar.ax.invert_xaxis()
        bar.ax.tick_params(length=0, labelsize=9, colors=_MUTED)
        bar.ax.spines[:].set_color("0.75")
        self.figure.text(middle - 0.1, 0.1, "‖x − hᵢ‖", ha="right", color=_MUTED, size=10)
        return panel

    def _pictures(self) -> None:
        cloud, pictures = self.cloud, pictures_of(self.cloud)
        around = (cloud.left - cloud.window, cloud.top - cloud.window, len(cloud.area))
        best = (*(cloud.offsets[cloud.best] + cloud.window), cloud.block)
        for (picture, black, white), title, box, bottom, height in (
            (pictures["frame"], f"Frame {cloud.scene.reference}", around, 0.67, 0.23),
            (pictures["area"], "Window and best match", best, 0.35, 0.23),
            (pictures["target"], "Target x", None, 0.1, 0.16),
        ):
            axes = self._axes(0.858, bottom, 0.127, height)
            axes.imshow(picture, "gray", vmin=black, vmax=white)
            axes.set_title(title, color=_MUTED, size=10)
            if box:
                axes.add_artist(
                    Rectangle((box[0] - 0.5, box[1] - 0.5), box[2], box[2], fill=False, ec=STAGE.ring, lw=1.5)
                )


def write_figure(path: Path, cloud: Cloud) -> None:
    """Write both clouds at the chosen rate."""
    drawing = _Drawing(cloud, dpi=175)
    for order, artist in enumerate(drawing.show(cloud.stage, STAGE.yaw)):
        artist.set_zorder(order)
    with written_whole(path) as draft:
        drawing.figure.savefig(draft)


def _animation(cloud: Cloud, dpi: int) -> Iterator[Array]:
    """Yield RGB pictures, in which the projected cloud unfolds while the camera sways."""
    drawing = _Drawing(cloud, dpi)
    drawing.canvas.draw()
    still = drawing.canvas.copy_from_bbox(drawing.figure.bbox)
    for frame in range(_FRAMES):
        stage = min(frame / _UNFOLDING_FRAMES, 1) * (len(cloud.counts) - 1)
        drawing.canvas.restore_region(still)
        for artist in drawing.show(stage, STAGE.yaw + _SWAY * np.sin(2 * np.pi * frame / _FRAMES)):
            drawing.figure.draw_artist(artist)
        yield np.asarray(drawing.canvas.buffer_rgba())[..., :3].copy()


def write_animation(path: Path, cloud: Cloud, progress: Progress) -> None:
    """Write a GIF or a video."""
    is_gif = path.suffix.lower() == ".gif"
    pictures = reported(_animation(cloud, dpi=75 if is_gif else 125), progress, "drawing", _FRAMES)
    if not is_gif:
        write_video(path, ((frame / _FRAME_RATE, picture) for frame, picture in enumerate(pictures)), _FRAME_RATE)
        return
    images = [Image.fromarray(picture) for picture in pictures]
    palette = images[-1].quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2)  # one for all, so that nothing flickers
    first, *others = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    with written_whole(path) as draft:
        first.save(draft, save_all=True, append_images=others, duration=1000 // _FRAME_RATE, loop=0, optimize=False)
