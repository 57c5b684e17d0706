"""Sets of similar images, coded into one file and out again."""
