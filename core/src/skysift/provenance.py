"""What went into a result: versions and input hashes. No clock, so that equal runs write equal files."""

from collections.abc import Sequence
from importlib.metadata import distribution, entry_points
from pathlib import Path
from re import match

from skysift.output_kinds import checksum
from skysift.recipe import Recipe
from skysift.tables import Input, name_of

MOST_HASHED_FILES = 100


def versions(recipe: Recipe) -> dict[str, str]:
    """Of the core, the plugins in use and the libraries they depend on."""
    plugins = {"core", *(entry.plugin for entry in recipe.entries)}
    found = {}
    for point in entry_points(group="skysift"):
        if point.name in plugins and point.dist:
            needs = [match(r"[\w.-]+", line) for line in point.dist.requires or () if ";" not in line]
            for name in [point.dist.name, *(need[0] for need in needs if need)]:
                found[name] = distribution(name).version
    return dict(sorted(found.items()))


def describe_inputs(inputs: Sequence[Input]) -> list[dict[str, str]]:
    """The first inputs' names and, for files, their SHA-256."""
    described = []
    for one in inputs[:MOST_HASHED_FILES]:
        described.append({"name": name_of(one)})
        if isinstance(one, Path) and one.is_file():
            described[-1]["sha256"] = checksum(one)
    return described
