"""Every choice of a search, validated before any data is read."""
