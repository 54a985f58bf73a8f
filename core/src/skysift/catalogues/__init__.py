"""From a table's columns to stars and their first features."""
