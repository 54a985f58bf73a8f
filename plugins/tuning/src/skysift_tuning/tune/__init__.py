"""`tune`: a search of the options, scored on stars that it never saw."""
