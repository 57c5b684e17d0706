"""Compressive video: measuring blocks by random projection, matching them, and recovering the frames."""
