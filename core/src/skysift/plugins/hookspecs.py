"""The hooks. Each only registers: it returns light records, and imports nothing heavy."""

# mypy: disable-error-code="empty-body"
from dataclasses import dataclass

import pluggy

hookspec = pluggy.HookspecMarker("skysift")
hookimpl = pluggy.HookimplMarker("skysift")
"""Marks a function in a plugin's module of hooks."""


@dataclass(frozen=True)
class Record:
    """One thing a plugin offers. `target` is `module:attribute`, imported on first use."""

    name: str
    summary: str
    target: str
    citation: str = ""
    requires: tuple[str, ...] = ()
    """Top-level modules it needs; without one it is listed as unavailable."""
    function: str = ""
    """For a command, its Python twin as `module:attribute`, which becomes `skysift.<name>`."""
    options: str = ""
    """For a command, the `Component` that validates the recipe table of the same name."""


@hookspec
def skysift_sources() -> list[Record]:
    """Subclasses of `Source`."""


@hookspec
def skysift_labellers() -> list[Record]:
    """Subclasses of `Labeller`."""


@hookspec
def skysift_features() -> list[Record]:
    """Subclasses of `FeatureStep`."""


@hookspec
def skysift_graphs() -> list[Record]:
    """Subclasses of `GraphBuilder`."""


@hookspec
def skysift_resamplers() -> list[Record]:
    """Subclasses of `Resampler` or `Augmenter`."""


@hookspec
def skysift_models() -> list[Record]:
    """Subclasses of `Model`."""


@hookspec
def skysift_metrics() -> list[Record]:
    """Subclasses of `Metric`."""


@hookspec
def skysift_recipes() -> list[Record]:
    """TOML files, with targets of the form `package:folder/file.toml`."""


@hookspec
def skysift_commands() -> list[Record]:
    """Functions with Typer annotations, or `typer.Typer` groups."""


@hookspec
def skysift_executors() -> list[Record]:
    """Subclasses of `Executor`."""


@hookspec
def skysift_outputs() -> list[Record]:
    """Subclasses of `Output`."""


HOOKS = {
    "source": "skysift_sources",
    "labeller": "skysift_labellers",
    "features": "skysift_features",
    "graph": "skysift_graphs",
    "resampler": "skysift_resamplers",
    "model": "skysift_models",
    "metric": "skysift_metrics",
    "recipe": "skysift_recipes",
    "command": "skysift_commands",
    "executor": "skysift_executors",
    "output": "skysift_outputs",
}
