"""The arithmetic that the jobs share."""
