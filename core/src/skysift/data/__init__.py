"""The values that pass between components."""
