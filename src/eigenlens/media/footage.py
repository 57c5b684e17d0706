"""The name under which `recover` opens its reference."""

from eigenlens.media.sources import open_frames

open_footage = open_frames
