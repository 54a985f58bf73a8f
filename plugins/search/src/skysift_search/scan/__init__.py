"""Scores every row of a pool."""
