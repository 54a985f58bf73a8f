"""The whole search, from a recipe to a folder of results."""
