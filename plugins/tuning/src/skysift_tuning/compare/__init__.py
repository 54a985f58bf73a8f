"""`compare`: a grid of variants on identical folds."""
