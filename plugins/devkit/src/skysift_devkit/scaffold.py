"""Writes a new plugin's package from the templates."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import NamedTuple

from skysift import InputError, installed, suggest
from skysift.tables import writing_folder


class Kind(NamedTuple):
    hook: str
    component: str
    summary: str
    usage: str
    """The lines of a recipe that use it."""


KINDS = {
    "source": Kind("sources", "Survey", "Photometry from my survey", '[data]\nuse = "{}"'),
    "features": Kind("features", "Curvature", "Differences of adjacent colours", '[[features]]\nuse = "{}"'),
    "graph": Kind("graphs", "Nearest", "Links each star to its nearest", '[graph]\nuse = "{}"'),
    "resampler": Kind("resamplers", "Jitter", "Adds noisy copies of rare stars", '[resampler]\nuse = "{}"'),
    "model": Kind("models", "LeastSquares", "A linear fit with a ridge penalty", '[model]\nuse = "{}"'),
    "metric": Kind("metrics", "TopPurity", "Purity of the best-scored stars", '[evaluate]\nmetrics = ["{}"]'),
}


def new(name: str, kind: str, output: str | Path | None = None) -> Path:
    """Make `output` an installable package that offers one component. Returns the file to edit."""
    if kind not in KINDS:
        raise InputError(f"--kind: there is no template for {kind!r}. {suggest(kind, KINDS)}")
    module = f"skysift_{name.lower().replace('-', '_')}"
    _check_name(name, kind, module)
    folder = Path(output or f"skysift-{name}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists, and may hold your work. Name a new or empty folder with -o.")

    words = KINDS[kind]._asdict() | {"name": name, "kind": kind, "module": module}
    words["usage"] = words["usage"].format(name)
    component = f"src/{module}/{kind}.py"
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": "hooks",
        component: kind,
        f"tests/test_{module}.py": "test",
    }
    with writing_folder(folder) as drafts:
        for path, template in templates.items():
            text = files("skysift_devkit").joinpath(f"templates/{template}.txt").read_text(encoding="utf-8")
            (drafts / path).parent.mkdir(parents=True, exist_ok=True)
            (drafts / path).write_text(Template(text).substitute(words), encoding="utf-8")
    return folder / component


def _check_name(name: str, kind: str, module: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*", name) or len(name) > 40:
        raise InputError(f"{name!r} cannot name a package. Use up to 40 letters, digits and inner hyphens.")
    registry = installed()
    # A recipe turns a step off with "none"; and pip would replace a package of the same name.
    taken = {"none", *(entry.name for entry in registry.of_kind(kind))}
    if name in taken or name.lower() in {entry.plugin for entry in registry.entries} or find_spec(module):
        raise InputError(f"The name {name} is taken by something installed. Choose another, like my-{name}.")
