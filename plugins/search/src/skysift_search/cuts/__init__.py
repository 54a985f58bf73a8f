"""Cuts and formulas over a table's columns, in the spelling of ADQL."""
