import numpy as np
import pytest

from eigenlens.archive.layout import Form
from eigenlens.archive.names import Index
from eigenlens.archive.originals.base import Contents, Kind, Original
from eigenlens.archive.summary import Quality, error_text


@pytest.mark.parametrize(
    ("other", "text"),
    [
        ("uint16", "2 grey levels RMS and 2 at most; "),
        ("uint8", "2 grey levels at most; with the errors of 8-bit images scaled by 7, 10 RMS and "),
    ],
)
def test_scaled_errors_are_told_from_plain_ones(other, text):
    forms = (Form(1, 1, 1, "uint16"), Form(1, 1, 1, other))
    index = Index([Original("a.tif", Contents(Kind.TIFF, b"", forms))])
    assert error_text(Quality.of(forms, index, np.array([4, 4]), np.array([2, 2]), 7 * 255)).startswith(text)
