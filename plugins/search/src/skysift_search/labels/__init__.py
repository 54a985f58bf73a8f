"""Labels stars from lists of known objects and from verdicts, and samples the pool for background."""
