"""Labelling by a pretrained image classifier. Only its weights and settings are read: none of its code ever runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from eigenlens.errors import InputError
from eigenlens.extras import import_extra
from eigenlens.frames import Array
from eigenlens.tracking.picking.cutouts import Cutout, Labeller

_BATCH = 16
_ROOM = 1.15  # times a crop's longer side; most classifiers cut off the rim of what they are shown


@lru_cache(maxsize=1)
def labeller_named(name: str) -> Labeller:
    """Load a classifier from Hugging Face, or from a folder."""
    torch, transformers = (import_extra(module, "models", "--model") for module in ("torch", "transformers"))
    with _loading(name, transformers.logging):
        model, loaded = transformers.AutoModelForImageClassification.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, output_loading_info=True, dtype=torch.float32
        )
        prepare = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    if loaded["missing_keys"]:  # they would be filled with random numbers
        raise InputError(f"--model {name}: is no trained classifier, as it lacks {min(loaded['missing_keys'])}")

    def vote(cutouts: Sequence[Cutout]) -> Array:
        squares, chances = [_squared(cutout) for cutout in cutouts], []
        for start in range(0, len(squares), _BATCH):
            batch = prepare(squares[start : start + _BATCH], return_tensors="pt", input_data_format="channels_last")
            with torch.inference_mode():
                chances.append(model(**batch).logits.softmax(dim=1).numpy())
        return np.concatenate(chances)

    return Labeller([str(model.config.id2label[number]) for number in range(model.config.num_labels)], vote)


@contextmanager
def _loading(name: str, logging: Any) -> Iterator[None]:
    """Keep the library quiet, and turn whatever it raises into one line."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # the hub, the readers and the models share no base class
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(
            f"--model {name}: must be an image classifier with safetensors weights and no code of its own: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _squared(cutout: Cutout) -> Array:
    """Return a cutout amid a square of its ground's colour, so that it is neither stretched nor cropped."""
    height, width = cutout.mask.shape
    side = round(_ROOM * max(height, width))
    top, left = (side - height) // 2, (side - width) // 2
    ground = np.median(cutout.pixels[~cutout.mask | cutout.mask.all()], axis=0).tolist()
    rims = top, side - height - top, left, side - width - left
    return cv2.copyMakeBorder(cutout.pixels, *rims, cv2.BORDER_CONSTANT, value=ground)
