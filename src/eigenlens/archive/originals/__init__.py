"""The files that an archive stands for: their samples as stored, all else that they hold, and how to write them."""
