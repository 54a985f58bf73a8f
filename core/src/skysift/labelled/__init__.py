"""The labelled stars: read, prepared and dealt into folds."""
