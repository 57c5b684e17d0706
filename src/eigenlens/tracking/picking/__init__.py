"""Choosing the wanted objects, by colour, size, place or class."""
