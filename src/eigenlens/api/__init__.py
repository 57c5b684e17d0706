"""The public functions: paths or arrays in, results out."""
