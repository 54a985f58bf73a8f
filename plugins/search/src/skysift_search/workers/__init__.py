"""The processes that score or fit side by side."""
