"""The classes that plugins subclass."""
