"""`demo`: the product at work on material that it makes itself."""

from eigenlens.api.track import track
from eigenlens.media.encode import write_video
from eigenlens.media.output import AnyPath, check_output, make_folder
from eigenlens.progress import Progress, reported, silent
from eigenlens.report import car_park
from eigenlens.tracking.table import Tracks

FILES = ("car-park.mp4", "tracks.csv", "overlay.mp4")


def demo(folder: AnyPath, *, force: bool = False, progress: Progress | None = None) -> Tracks:
    """Render a car park, write it as a video in `folder`, and track that file into a table and an overlay."""
    paths = [make_folder(folder) / name for name in FILES]
    video, table, overlay = (check_output(path, [path.suffix], force=force) for path in paths)
    write_video(video, reported(car_park.render(), progress or silent, "rendering", car_park.FRAMES), car_park.RATE)
    return track(video, output=table, overlay=overlay, force=force, progress=progress)
