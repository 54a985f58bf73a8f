"""Reading a column's cells as numbers, ids, classes, units and positions."""
