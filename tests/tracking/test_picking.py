import json

import cv2
import numpy as np
import pytest
from PIL import Image

import eigenlens
from eigenlens.tracking.picking.colours import colour_numbers
from eigenlens.tracking.picking.shapes import dispersedness
from eigenlens.tracking.picking.terms import COLOURS, Pick, Point
from tests.scenes import Scene, driven

PAINTS = {
    "red": (200, 30, 40),
    "orange": (250, 140, 20),
    "yellow": (240, 220, 40),
    "green": (40, 150, 60),
    "cyan": (40, 210, 220),
    "blue": (30, 60, 190),
    "purple": (130, 40, 170),
    "pink": (255, 160, 190),
    "brown": (110, 65, 30),
    "black": (25, 25, 30),
    "grey": (140, 140, 145),
    "white": (240, 240, 235),
}


@pytest.fixture(scope="module")
def traffic():
    lanes = [("red", 25, 26), ("blue", 65, 44), ("red", 105, 36), ("white", 145, 30)]
    actors = [driven(30 + 1j * y, 0, [4] * 30, colour=PAINTS[paint], length=length) for paint, y, length in lanes]
    return Scene(actors, (200, 170), ground=(120, 120, 120), texture=3).array()


def lanes_of(table):
    return sorted(set(table["y"].round(-1) // 40))


def test_colours_have_their_everyday_names():
    assert [COLOURS[n] for n in colour_numbers(np.array(list(PAINTS.values()), np.uint8))] == list(PAINTS)


@pytest.mark.parametrize(
    ("terms", "pick"),
    [
        (["Red,largest"], Pick(("red",), largest=True)),
        (["10.5, 20", "(3,4)@7"], Pick(points=(Point(10.5, 20, None), Point(3, 4, 7)))),
        (["gray vehicle,1,2"], Pick(("grey",), ("vehicle",), (Point(1, 2, None),))),
    ],
)
def test_terms_are_read_as_typed(terms, pick):
    assert Pick.of(terms) == pick


@pytest.mark.parametrize(
    ("pick", "lanes"),
    [
        ("red", [0, 2]),
        ("white", [3]),
        (["blue", "white"], [1, 3]),
        ("largest", [1]),
        ("largest red", [2]),
        ((36, 104), [2]),
        (["34,25", "34,145"], [0, 3]),
    ],
)
def test_a_pick_means_the_same_in_a_video_a_picture_and_live(traffic, pick, lanes):
    tracks = eigenlens.track(traffic, pick=pick)
    assert (lanes_of(tracks), len(tracks)) == (lanes, 30 * len(lanes))
    assert lanes_of(eigenlens.orient(traffic[0], pick=pick)) == lanes
    tracker = eigenlens.Tracker(traffic, pick=pick)
    assert [lanes_of(tracker.step(frame)) for frame in traffic[:8]] == [lanes] * 8


def test_a_point_may_name_its_frame_and_a_count_counts_what_is_picked(traffic):
    assert lanes_of(eigenlens.track(traffic, pick="114,65@20")) == [1]
    assert lanes_of(eigenlens.track(traffic, pick="114,65")) == [1]
    assert eigenlens.orient(traffic[:3], pick="38,65@1")["image"].tolist() == [1]
    assert lanes_of(eigenlens.track(traffic, pick="white", count=1)) == [3]


def test_a_track_is_picked_by_most_of_its_frames(traffic):
    video = traffic.copy()
    video[:8] = video[:8, ..., ::-1]  # red and blue change places
    tracks = eigenlens.track(video, pick="red")
    assert (lanes_of(tracks), len(tracks)) == ([0, 2], 60)


def test_a_miss_says_what_was_found(traffic):
    for find, source in ((eigenlens.track, traffic), (eigenlens.orient, traffic[0])):
        with pytest.raises(eigenlens.OptionError, match="nothing matches --pick green; found 2 red; 1 blue; 1 white"):
            find(source, pick="green")
        with pytest.raises(eigenlens.OptionError, match=r"nothing matches --pick 190,5; found .*at 34,25"):
            find(source, pick="190,5")
    with pytest.raises(eigenlens.OptionError, match=r"--pick must be largest, .* not 'rde'"):
        eigenlens.track(traffic, pick="rde")


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_a_hue_picks_the_cab_from_a_lorry(method):
    picture = np.full((200, 300, 3), (90, 120, 60), np.uint8)
    picture[80:120, 40:200], picture[80:120, 200:240], picture[80:120, 215:225] = 235, PAINTS["blue"], 10
    assert eigenlens.orient(picture, segment=method, pick="blue")["x"].tolist() == pytest.approx([219.5], abs=2)


@pytest.mark.parametrize("side", [20, 90, 400])
def test_dispersedness_has_its_known_values(side):
    square, disc = np.zeros((2, 2 * side, 2 * side), np.uint8)
    cv2.fillPoly(square, [cv2.boxPoints(((side, side), (side, side), 25)).round().astype(np.int32)], 1)
    assert dispersedness(square > 0) == pytest.approx(16, rel=0.07)
    assert dispersedness(cv2.circle(disc, (side, side), side // 2, 1, -1) > 0) == pytest.approx(4 * np.pi, rel=0.1)


def street(turn=0, shade=40):
    picture = np.full((200, 300, 3), 170, np.uint8)
    cv2.fillPoly(picture, [cv2.boxPoints(((200, 100), (90, 40), turn)).round().astype(np.int32)], (shade,) * 3)
    for limb in ([60, 70, 60, 105], [60, 105, 50, 135], [60, 105, 72, 135], [48, 100, 60, 80], [60, 80, 73, 98]):
        cv2.line(picture, limb[:2], limb[2:], (shade,) * 3, 7)
    return picture


@pytest.mark.parametrize(("label", "x"), [("person", 60), ("vehicle", 200)])
def test_shape_tells_a_person_from_a_vehicle(label, x):
    objects = eigenlens.orient(street(30), pick=label)
    assert (objects["label"].tolist(), objects["x"].round(-1).tolist()) == ([label], [x])


@pytest.fixture
def examples(tmp_path):
    for name, box in {"=Walker": np.s_[55:145, 35:85], "van": np.s_[50:150, 140:260]}.items():
        (tmp_path / "examples" / name).mkdir(parents=True)
        for turn in (0, 20):
            Image.fromarray(street(turn, 30 + turn)[box]).save(tmp_path / "examples" / name / f"{turn}.png")
    return tmp_path / "examples"


@pytest.mark.parametrize("quarters", range(4))
def test_examples_label_objects_however_they_are_turned(examples, quarters):
    picture = np.rot90(cv2.resize(street(70), None, fx=1.4, fy=1.4), quarters)
    assert eigenlens.orient(picture, examples=examples).sort_values("area")["label"].tolist() == ["=Walker", "van"]


def test_examples_pick_tracks_and_their_names_stay_text(examples, tmp_path):
    video = [np.roll(street(), 4 * number, axis=0) for number in range(-12, 12)]
    tracks = eigenlens.track(video, examples=examples, pick="walker", segment="otsu", output=tmp_path / "out.csv")
    assert (len(tracks), tracks["x"].round(-1).max()) == (24, 60)
    assert (tmp_path / "out.csv").read_text().splitlines()[1].endswith(",'=Walker")
    with pytest.raises(eigenlens.OptionError, match="--pick bus is none of the 2 classes, such as =Walker; van"):
        eigenlens.orient(street(), examples=examples, pick="bus")
    with pytest.raises(eigenlens.InputError, match="a subfolder of crops for each of at least two classes"):
        eigenlens.orient(street(), examples=examples / "van")


@pytest.mark.slow
def test_a_pretrained_model_knows_a_cat_from_a_cup():
    pytest.importorskip("transformers")
    from skimage import data

    picture, labels = np.hstack([data.chelsea(), data.coffee()[50:350, 75:526]]), np.ones((300, 902), int)
    labels[:, 451:] = 2
    objects = eigenlens.orient(picture, segment=labels, model="microsoft/resnet-50", pick=["cat", "tabby"])
    assert objects["id"].tolist() == [1]
    with pytest.raises(eigenlens.OptionError, match=r"nothing matches --pick zebra; found .*(espresso|cup)"):
        eigenlens.orient(picture, segment=labels, model="microsoft/resnet-50", pick="zebra")


@pytest.mark.slow
def test_a_models_own_code_and_pickles_are_never_loaded(tmp_path):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    (coded := tmp_path / "coded").mkdir()
    classes = {"AutoConfig": "own.Config", "AutoModelForImageClassification": "own.Model"}
    (coded / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (coded / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1])
    config.save_pretrained(tmp_path / "pickled")
    torch.save(transformers.ResNetForImageClassification(config).state_dict(), tmp_path / "pickled/pytorch_model.bin")
    for folder, cause in (("coded", "custom code"), ("pickled", "model.safetensors")):
        with pytest.raises(eigenlens.InputError, match=f"no code of its own: .*{cause}"):
            eigenlens.orient(street(), model=tmp_path / folder)
    assert not (tmp_path / "ran").exists()
