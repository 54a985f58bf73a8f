"""Forecasts or measures a list's purity, and checks whether the data support the figure."""
