import json

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage
from skimage.measure import label, regionprops

import eigenlens
from eigenlens.cli.main import main
from tests.scenes import Scene, resting
from tests.tracking.filming import picture_of

COLUMNS = "image,id,x,y,axis_deg,heading_deg,length,width,area"


def egg(degrees=30, size=(120, 90)):
    return picture_of(Scene([resting(60 + 45j, degrees, 1, length=50)], size))


@pytest.mark.parametrize("seed", range(5))
def test_masks_and_label_images_agree_with_scikit_image(seed):
    random = np.random.default_rng(seed)
    mask, weights = ndimage.gaussian_filter(random.normal(size=(70, 90)), 2) > 0.05, random.random((70, 90))
    labels = 3 * label(mask)
    objects, regions = eigenlens.orient(labels), regionprops(labels, weights)
    assert objects["id"].tolist() == [region.label for region in regions]
    assert objects[["y", "x"]].to_numpy() == pytest.approx(np.array([region.centroid for region in regions]))
    covariances = np.array([np.cov(region.coords[:, ::-1].T, bias=True) + np.eye(2) / 12 for region in regions])
    assert objects.covariance == pytest.approx(covariances, abs=1e-9)
    assert eigenlens.orient(mask, weights=np.ones_like(weights)).covariance == pytest.approx(covariances, abs=1e-9)
    weighted = eigenlens.orient(mask, weights=weights)[["y", "x"]].to_numpy()
    assert weighted == pytest.approx(np.array([region.centroid_weighted for region in regions]))


@pytest.mark.parametrize("seed", range(5))
def test_weighted_points_agree_with_numpy(seed):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(50, 2)) @ random.normal(size=(2, 2)) + 1e6, random.random(50)
    objects, covariance = eigenlens.orient(points, weights=weights), np.cov(points.T, aweights=weights, bias=True)
    assert objects[["x", "y"]].to_numpy()[0] == pytest.approx(np.average(points, 0, weights), abs=1e-6)
    assert objects.covariance[0] == pytest.approx(covariance)
    assert covariance @ objects.eigenvectors[0] == pytest.approx(objects.eigenvectors[0] * objects.eigenvalues[0])


def test_a_list_of_points_on_a_line():
    objects = eigenlens.orient([(0, 0), (1, 1), (2, 2)])
    assert objects.loc[0, ["x", "axis_deg", "width", "area"]].tolist() == pytest.approx([1, 45, 0, 3], abs=1e-6)


@pytest.mark.parametrize("degrees", range(5, 360, 50))
def test_the_named_end_is_the_head(degrees):
    picture = egg(degrees)
    assert eigenlens.orient(picture)["heading_deg"].isna().all()
    assert eigenlens.orient(picture, head="wide")["heading_deg"].tolist() == pytest.approx([degrees], abs=1)
    assert eigenlens.orient(picture, head="narrow", flip=True)["heading_deg"].tolist() == pytest.approx(
        [degrees], abs=1
    )


def test_a_symmetric_object_gets_no_heading():
    mask = cv2.ellipse(np.zeros((90, 90), np.uint8), ((45, 45), (60, 24), 30), 1, -1) > 0
    assert eigenlens.orient(mask, head="narrow")["heading_deg"].isna().all()


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (np.zeros((9, 3)), {}, r"points must be numbers of the shape \(n, 2\)"),
        ([(0, 1), (np.nan, 2)], {}, "the points hold NaN"),
        ([(0, 1), (1, 2)], {"weights": [1, -1]}, "weights must be finite numbers from 0 up"),
        ([(0, 1), (1, 2)], {"weights": [0, 0]}, "are all 0"),
        ([(0, 1), (1, 2)], {"pick": "red"}, "points are one object"),
        (np.zeros((9, 9)), {"fps": 3}, "there is no option 'fps'"),
        (7, {}, "images must be paths or arrays"),
        ("missing.png", {}, "no such file"),
    ],
)
def test_bad_input_is_named(images, options, message):
    with pytest.raises(eigenlens.EigenlensError, match=message):
        eigenlens.orient(images, **options)


def test_the_command_names_each_picture_and_draws_it(tmp_path, capsys):
    names = ["a/=1+1.png", "a/z, <b>.png", "b/frame2.jpg", "b/frame10.jpg"]
    for number, name in enumerate(names):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(egg(10 + 40 * number, (120 + number, 90))).save(tmp_path / "in" / name)
    table, drawn = tmp_path / "objects.csv", tmp_path / "drawn"
    assert main(["orient", str(tmp_path / "in"), "-o", str(table), "--overlay", str(drawn), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["objects"] == 4
    objects = pd.read_csv(table)
    assert (",".join(objects.columns), objects["image"].tolist()) == (COLUMNS, names)
    assert objects["axis_deg"].tolist() == pytest.approx([10, 50, 90, 130], abs=1)
    assert np.ptp(np.array(Image.open(drawn / "b/frame10.png"))[45, 60]) > 100

    assert main(["orient", str(tmp_path / "in/a"), "-o", str(table), "--force"]) == 0
    assert "2 objects in 2 pictures" in capsys.readouterr().out
    assert table.read_text().splitlines()[1].startswith("'=1+1.png,")


def test_an_overlay_never_replaces_an_input(tmp_path):
    for name in ("egg.png", "empty.png"):
        Image.fromarray(egg()).save(tmp_path / name)
    for name in ("egg.png", "empty.png"):
        with pytest.raises(eigenlens.OutputError, match="is an input"):
            eigenlens.orient(
                tmp_path / "egg.png", background=tmp_path / "empty.png", overlay=tmp_path / name, force=True
            )
    with pytest.raises(eigenlens.OptionError, match="several pictures need a folder"):
        eigenlens.orient(tmp_path, overlay=tmp_path / "all.png")
    eigenlens.orient(egg() < 100, overlay=tmp_path / "drawn.jpg")
    assert Image.open(tmp_path / "drawn.jpg").size == (120, 90)
