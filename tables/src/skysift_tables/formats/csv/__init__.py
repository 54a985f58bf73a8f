"""CSV, and other text whose cells are separated by a delimiter or lined up with spaces."""
