"""What is said of a list, as figures and as sentences."""
