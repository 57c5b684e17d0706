import pickle
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from eigenlens import EigenlensWarning, InputError
from eigenlens.media.sources import open_frames
from eigenlens.media.stretch import Stretch
from tests.scenes import Scene, wandering

SCENE = Scene(wandering(2, 330, size=(96, 64), length=14), size=(96, 64))
FORMS = {
    "closed groups.mp4": ("libx264", {"g": "12"}),
    "open groups.mp4": ("libx264", {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0:scenecut=0"}),
    "gradual refresh.mp4": ("libx264", {"x264-params": "keyint=12:intra-refresh=1"}),
    "one key.mkv": ("libx264", {"g": "1000"}),
    "late start.ts": ("mpeg2video", {"g": "12", "bf": "2"}),
    "reordered.avi": ("libx264", {"g": "12"}),
    "all keys.mkv": ("ffv1", {"g": "1"}),
}


def lumas(frames):
    return [(frame.index, frame.planes().luma.tobytes()) for frame in frames]


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_reading_agrees_with_a_plain_decode(tmp_path, name):
    path = SCENE.write(tmp_path / name, FORMS[name][1], FORMS[name][0])
    with av.open(str(path)) as file:
        plain = list(enumerate(picture.to_ndarray()[:64].tobytes() for picture in file.decode(video=0)))
    source = pickle.loads(pickle.dumps(open_frames(path)))
    assert lumas(source) == list(source.in_parts(lumas)) == plain
    assert [frame.time for frame in source] == pytest.approx(np.arange(330) / 30, abs=1e-3)
    sampled = lumas(source.sample(16))
    assert len(sampled) == 16
    assert sampled == [plain[index] for index, _ in sampled]
    for start in (1, 23, 24, 25):
        stretch = open_frames(path, Stretch(start, 310))
        assert lumas(stretch) == list(stretch.in_parts(lumas)) == plain[start:310]


def test_a_stream_that_needs_its_first_packet_is_entered_midway(data):
    path = data / "scenes/mouse-open-field/video.mp4"
    wanted = lumas(open_frames(path, Stretch(0, 705)))[700:]
    assert lumas(open_frames(path, Stretch(700, 705))) == wanted


def test_uneven_times_are_kept(tmp_path):
    stamps = [5, 6, 7, 12, 13, 30]
    with av.open(str(tmp_path / "uneven.mp4"), "w") as file:
        stream = file.add_stream("libx264", 10, {"bf": "0"}, width=96, height=64)
        for stamp, pixels in zip(stamps, SCENE, strict=False):
            picture = av.VideoFrame.from_ndarray(pixels, "gray")
            picture.pts, picture.time_base = stamp, Fraction(1, 10)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    assert [frame.time for frame in open_frames(tmp_path / "uneven.mp4")] == pytest.approx([0, 0.1, 0.2, 0.7, 0.8, 2.5])
    assert [frame.index for frame in open_frames(tmp_path / "uneven.mp4", Stretch("0.2s", "0.8s"))] == [2, 3]
    assert [frame.time for frame in open_frames(tmp_path / "uneven.mp4", Stretch(4, fps=2))] == [2, 2.5]


@pytest.fixture
def clip(tmp_path):
    return SCENE.write(tmp_path / "clip.mp4", {"g": "10", "bf": "0"})


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda a: np.rot90(a, -1)),
        ((-1, 0, 0, -1), lambda a: np.rot90(a, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_the_display_matrix_is_applied(clip, matrix, shown):
    stored = next(iter(open_frames(clip)))
    content = bytearray(clip.read_bytes())
    for place, value in zip((44, 48, 56, 60), matrix, strict=True):
        struct.pack_into(">i", content, content.rindex(b"tkhd") + place, value * 65536)
    clip.write_bytes(content)
    turned = next(iter(open_frames(clip)))
    assert np.array_equal(turned.pixels(), shown(stored.pixels()))
    assert np.array_equal(turned.planes().luma, shown(stored.planes().luma))


def test_frames_after_a_damaged_one_keep_their_numbers(clip):
    with av.open(str(clip)) as file:
        start, size = [(packet.pos, packet.size) for packet in file.demux(video=0)][125]
    content = bytearray(clip.read_bytes())
    content[start : start + size] = bytes(size)
    clip.write_bytes(content)
    with pytest.warns(EigenlensWarning, match="is damaged; 1 of its frames can't be decoded, from frame 125"):
        indices = [index for index, _ in open_frames(clip).in_parts(lumas)]
    assert indices == [index for index in range(330) if index != 125]


@pytest.mark.parametrize(("name", "codec"), [("cut.mkv", "libx264"), ("cut.avi", "mpeg4")])
def test_a_file_that_was_cut_short_says_so(tmp_path, name, codec):
    path = SCENE.write(tmp_path / name, codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.warns(EigenlensWarning, match="ends early"):
        assert 50 < open_frames(path).count < 300


def test_a_title_need_not_be_utf_8(clip):
    clip.write_bytes(clip.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert open_frames(clip).count == 330


def test_a_name_is_only_a_name(clip, monkeypatch):
    monkeypatch.chdir(clip.parent)
    assert open_frames(clip.rename("cam:12:30 100%d.mp4")).count == 330


@pytest.mark.parametrize(
    ("name", "content"), [("empty.mp4", b""), ("junk.avi", b"junk" * 999), ("notes.txt", b"a\n" * 999)]
)
def test_what_is_no_video_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        open_frames(tmp_path / name)
