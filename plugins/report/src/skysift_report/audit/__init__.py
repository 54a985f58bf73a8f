"""Checks for anything that could make a score look better than a real search would achieve."""
