"""Finds plugins through entry points, and imports what they offer only when it is used."""

import pkgutil
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import pluggy

import skysift.plugins.hookspecs as hookspecs
from skysift.errors import InputError, suggest


class MissingVerb(InputError, AttributeError):
    """`skysift.NAME` belongs to a plugin that is not installed."""


@dataclass(frozen=True)
class Entry:
    """A record, with its kind and the plugin that offers it."""

    kind: str
    plugin: str
    record: hookspecs.Record

    @property
    def name(self) -> str:
        return self.record.name

    def is_called(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()

    def load(self, target: str = "") -> Any:
        """Import the record's target, or another of its references. A recipe loads as its text."""
        target = target or self.record.target
        try:
            if self.kind == "recipe":
                package, _, path = target.partition(":")
                return files(package).joinpath(path).read_text(encoding="utf-8")
            return pkgutil.resolve_name(target)
        except Exception as error:
            raise InputError(
                f"The {self.kind} {self.name} failed to load: {type(error).__name__}: {error}. "
                f"Reinstall the plugin {self.plugin}, or run: skysift plugin check {self.plugin}"
            ) from error


class Registry:
    """Everything the plugins offer. A broken plugin is kept as a cause in `broken`, and stops no other."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.broken: dict[str, str] = {}

    def add(self, plugin: str, load: Callable[[], object]) -> None:
        manager = pluggy.PluginManager("skysift")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(load())
            manager.check_pending()
            offered = [
                Entry(kind, plugin, record)
                for kind, hook in hookspecs.HOOKS.items()
                for records in getattr(manager.hook, hook)()
                for record in records
            ]
            if not all(isinstance(entry.record, hookspecs.Record) for entry in offered):
                raise TypeError("a hook must return a list of skysift.Record")
        except Exception as error:
            self.broken[plugin] = f"{type(error).__name__}: {error}"
        else:
            self.entries += offered

    def of_kind(self, kind: str | None) -> list[Entry]:
        """The entries of one kind, or of all, in the order they are listed."""
        kinds = list(hookspecs.HOOKS)
        if kind is not None:
            spellings = {known: known for known in kinds} | {"feature": "features"}
            if not (known := spellings.get(kind.lower().removesuffix("s"))):
                raise InputError(f"There is no kind {kind!r}. {suggest(kind, kinds)}")
            kinds = [known]
        chosen = [entry for entry in self.entries if entry.kind in kinds]
        return sorted(chosen, key=lambda entry: (kinds.index(entry.kind), entry.name))

    def problem(self, entry: Entry) -> str:
        """Why an entry cannot be used, or nothing."""
        plugins = [other.plugin for other in self.of_kind(entry.kind) if other.is_called(entry.name)]
        if len(plugins) > 1:
            return f"is claimed by the plugins {' and '.join(plugins)}. Uninstall one of them."
        if absent := [module for module in entry.record.requires if find_spec(module) is None]:
            return f"needs {' and '.join(absent)}, which is not installed."
        return ""

    def find(self, kind: str, name: str) -> Entry:
        for entry in self.of_kind(kind):
            if entry.is_called(name):
                if problem := self.problem(entry):
                    raise InputError(f"The {kind} {name} {problem}")
                return entry
        raise self.unknown(kind, name)

    def unknown(self, kind: str | None, name: str) -> InputError:
        """The error for a name nothing offers: what to install, or what may have been meant."""
        what = f"{kind or 'component'} {name!r}"
        if plugin := _first_party_plugin(kind, name):
            if plugin in self.broken:
                return InputError(f"The {what} is in {plugin}, which is broken: {self.broken[plugin]}")
            return InputError(
                f"The {what} is in skysift-{plugin}, which is not installed. "
                f"In the Skysift source folder, run: pip install ./plugins/{plugin}"
            )
        hint = suggest(name, [entry.name for entry in self.of_kind(kind)])
        causes = "".join(f" The plugin {plugin} is broken: {why}." for plugin, why in self.broken.items())
        return InputError(f"There is no {what}. {hint}{causes}")

    def python_verb(self, name: str) -> Any:
        """The function behind a plugin's command, which is `skysift.NAME`."""
        for entry in [] if name.startswith("_") else self.of_kind("command"):
            if entry.record.function and entry.name.replace("-", "_") == name:
                return entry.load(entry.record.function)
        if _first_party_plugin("command", name):
            raise MissingVerb(self.unknown("command", name))
        raise AttributeError(f"module 'skysift' has no attribute {name!r}")


def _first_party_plugin(kind: str | None, name: str) -> str | None:
    plugins = tomllib.loads(files(__package__).joinpath("first_party.toml").read_text(encoding="utf-8"))
    for plugin, offers in plugins.items():
        if any(name.casefold() in names for offered, names in offers.items() if kind in (None, offered)):
            return plugin
    return None


@cache
def installed() -> Registry:
    """The registry of this environment."""
    registry = Registry()
    for point in sorted(entry_points(group="skysift"), key=lambda point: point.name):
        registry.add(point.name, point.load)
    return registry
