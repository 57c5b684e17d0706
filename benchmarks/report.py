"""Time the report of an hour of 1080p video with many tracks, in the system's Chromium.

    python -m benchmarks.report [OBJECTS]

The table is made up, with OBJECTS in view and a new id for each every minute. The video is one clip, repeated.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import av
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import header, row
from eigenlens import TrackOptions, Tracks
from eigenlens.media.encode import write_video
from eigenlens.report.track_page import Footage, track_page
from tests.scenes import Scene, wandering

RATE, FRAMES, SIZE, CLIP = 30, 108_000, (1920, 1080), 60

# Each action ends when the browser has drawn its result.
ACTIONS = {
    "Seek to a doubt near the end": """(
        frame.value = 100000, frame.onchange({ target: frame }), kind.onchange(),
        document.querySelector(".seek").click(),
        new Promise((done) => video.addEventListener("seeked", done, { once: true })))""",
    "Plot the whole hour": "(span.selectedIndex = span.length - 1, span.onchange())",
    "Sort the summary": "document.querySelectorAll('#summary th button')[4].click()",
    "Follow one track": "document.querySelector('#summary td button').click()",
}


def made_up(objects: int) -> Tracks:
    """Return objects that roam, and now and then touch or are unsure."""
    random, frame = np.random.default_rng(0), np.arange(FRAMES)[:, None]
    heading = random.normal(0, 0.1, (FRAMES, objects)).cumsum(axis=0)
    places = (3 * np.exp(1j * heading)).cumsum(axis=0)
    doubt = random.random((FRAMES // 10, objects)).repeat(10, axis=0)
    columns = {
        "frame": frame,
        "id": frame // (60 * RATE) * objects + np.arange(objects),
        "x": np.abs(places.real % (2 * SIZE[0]) - SIZE[0]),
        "y": np.abs(places.imag % (2 * SIZE[1]) - SIZE[1]),
        "heading_deg": np.degrees(heading) % 360,
        "length": 60.0,
        "speed": random.normal(90, 9, heading.shape),
        "heading_confidence": np.where(doubt > 0.99, 0.6, 1),
        "merged": doubt < 0.03,
    }
    tracks = Tracks({name: np.broadcast_to(values, heading.shape).ravel() for name, values in columns.items()})
    tracks.settings, tracks.frames, tracks.fps = TrackOptions(), FRAMES, RATE
    return tracks


def write_hour(path: Path, scene: Scene) -> None:
    """Write the scene again and again, encoding it only once."""
    clip = path.with_stem("clip")
    write_video(clip, ((number / RATE, picture) for number, picture in enumerate(scene)), RATE)
    with av.open(clip) as given, av.open(path, "w", options={"movflags": "faststart"}) as file:
        stream = file.add_stream_from_template(given.streams.video[0])
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe, p.time_base) for p in given.demux() if p.size]
        for repeat in range(FRAMES // CLIP):
            for content, shown, decoded, key, tick in packets:
                packet, later = av.Packet(content), int(repeat * CLIP / RATE / tick)
                packet.stream, packet.time_base, packet.is_keyframe = stream, tick, key
                packet.pts, packet.dts = shown + later, decoded + later
                file.mux(packet)


def use(path: Path) -> None:
    """Open the page and use it, printing the clock's time and the processor time of the page's own thread."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: print(error, file=sys.stderr))
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})

        def clocks() -> np.ndarray:
            metrics = {metric["name"]: metric["value"] for metric in meter.send("Performance.getMetrics")["metrics"]}
            return np.array([perf_counter(), metrics["TaskDuration"]])

        before = clocks()
        page.goto(path.as_uri(), timeout=0)
        page.wait_for_selector("body[data-ready]", timeout=0)
        row("Open the page", *(f"{seconds:.2f} s" for seconds in clocks() - before))
        for name, action in ACTIONS.items():
            before = clocks()
            page.evaluate(f"async () => {{ await {action}; await new Promise(requestAnimationFrame); }}")
            row(name, *(f"{seconds:.2f} s" for seconds in clocks() - before))


def main(objects: int) -> None:
    """Print the table."""
    tracks, scene = made_up(objects), Scene(wandering(20, CLIP, SIZE, length=60), SIZE, (180, 180, 180), noise=0)
    moments = np.arange(FRAMES)[:, None] * [1, 1 / RATE]
    with TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        write_hour(page.with_suffix(".mp4"), scene)
        before = perf_counter(), process_time()
        html = track_page(tracks, Footage("hour.mp4", "page.mp4", moments, next(iter(scene))), Path("tracks.csv"))
        page.write_text(html, encoding="utf-8")
        print(f"{len(tracks):,} rows in {tracks['id'].nunique():,} tracks make a page of {len(html) / 1e6:.1f} MB")
        header("Step", "Time", "Processor time")
        row("Write the page", f"{perf_counter() - before[0]:.2f} s", f"{process_time() - before[1]:.2f} s")
        use(page)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
