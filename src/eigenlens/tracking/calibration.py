"""The first stage: learning how to segment a video, and every setting, from sampled frames."""

from dataclasses import dataclass, replace

from eigenlens.errors import InputError
from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, silent
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.camera import Steadier, is_plain, watch_camera
from eigenlens.tracking.census import Census, at_border
from eigenlens.tracking.evidence import learn_ground
from eigenlens.tracking.jolts import JoltGuard
from eigenlens.tracking.levels import Levels
from eigenlens.tracking.masks import GivenMasks
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.pictures.fitting import fit_parts
from eigenlens.tracking.pictures.parts import census_of
from eigenlens.tracking.pictures.tinted import only_in_parts
from eigenlens.tracking.samples import Samples, some_of, take_samples
from eigenlens.tracking.segmenter import Masker, Segmenter
from eigenlens.tracking.sizes import Sizes, measure_sizes, typical_outline

_MASKED_SAMPLES = 10  # a user's function may be a slow network
_LEAST_GIVEN_AREA = 3  # pixels
_CLUTTER = 0.6  # the `Census.unevenness` beyond which blobs are scenery rather than objects of one kind
_MOST_COVER = 0.3  # of the picture
_MOST_LINES = 0.15  # of the foreground


@dataclass(frozen=True)
class Scene:
    """All that the per-frame step knows beforehand. `settings` are the options with every estimate filled in.

    With a `masker`, the segmenter's ground is plain, and serves only to describe what the masker finds.
    """

    levels: Levels
    segmenter: Segmenter
    sizes: Sizes
    outline: Array
    settings: TrackOptions
    masker: Masker | None = None
    steadier: Steadier | None = None
    guard: JoltGuard | None = None


def calibrate(source: FrameSource, options: TrackOptions, progress: Progress = silent) -> Scene:
    """Learn a scene. Options that are given are kept, and the other estimates are made under them."""
    samples = take_samples(source, progress)
    arenas = Arenas.of(options, samples.pictures[0].luma.shape)
    camera, steadier = watch_camera(samples, options.camera)
    settings = replace(options, camera=camera)
    swept = camera == "moving" and not is_plain(samples.pictures)
    if options.needs_ground and swept:
        raise InputError(
            f"{source.name}: the camera moves, so no background fits; "
            "segment each frame with --segment auto or kmeans, or insist with --camera fixed"
        )
    by_ground = len(samples.frames) > 1 and not swept and not (camera == "moving" and options.segment is not None)
    if options.needs_ground or (options.method == "auto" and by_ground):
        return _against_ground(samples, settings, arenas, steadier, progress)
    return _frame_by_frame(samples, settings, arenas)


def _against_ground(
    samples: Samples, options: TrackOptions, arenas: Arenas | None, steadier: Steadier | None, progress: Progress
) -> Scene:
    trial = learn_ground(samples, options, arenas, steadier, progress)
    segmenter = trial.census.segmenter
    if options.wanted.hues and not options.needs_ground and only_in_parts(trial.census, options.wanted.hues):
        return _frame_by_frame(samples, replace(options, segment="kmeans"), arenas)
    if options.camera == "moving" and not options.needs_ground and _shows_lines(trial.census):
        _ask_for_a_choice(samples, options)
        return _frame_by_frame(samples, options, arenas)
    settings = replace(
        options,
        polarity=trial.contrast.polarity,
        threshold=trial.threshold,
        colour_threshold=segmenter.margins.colour,
        closing=segmenter.closing,
        opening=segmenter.opening,
    )
    scene = _sized(trial.census, samples.levels, settings)
    if steadier:
        return replace(scene, steadier=replace(steadier, ground=segmenter.ground))
    return replace(scene, guard=JoltGuard.of(trial.census) if options.camera == "fixed" else None)


def _frame_by_frame(samples: Samples, options: TrackOptions, arenas: Arenas | None) -> Scene:
    frames, pictures = some_of(samples.frames, _MASKED_SAMPLES), some_of(samples.pictures, _MASKED_SAMPLES)
    masker: Masker
    if options.given_masks:
        masker = GivenMasks.of(options, samples.source.count if options.start is options.stop is None else None)
        options = replace(options, min_area=options.min_area or min(_LEAST_GIVEN_AREA, options.max_area or 1e9))
    else:
        masker, options = fit_parts(samples.pictures, samples.levels, options, arenas)
    masks = list(map(masker, frames, pictures))
    census = census_of(pictures, masks, arenas)
    if options.camera == "moving" and census and not _are_alike(census):
        _ask_for_a_choice(samples, options)
    if any(mask.dtype != bool for mask in masks):  # a label is one object, however large
        options = replace(options, max_area=options.max_area or float(max(masks[0].size, options.min_area or 1)))
    return replace(_sized(census, samples.levels, options), masker=masker)


def _ask_for_a_choice(samples: Samples, options: TrackOptions) -> None:
    if options.segment is None and not options.pick:
        raise InputError(
            f"{samples.source.name}: the camera moves, and objects don't stand out plainly in single frames; "
            "choose a --segment (auto, kmeans, otsu, canny or blobs), or say what to --pick"
        )


def _shows_lines(census: Census) -> bool:
    """Return whether thin things run across the picture, as the joints of a floor do that is otherwise plain."""
    shape = census.segmenter.ground.luma.shape
    lines = at_border(census.blobs, shape) & ~census.solid & (census.blobs["length"] > min(shape) / 2)
    return bool(census.areas[lines].sum() > _MOST_LINES * census.areas.sum())


def _are_alike(census: Census) -> bool:
    cover = census.areas.sum() / sum(sample.luma.size for sample in census.samples)
    return census.unevenness < _CLUTTER and cover < _MOST_COVER and census.typical(census.solid) > 0


def _sized(census: Census, levels: Levels, options: TrackOptions) -> Scene:
    sizes = measure_sizes(census, options)
    settings = replace(
        options, length=sizes.length, min_area=sizes.min_area, max_area=sizes.max_area, max_step=sizes.max_step
    )
    segmenter = replace(census.segmenter, thinnest=sizes.thinnest)
    return Scene(levels, segmenter, sizes, typical_outline(census, sizes), settings)
