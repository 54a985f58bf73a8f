"""The `auto` model: mine the hard rows, race the contenders on them, blend the survivors."""
