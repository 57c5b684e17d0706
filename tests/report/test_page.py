import numpy as np
import pytest

from eigenlens import compare, measure, recover
from tests.dictionary.samples import smooth
from tests.pages import check_page
from tests.sensing.match_scenes import panning

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("<script>console.error('oh')</script>", "logged oh"),
        ("<script>missing()</script>", "raised missing"),
        ("<img src='lost.png'>", "logged Failed to load"),
        ("<div style='width: 400px'>wide</div>", "408 pixels wide"),
        ("<button>One</button><div role='button'>Two</div>", "never reaches.*Two"),
        ("<input type='range'>", "without a name"),
    ],
)
def test_the_check_of_pages_finds_each_fault(page, tmp_path, body, complaint):
    (tmp_path / "page.html").write_text(f"<!doctype html>{body}")
    with pytest.raises(AssertionError, match=complaint):
        check_page(page, tmp_path / "page.html")


def test_the_comparison_page(page, tmp_path):
    compare(smooth(12), output=tmp_path / "page.html")
    check_page(page, tmp_path / "page.html")


@pytest.mark.parametrize("scored", [True, False])
def test_the_recovery_page_with_a_long_name(page, tmp_path, scored):
    video, path = np.asarray(panning(3, (32, 48), (0, 1))), tmp_path / f"{'long' * 30}.npz"
    measure(video, output=path)
    recover(path, reference=video if scored else None, report=tmp_path / "page.html")
    assert ((tmp_path / "page.html").stat().st_size > 1e6) == scored  # Plotly is there only for charts
    check_page(page, tmp_path / "page.html")
