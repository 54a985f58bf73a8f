"""Writes `report.html`, a single self-contained page."""
