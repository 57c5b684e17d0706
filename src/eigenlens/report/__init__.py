"""Results turned into things to look at."""
