"""From a pool's scores to a candidate catalogue, with the purity that the labelled stars can vouch for."""
