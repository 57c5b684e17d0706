"""Segmenters that need only the picture at hand."""
