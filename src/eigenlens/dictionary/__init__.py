"""PCA dictionaries for image sets: the estimators, their files, and the experiment that compares them."""
