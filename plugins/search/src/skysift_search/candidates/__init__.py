"""From a pool's scores to the list of candidates."""
