import numpy as np
import pytest
from PIL import Image, ImageDraw
from pytest import approx

from eigenlens import explain
from eigenlens.pca import plane
from eigenlens.pca.moments import Moments
from tests.pages import PHONE_WIDTH, checked
from tests.report.explainer import Step

pytestmark = pytest.mark.slow
by_hand = pytest.mark.parametrize("visit", ["mouse", "touch"], indirect=True)

HUNDREDTH, TENTH = 0.0051, 0.051  # the most that rounding for display takes


@pytest.fixture
def visit(request, page, tmp_path):
    """Give the steps by name: on a desktop, or on a phone if the hand is "touch"."""
    touch = page.context.new_cdp_session(page) if getattr(request, "param", "") == "touch" else None
    if touch:
        touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    with checked(page, explain(tmp_path / "pca.html"), PHONE_WIDTH if touch else 1100):
        yield lambda name: Step(page, name, touch)
        assert "NaN" not in page.inner_html("main")


def check_marks(line):
    marks = line.circles(".handle")[:, :1]
    moments = Moments.of(marks)
    expected = [len(marks), *moments.mean, moments.covariance.item(), np.sqrt(moments.covariance.item())]
    assert line.numbers("count", "mean", "variance", "deviation") == approx(expected, abs=HUNDREDTH)
    return marks.ravel().round(3).tolist()


def check_cloud(cloud):
    points = cloud.circles(".point")
    moments = Moments.of(points)
    expected = [len(points), *moments.mean, *moments.covariance[np.triu_indices(2)]]
    assert cloud.numbers("count", "mean", "xx", "xy", "yy") == approx(expected, abs=HUNDREDTH)
    rim = Moments.of(cloud.corners("[class=found]")[:-1])  # an ellipse's rim has twice the covariance of its inside
    assert rim.covariance / 2 == approx(moments.covariance, abs=1e-4)
    return points


def library_figures(mask):
    """Return the area, centre, length, width and axis that the tracker's kernels give."""
    cloud = np.zeros(1, plane.CLOUD).view(np.recarray)[0]
    edges = np.argwhere(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4)
    for y, start, _, stop in edges:
        plane.merge_run(cloud, y, start, stop)
    length, width, angle = plane.ellipse(cloud)
    return [cloud.weight, cloud.x, cloud.y, length, width, np.degrees(angle) % 180]


def check_shape(shape):
    mask = shape.mask()
    assert shape.numbers("area", "centre", "size", "axis") == approx(library_figures(mask), abs=TENTH)
    return mask


@by_hand
def test_marks_are_moved_and_added(visit):
    line = visit("line")
    line.drag((9, 0), (8, 0.5), (7.5, 1))
    line.drag((0.1, 0))
    assert check_marks(line) == [1.5, 3.5, 4.5, 6.5, 7.5, 0.1]
    line.drag((7.5, 0), (10.5, 0))
    assert max(check_marks(line)) == 10


def test_marks_by_keyboard_down_to_none(visit, page):
    line = visit("line")
    line.board.locator(".handle").first.press("ArrowRight")
    assert check_marks(line)[0] == 1.6
    for _ in range(4):
        page.keyboard.press("Delete")
    assert line.numbers("count", "mean", "variance") == [1, 3.5, 0]
    page.keyboard.press("Delete")
    assert "no marks" in line.text()
    line.press("Remove one")
    for _ in range(21):
        line.press("Add a mark")
    assert len(set(check_marks(line))) == 20


@pytest.mark.parametrize("visit", ["touch"], indirect=True)
def test_a_finger_that_holds_nothing_scrolls_the_page(visit, page):
    transform = visit("transform")
    transform.drag((-2, 2))
    top, matrix = page.evaluate("scrollY"), transform.matrix()
    transform.drag((-2, 2), (-2, 1), (-2, 0), (-2, -1))
    page.wait_for_function(f"scrollY > {top}")
    assert (transform.matrix() == matrix).all()


@by_hand
def test_a_cloud_is_drawn_moved_and_erased(visit):
    cloud = visit("cloud")
    cloud.press("Clear")
    assert "no points" in cloud.text()
    cloud.drag((-4, 3))
    assert cloud.numbers("mean", "xx", "xy", "yy") == approx([-4, 3, 0, 0, 0], abs=0.05)
    assert cloud.text("correlation") == "–"
    cloud.drag((4, -3))
    assert "one line" in cloud.text()
    cloud.drag(*np.linspace((-2, 2), (2, -2), 9))
    points = check_cloud(cloud)
    assert len(points) > 8
    assert cloud.numbers("correlation") == approx([np.corrcoef(points.T)[0, 1]], abs=HUNDREDTH)
    assert "further up" in cloud.text()
    cloud.take("Move")
    cloud.drag((4, -3), (4, 0), (5, 4))
    assert check_cloud(cloud)[1] == approx([5, 4], abs=0.05)
    cloud.take("Erase")
    cloud.drag((5, 4))
    assert len(check_cloud(cloud)) == len(points) - 1


def test_the_example_clouds_fit_the_board_and_lend_their_covariance(visit):
    cloud, eigen = visit("cloud"), visit("eigen")
    for name, verdict in {"Round": "no lean", "Arch": "no lean", "other way": "further up", "Slanted": "down"}.items():
        cloud.press(name)
        points = check_cloud(cloud)
        assert (np.abs(points) < [5.9, 4.4]).all()
        assert verdict in cloud.text()
    eigen.press("My cloud")
    major, minor, angle = plane.eigen(*Moments.of(points).covariance[np.triu_indices(2)])
    expected = [2, 2 * minor / major, np.degrees(angle), np.degrees(angle) + 90]
    assert eigen.numbers("first", "second", "directions") == approx(expected, abs=2 * TENTH)
    cloud.press("Clear")
    eigen.press("My cloud")
    assert "no spread" in eigen.text()


def test_the_pen_draws_and_paints_by_keyboard(visit, page):
    cloud, shape = visit("cloud"), visit("shape")
    for step in (cloud, shape):
        step.press("Clear")
        step.board.focus()
        for key in ["ArrowLeft", "Space", *["ArrowDown"] * 6, "Space", "ArrowRight", "ArrowRight"]:
            page.keyboard.press(key)
    assert len(check_cloud(cloud)) == 7
    check_shape(shape)
    assert shape.numbers("centre", "axis") == approx([229.5, 209.5, 90], abs=0.3)


@by_hand
def test_the_matrix_follows_its_arrows_and_the_house_follows_it(visit):
    transform = visit("transform")
    transform.press("No change")
    house = transform.corners(".tinted")
    transform.drag((1, 0), (1, 1), (0.5, 1.5))
    transform.drag((0, 1), (1, 0), (2.9, -0.5))
    assert transform.matrix().tolist() == [[0.5, 2], [1.5, -0.5]]
    assert transform.corners(".tinted") == approx(house @ transform.matrix().T)
    assert transform.numbers("determinant") == [-3.25]
    assert "mirrored" in transform.text()


def test_a_matrix_by_keyboard(visit, page):
    transform = visit("transform")
    transform.press("Flatten")
    assert "one line" in transform.text()
    transform.board.locator(".handle.first").press("ArrowDown")
    transform.section.get_by_label("Slide b").press("ArrowRight")
    for name, typed in {"a": "-0.05", "d": "99"}.items():
        transform.section.locator(f"[name={name}]").clear()
        page.keyboard.type(f"{typed}\n")
    assert transform.matrix().tolist() == [[-0.05, -0.95], [0.55, 2]]
    transform.section.locator("[name=d]").clear()
    page.keyboard.press("Tab")
    assert transform.matrix()[1, 1] == 2


def test_eigenvectors_agree_with_numpy(visit):
    eigen = visit("eigen")
    for matrix in np.random.default_rng(0).uniform(-2, 2, (12, 2, 2)).round(2):
        eigen.type_matrix(matrix)
        values, vectors = np.linalg.eig(matrix)
        if values.imag.any():
            assert eigen.numbers("first") == approx([values[0].real, abs(values[0].imag)], abs=HUNDREDTH)
            assert eigen.board.locator(".eigenvector").count() == 0
        else:
            values = values.real
            x, y = vectors.real[:, np.argsort(-values)]
            assert eigen.numbers("first", "second") == approx(np.sort(values)[::-1], abs=HUNDREDTH)
            assert eigen.numbers("directions") == approx(np.degrees(np.arctan2(y, x)) % 180, abs=TENTH)


def test_eigenvectors_meet_vanish_and_stand_at_right_angles(visit):
    eigen = visit("eigen")
    lines = []
    for _ in range(10):
        eigen.section.get_by_label("Slide c").press("ArrowLeft")
        lines.append(eigen.board.locator(".eigenvector").count())
    assert lines == [2] * 8 + [1, 0]
    assert "complex" in eigen.text()

    eigen.section.get_by_label("Keep it symmetric").press("Space")
    eigen.section.locator("[name=c]").fill("-1.3")
    major, minor, angle = plane.eigen(1.8, -1.3, 1.0)
    expected = [major, minor, np.degrees(angle) % 180, np.degrees(angle) + 90]
    assert eigen.numbers("first", "second", "directions") == approx(expected, abs=TENTH)
    assert "right angles" in eigen.text()
    for name, directions in {"Zoom": "every angle", "Shear": "0.0°", "Spiral": "no angle"}.items():
        eigen.press(name)
        assert eigen.text("directions") == directions
    eigen.type_matrix([0, 0, 0, 0])
    assert eigen.text("turn") == "–"


@by_hand
def test_the_arrow_is_not_turned_along_an_eigenvector(visit, page):
    eigen = visit("eigen")
    eigen.drag((0, -1), (-1, 0), (0, 1.5))
    assert eigen.numbers("turn") == approx([np.degrees(np.arctan2(0.8, 1))], abs=0.5)
    eigen.drag((0, 1), (1, 0.8), (2, 0.55))
    assert eigen.numbers("turn") == [0]
    eigen.drag((1, 0))
    turns = []
    for _ in range(4):
        eigen.board.locator(".handle").press("ArrowRight")
        turns += eigen.numbers("turn")
    assert turns.count(0) == 1


@by_hand
def test_a_painted_shape_is_measured_as_the_library_would(visit):
    shape = visit("shape")
    check_shape(shape)
    shape.press("Cross")
    assert (shape.text("axis"), "no axis" in shape.text()) == ("–", True)
    shape.press("Clear")
    assert "no shape" in shape.text()
    shape.drag((100, 300), (200, 200), (300, 100))
    painted = check_shape(shape).sum()
    assert shape.numbers("centre", "axis") == approx([200, 200, 135], abs=1.5)
    shape.take("Lasso")
    shape.drag((350, 200), (450, 200), (450, 300), (350, 300))
    filled = check_shape(shape).sum()
    assert filled - painted == approx(100 * 100, rel=0.03)
    shape.take("Erase")
    shape.drag((400, 250))
    assert filled - check_shape(shape).sum() == approx(np.pi * 15**2, rel=0.03)


def wedge(ink, ground, mode="RGBA", scale=1):
    picture = Image.new(mode, (300 * scale, 400 * scale), ground)
    ImageDraw.Draw(picture).polygon([scale * part for part in (40, 30, 130, 20, 250, 390, 190, 330)], ink)
    return picture


def test_dropped_pictures_of_any_polarity_give_their_shape(visit, tmp_path):
    shape, truth = visit("shape"), np.array(wedge(1, 0, "1"))
    two_toned = wedge("black", (0, 0, 0, 0))
    two_toned.paste(wedge("white", (0, 0, 0, 0)).crop((0, 0, 300, 150)))
    pictures = [
        wedge("black", "white"),
        wedge("#777", "#555"),
        wedge((200, 0, 0), (0, 102, 0)),  # as bright as each other
        wedge(50_000, 3_000, "I;16"),
        wedge("white", (255, 255, 255, 0)),
        two_toned,
    ]
    for picture in pictures:
        shape.press("Clear")
        picture.save(tmp_path / "wedge.png")
        shape.drop(tmp_path / "wedge.png")
        assert (check_shape(shape) == truth).all()
    shape.press("Swap")
    assert (check_shape(shape) != truth).all()


def test_one_thing_is_picked_from_a_busy_picture(visit, tmp_path):
    shape, picture = visit("shape"), np.full((360, 480), 220, np.uint8)
    picture[:30], picture[100:140, 0:200], picture[140:160, 0:200], picture[100:300, 400:] = 20, 20, 80, 20
    Image.fromarray(picture).save(tmp_path / "busy.png")
    shape.drop(tmp_path / "busy.png")
    shape.take("Pick")
    shape.drag((50, 120))
    assert check_shape(shape).sum() == 200 * 40
    shape.drag((50, 120), (110, 120))
    assert check_shape(shape).sum() == 200 * 60


def test_a_large_turned_photograph_is_measured_in_its_own_pixels(visit, page, tmp_path):
    shape, upright = visit("shape"), wedge(60, 190, "L", scale=8)
    noise = np.random.default_rng(0).integers(0, 30, upright.size, np.uint8)
    orientation = Image.Exif()
    orientation[0x0112] = 6
    Image.fromarray(np.rot90(upright) + noise).save(tmp_path / "photo.jpg", exif=orientation)
    shape.press("Clear")
    with page.expect_file_chooser() as chooser:
        shape.press("Open a picture")
    chooser.value.set_files(tmp_path / "photo.jpg")
    shape.section.get_by_text("times as long").wait_for()
    expected = library_figures(np.array(upright) < 100)
    assert shape.numbers("area", "centre", "size", "axis") == approx(expected, rel=3e-3)


def test_a_file_that_is_no_picture_leaves_the_shape_alone(visit, tmp_path):
    shape, path = visit("shape"), tmp_path / "<b>notes.png"
    before = shape.mask()
    for content in (b"", b"no picture"):
        path.write_bytes(content)
        shape.drop(path)
        assert shape.text().startswith("<b>notes.png is not a picture")
    assert (check_shape(shape) == before).all()
    for blank in (Image.new("RGB", (1, 1), "white"), Image.new("RGBA", (50, 2000))):
        blank.save(path)
        shape.drop(path)
        assert shape.text().startswith("Nothing in <b>notes.png")
