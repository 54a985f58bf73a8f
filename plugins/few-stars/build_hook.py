"""Loads the repository's build hook. In an sdist, that hook takes the place of this file."""

from pathlib import Path
from runpy import run_path

Siblings = run_path(str(Path(__file__).parents[2] / "hatch_build.py"))["Siblings"]
