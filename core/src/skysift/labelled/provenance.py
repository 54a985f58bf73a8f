"""What went into a model. It records no clock time, so that equal runs write equal files."""

import re
from dataclasses import dataclass
from importlib.metadata import distribution, entry_points

from skysift.recipe.resolved import Recipe


@dataclass(frozen=True)
class Provenance:
    """The software, and what was read, flagged and left out of the labelled stars."""

    versions: dict[str, str]
    """Empty until the training ends, since a model may choose other models as it goes."""
    inputs: list[dict[str, str]]
    notes: list[str]
    rows: int
    used: int
    flags: dict[str, int]
    positives: int
    positives_lost: int
    """The known positives that a cut or a fatal flag keeps from being scored. They lower the completeness."""


def versions(recipe: Recipe) -> dict[str, str]:
    """The versions of the Skysift packages that a search with this recipe uses, and of their libraries."""
    plugins = {"core", "search", *(entry.plugin for entry in recipe.entries)}
    packages = [point.dist for point in entry_points(group="skysift") if point.name in plugins and point.dist]
    found: dict[str, str] = {}
    for package in [distribution("skysift-tables"), *packages]:
        needs = [re.split(r"[^\w.-]", line)[0] for line in package.requires or () if ";" not in line]
        found |= {name: distribution(name).version for name in [package.name, *needs]}
    return dict(sorted(found.items()))
