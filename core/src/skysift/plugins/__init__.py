"""Finds the installed plugins and describes what they offer."""
