"""Self-contained HTML pages: a template from assets/, with its style, scripts, data and pictures inside it."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from eigenlens.frames import Array, as_bytes

_MOST_PNG_PIXELS = 128 * 128  # smaller pictures are shown enlarged, where JPEG's losses could be seen
_JPEG_QUALITY = 95


def render_page(template: str, **values: Any) -> str:
    """Fill in a template that extends page.html. Values are escaped, so a user's text stays text."""
    pages = Environment(loader=PackageLoader("eigenlens.report", "assets"), autoescape=True, undefined=StrictUndefined)
    pages.policies["json.dumps_kwargs"] = {"allow_nan": False}  # and not the default, which sorts the keys
    return pages.get_template(template).render(plotly=_plotly, **values)


def _plotly() -> Markup:
    from plotly.offline import get_plotlyjs  # only pages with charts wait for the import

    return Markup(get_plotlyjs())


def picture_url(picture: Array, black: float, white: float) -> str:
    """Return a grey or RGB picture as a data URL."""
    image, file = Image.fromarray(as_bytes(picture, black, white)), io.BytesIO()
    kind = "png" if image.width * image.height < _MOST_PNG_PIXELS else "jpeg"
    image.save(file, kind, quality=_JPEG_QUALITY, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
