import pickle
import select
import socket
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from eigenlens import EigenlensWarning, InputError
from eigenlens.media.options import StretchOptions, VideoOptions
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
    for most in (1, 2):
        assert set(lumas(open_frames(path, Stretch(2, 5)).sample(most))) <= set(plain[2:5])


def test_a_stream_that_needs_its_first_packet_is_entered_midway(data):
    path = data / "scenes/mouse-open-field/video.mp4"
    wanted = lumas(open_frames(path, Stretch(0, 705)))[700:]
    assert lumas(open_frames(path, Stretch(700, 705))) == wanted


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_uneven_times_are_kept(tmp_path, name):
    stamps = [5, 6, 7, 12, 13, 30]
    with av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream("libx264", 10, {"bf": "0"}, width=96, height=64)
        for stamp, pixels in zip(stamps, SCENE, strict=False):
            picture = av.VideoFrame.from_ndarray(pixels, "gray")
            picture.pts, picture.time_base = stamp, Fraction(1, 10)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    assert [frame.time for frame in open_frames(tmp_path / name)] == pytest.approx([0, 0.1, 0.2, 0.7, 0.8, 2.5])
    assert [frame.index for frame in open_frames(tmp_path / name, Stretch("0.2s", "0.8s"))] == [2, 3]
    assert [frame.time for frame in open_frames(tmp_path / name, Stretch(4, fps=2))] == [2, 2.5]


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


@pytest.mark.parametrize(
    ("name", "codec"), [("cut.mkv", "libx264"), ("cut.avi", "mpeg4"), ("cut.ts", "mpeg2video"), ("cut.y4m", "rawvideo")]
)
def test_a_file_that_was_cut_short_says_so(tmp_path, name, codec):
    path = SCENE.write(tmp_path / name, codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 999])
    with pytest.warns(EigenlensWarning, match="ends early"):
        assert 50 < open_frames(path).count < 300


def test_a_piece_that_is_lost_from_the_middle_is_told_of(tmp_path):
    content = bytearray(SCENE.write(tmp_path / "holed.mkv", {"g": "1"}, "ffv1").read_bytes())
    content[len(content) // 2 : len(content) * 6 // 11] = bytes(len(content) * 6 // 11 - len(content) // 2)
    (tmp_path / "holed.mkv").write_bytes(content)
    with pytest.warns(EigenlensWarning, match="is damaged; frames are missing before frame 16"):
        assert open_frames(tmp_path / "holed.mkv").timeline.times[-1] == pytest.approx(329 / 30, abs=1e-3)


def test_a_title_need_not_be_utf_8(clip):
    clip.write_bytes(clip.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert open_frames(clip).count == 330


def test_a_name_is_no_pattern(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "frame1.pcx")
    (tmp_path / "frame%d.pcx").write_text("junk")
    with pytest.raises(InputError):
        open_frames(tmp_path / "frame%d.pcx")


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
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


def encoded(path, pictures, codec="libx264", options=None, **settings):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 10, options or {"g": "4", "qp": "1"})
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        for name, value in settings.items():
            setattr(encoder, name, value)
        for pixels in pictures:
            picture = av.VideoFrame.from_ndarray(pixels, "rgb48le" if pixels.dtype == np.uint16 else "rgb24")
            matrix = {1: "ITU709", 9: "BT2020"}.get(settings.get("colorspace"), "ITU601")
            picture = picture.reformat(
                format=encoder.pix_fmt or "yuv420p",
                dst_colorspace=matrix,
                dst_color_range=settings.get("color_range", 1),
            )
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    return path


def flat(colour, count=1, size=(32, 48), dtype=np.uint8):
    return np.full((count, *size, 3), colour, dtype)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_one_frame_is_a_video(tmp_path, suffix):
    source = open_frames(encoded(tmp_path / f"one.{suffix}", flat(90)), Stretch(timed=False))
    assert [frame.index for frame in source.sample(8)] == [frame.index for frame in source] == [0]


@pytest.mark.parametrize("settings", [{}, {"colorspace": 1}, {"color_range": 2}, {"colorspace": 9, "color_range": 2}])
def test_colours_follow_the_streams_matrix_and_range(tmp_path, settings):
    path = encoded(tmp_path / "red.mp4", flat((220, 40, 30)), **settings)
    assert next(iter(open_frames(path))).pixels()[9, 9] == pytest.approx((220, 40, 30), abs=3)
    assert next(iter(open_frames(path, VideoOptions(channel=0)))).planes().luma[9, 9] == pytest.approx(220, abs=3)


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.5807), (18, 0.75)])
def test_hdr_video_shows_its_white_as_near_white(tmp_path, transfer, white):
    tags = {"pix_fmt": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    frame = next(iter(open_frames(encoded(tmp_path / "hdr.mov", flat(white * 65535, dtype=np.uint16), **tags))))
    assert frame.pixels()[9, 9] / 65535 == pytest.approx([0.887] * 3, abs=0.01)
    assert frame.planes().luma[9, 9] / 65535 == pytest.approx(0.887, abs=0.01)


def joined(folder, *parts):
    content = b"".join(encoded(folder / "part.ts", part).read_bytes() for part in parts)
    (folder / "joined.ts").write_bytes(content)
    return folder / "joined.ts"


def test_recordings_that_were_joined_follow_each_other(tmp_path):
    with pytest.warns(EigenlensWarning, match="clock starts again at frame 9"):
        frames = list(open_frames(joined(tmp_path, flat(50, 9), flat(200, 6))))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(15) / 10)
    assert [frame.pixels()[0, 0, 0] for frame in frames] == pytest.approx([50] * 9 + [200] * 6, abs=3)


def test_a_change_of_size_names_the_options_that_read_each_part(tmp_path):
    path = joined(tmp_path, flat(50, 10), flat(200, 30, (64, 96)))
    for read in (list, lambda source: list(source.sample(2))):
        with pytest.raises(InputError, match=r"48×32 to 96×64 at frame 10; .*--stop 10 or --start 10"):
            read(open_frames(path, StretchOptions()))
    assert [frame.pixels().shape for frame in open_frames(path, StretchOptions(stop=10))] == [(32, 48, 3)] * 10
    assert [frame.pixels().shape for frame in open_frames(path, StretchOptions(start=10))] == [(64, 96, 3)] * 30


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_stream_that_begins_between_key_frames_is_counted_from_the_first_picture(tmp_path, codec):
    whole = SCENE.write(tmp_path / "whole.ts", {"g": "12", "bf": "2"}, codec)
    (tmp_path / "tail.ts").write_bytes(whole.read_bytes()[whole.stat().st_size // 376 * 188 :])
    frames = [(frame.index, frame.time, frame.planes().luma.tobytes()) for frame in open_frames(tmp_path / "tail.ts")]
    indices, times, pictures = map(list, zip(*frames, strict=True))
    assert (indices, times[0]) == (list(range(len(frames))), 0)
    assert pictures == [picture for _, picture in lumas(open_frames(whole))[-len(frames) :]]


PLAYLISTS = {
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{0}\n#EXT-X-ENDLIST\n",
    "list.mp4": "ffconcat version 1.0\nfile '{0}'\n",
    "list.mpd": '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>'
    '<AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{0}</BaseURL></Representation>'
    "</AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_a_playlist_opens_neither_the_network_nor_another_file(tmp_path, name):
    encoded(tmp_path / "private.ts", flat(90, 5))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("private.ts", f"http://127.0.0.1:{server.getsockname()[1]}/private.ts"):
            (tmp_path / name).write_text(PLAYLISTS[name].format(target))
            with pytest.raises(InputError, match=f"{name}: can't be read as a video"):
                open_frames(tmp_path / name)
        assert select.select([server], [], [], 0)[0] == []


@pytest.mark.parametrize(("order", "first"), [("tff", 0), ("bff", 1)])
@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv422p10le"])
def test_an_interlaced_frame_shows_the_moment_of_its_first_field(tmp_path, order, first, layout):
    woven = np.full((64, 96), 200, np.uint8)
    woven[16 + first : 48 : 2, 16:32] = woven[17 - first : 48 : 2, 56:72] = 40
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "4", "flags": "+ildct"}, width=96, height=64, pix_fmt=layout)
        stream.codec_context.color_range = av.video.reformatter.ColorRange.JPEG
        graph = av.filter.Graph()
        source = graph.add_buffer(width=96, height=64, format="rgb24", time_base=Fraction(1, 25))
        graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
        for number in range(3):
            picture = av.VideoFrame.from_ndarray(np.dstack([woven] * 3), "rgb24")
            picture.pts = number
            graph.push(picture)
            file.mux(stream.encode(graph.pull()))
        file.mux(stream.encode())
    with pytest.warns(EigenlensWarning, match="first field"):
        frames = list(open_frames(path))
    assert len(frames) == 3
    for frame in frames:
        green = frame.pixels()[20:44, :, 1] / (257 if "10" in layout else 1)
        assert green[:, 18:30] == pytest.approx(40, abs=5)
        assert green[:, 36:] == pytest.approx(200, abs=5)
