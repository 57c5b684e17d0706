"""A regular package, so that a stray `tests` among the installed ones can't hide it."""
