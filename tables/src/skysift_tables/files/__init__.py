"""Finding, unpacking and safely replacing files, whatever they hold."""
