"""A recipe: every choice of a search, validated whole before any data is read."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import Field, field_validator

from skysift.components import (
    Augmenter,
    Component,
    FeatureStep,
    GraphBuilder,
    Metric,
    Model,
    Resampler,
    Source,
)
from skysift.errors import InputError, suggest
from skysift.labels import Data
from skysift.options import Inputs, validate
from skysift.recipe_file import as_toml, read_recipe_file
from skysift.registry import Entry, installed
from skysift.select_options import Select
from skysift.settings import Settings, as_names, override
from skysift.table_source import CatalogueSource

C = TypeVar("C", bound=Component, covariant=True)


class General(Component):
    seed: int = Field(0, ge=0, lt=2**31 - 1000)
    """Seeds the folds and everything that learns."""


class Pool(Component):
    path: Inputs = ()
    """The stars to search. `use` names another source for them; any other key overrides its option."""


class Evaluate(Component):
    folds: int = Field(5, ge=2, le=100)
    """Stratified folds, grouped by star. Their models together are the trained model."""
    holdout: float = Field(0, ge=0, lt=1)
    """A share of stars (0.3 for 7:3) to set aside and score once, in place of scoring the folds."""
    validation: float = Field(0.15, gt=0, le=0.5)
    """The share of each fold's training stars that a model may use for early stopping."""
    calibrate: bool = True
    """False keeps the model's own probabilities, skewed by any resampling, as most papers report them."""
    interval: float = Field(0.9, gt=0, lt=1)
    """For regression, the share of true values that the prediction interval should hold."""
    metrics: tuple[str | dict[str, Any], ...] = ()
    """What to report: names, or tables with `use` and options. By default, the usual ones for the task."""

    @field_validator("metrics", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return as_names(value) if isinstance(value, str) else [value] if isinstance(value, Mapping) else value


@dataclass(frozen=True)
class Use(Generic[C]):
    """A component with its options, and the name it was asked for by."""

    entry: Entry
    component: C

    @property
    def name(self) -> str:
        return self.entry.name

    def document(self) -> dict[str, Any]:
        return {"use": self.name, **self.component.model_dump(mode="json")}


@dataclass(frozen=True)
class Recipe:
    seed: int
    data: Data
    source: Use[Source]
    pool: Pool
    pool_source: Use[Source]
    augment: Use[Augmenter] | None
    features: tuple[Use[FeatureStep], ...]
    resampler: Use[Resampler] | None
    graph: Use[GraphBuilder] | None
    model: Use[Model]
    evaluate: Evaluate
    select: Select
    commands: Mapping[str, Component]
    """The validated tables of plugins' commands, such as `[compare]`."""
    written: Mapping[str, Any] = field(repr=False, compare=False)
    """The keys as given, before defaults."""
    file: Path | None = None

    def with_settings(self, settings: Settings) -> "Recipe":
        return parse_recipe(self.written, settings, self.file)

    @property
    def uses(self) -> list[Use[Component]]:
        """Every component, in the order the data meets them."""
        steps = [self.source, self.augment, *self.features, self.resampler, self.graph, self.model]
        return [step for step in steps if step]

    @property
    def entries(self) -> list[Entry]:
        """What `uses` names, and any models inside the model."""
        inner = [installed().find("model", name) for name in self.model.component.inner_models()]
        return [*(use.entry for use in self.uses), *inner]

    @property
    def files(self) -> list[Path]:
        """Every path the recipe reads, itself included: what an output must never replace."""
        parts = [self.data, self.pool, self.select, self.pool_source.component]
        options = [dict(part) for part in [*parts, *(use.component for use in self.uses)]]
        return _paths_in([self.file, options])

    def document(self) -> dict[str, Any]:
        """The resolved recipe, with every default filled in, as JSON values."""
        pool = self.pool_source.document()
        optional = {"augment": self.augment, "resampler": self.resampler, "graph": self.graph}
        return {
            "seed": self.seed,
            "data": self.source.document() | self.data.model_dump(mode="json"),
            "pool": self.pool.model_dump(mode="json")
            | {key: pool[key] for key in self.written.get("pool", {}) if key in pool},
            "features": [step.document() for step in self.features],
            **{place: use.document() for place, use in optional.items() if use},
            "model": self.model.document(),
            "evaluate": self.evaluate.model_dump(mode="json"),
            "select": self.select.model_dump(mode="json"),
        }

    def to_toml(self) -> str:
        return as_toml(self.document())


def load_recipe(
    recipe: "str | Path | Mapping[str, Any] | Recipe", settings: Settings | None = None
) -> Recipe:
    """Validate a TOML file, a built-in name or a dict, with `settings` overriding its keys."""
    if isinstance(recipe, Recipe):
        return recipe.with_settings(settings) if settings else recipe
    if isinstance(recipe, Mapping):
        return parse_recipe(recipe, settings)
    path = Path(recipe)
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"{recipe}: no such recipe file. `skysift init` writes one.")
        return parse_recipe(tomllib.loads(installed().find("recipe", path.name).load()), settings)
    return parse_recipe(read_recipe_file(path), settings, path.resolve())


def stored_recipe(document: Mapping[str, Any]) -> Recipe:
    """A model file's recipe. It lists every option, so one that it lacks was added after it was trained."""
    steps = [
        {**installed().find("features", step["use"]).load().in_older_models, **step}
        for step in document["features"]
    ]
    return parse_recipe({**document, "features": steps}, None)


def parse_recipe(document: Mapping[str, Any], settings: Settings | None, file: Path | None = None) -> Recipe:
    lasting = ["pool.path", *(f"data.{key}" for key in Data.model_fields)]
    written = override(document, settings or {}, lasting)
    commands = {entry.name: entry for entry in installed().of_kind("command") if entry.record.options}
    tables = ["data", "pool", "augment", "features", "resampler", "graph", "model", "evaluate", "select"]
    tables += commands
    general = validate(General, {key: written[key] for key in written if key not in tables}, "", tables)

    def table(name: str) -> dict[str, Any]:
        if not isinstance(value := written.get(name, {}), Mapping):
            raise InputError(f"{name}: must be a table, written [{name}].")
        return dict(value)

    def optional(place: str, kind: str, contract: Any, default: str = "") -> Any:
        value = written.get(place) or default or "none"
        name = value.get("use") if isinstance(value, Mapping) else value
        return None if str(name).casefold() == "none" else choose(kind, contract, value, place)

    source_options, pool_options = {"use": "table"} | table("data"), table("pool")
    data = {key: source_options.pop(key) for key in Data.model_fields if key in source_options}
    source: Use[Source] = choose("source", Source, source_options, "data", Data.model_fields)
    pool = validate(Pool, {"path": pool_options.pop("path", ())}, "pool")
    if source.entry.is_called(str(pool_options.setdefault("use", source.name))):
        pool_options = _inherit(dict(source.component.for_pool()), pool_options)
    steps = written.get("features")
    if not steps or not isinstance(steps, list):
        raise InputError("features: list at least one step, each written [[features]].")
    model: Use[Model] = choose("model", Model, written.get("model", {}), "model")
    recipe = Recipe(
        seed=general.seed,
        data=validate(Data, data, "data"),
        source=source,
        pool=pool,
        pool_source=choose("source", Source, pool_options, "pool", Pool.model_fields),
        augment=optional("augment", "resampler", Augmenter),
        features=tuple(
            _choose_step(step, f"features.{at}", source.component) for at, step in enumerate(steps)
        ),
        resampler=optional("resampler", "resampler", Resampler),
        graph=optional("graph", "graph", GraphBuilder, model.component.default_graph),
        model=model,
        evaluate=validate(Evaluate, table("evaluate"), "evaluate"),
        select=validate(Select, table("select"), "select"),
        commands={
            name: validate(entry.load(entry.record.options), table(name), name)
            for name, entry in commands.items()
            if name in written
        },
        written=written,
        file=file,
    )
    _check_fit(recipe)
    return recipe


def choose(kind: str, contract: Any, table: Any, place: str, siblings: Any = ()) -> Use[Any]:
    """The component that a recipe table asks for; a bare name stands for `{use = name}`."""
    options = dict(table) if isinstance(table, Mapping) else {"use": table}
    if not isinstance(name := options.pop("use", None), str):
        names = [entry.name for entry in installed().of_kind(kind)]
        raise InputError(f"{place}.use: name a {kind}. {suggest('', names)}")
    try:
        entry = installed().find(kind, name.strip())
        component = entry.load()
    except InputError as error:
        raise InputError(f"{place}.use: {error}") from None
    if not (isinstance(component, type) and issubclass(component, contract)):
        raise InputError(f"{place}.use: {name} is no {contract.__name__}. See `skysift describe {name}`.")
    return Use(entry, validate(component, options, place, siblings))


def _choose_step(table: Any, place: str, source: Source) -> Use[FeatureStep]:
    """A feature step, whose unset options may be settled by the source's survey."""
    use: Use[FeatureStep] = choose("features", FeatureStep, table, place)
    implied = source.step_defaults.get(use.name, {}) if isinstance(source, CatalogueSource) else {}
    unset = {key: value for key, value in implied.items() if key not in use.component.model_fields_set}
    return replace(use, component=use.component.model_copy(update=unset))


def _inherit(inherited: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The pool's options over the source's. A table given for a list of names renames only some of them."""
    options = inherited | given
    for key, renamed in given.items():
        if isinstance(renamed, Mapping) and isinstance(names := inherited.get(key), tuple) and names:
            if (stray := next((name for name in renamed if name not in names), None)) is not None:
                raise InputError(f"pool.{key}.{stray}: is not among data.{key}. {suggest(stray, names)}")
            options[key] = {name: renamed.get(name, name) for name in names}
    return options


def _check_fit(recipe: Recipe) -> None:
    """Refuse components that cannot work together."""
    takes, model = recipe.model.component.fit_inputs(), recipe.model.name
    if recipe.resampler and recipe.resampler.component.sets_weights and "sample_weight" not in takes:
        raise InputError(
            f"resampler.use: {recipe.resampler.name} sets weights, which {model} cannot take. "
            "Use smote, undersample or another model."
        )
    if "graph" in takes and not recipe.graph:
        raise InputError(f"graph.use: {model} needs a graph. `skysift list graph` shows the builders.")
    if recipe.graph and "graph" not in takes:
        raise InputError(f"graph.use: {model} takes no graph. Set graph.use=none, or use a graph model.")
    if taken := sorted(Data.model_fields.keys() & type(recipe.source.component).model_fields):
        raise InputError(
            f"data.use: {recipe.source.name} has an option {taken[0]}, a key that [data] itself uses. "
            "Its plugin must rename it."
        )
    for metric in recipe.evaluate.metrics:
        choose("metric", Metric, metric, "evaluate.metrics")


def _paths_in(node: Any) -> list[Path]:
    if isinstance(node, Mapping):
        node = list(node.values())
    if isinstance(node, list | tuple):
        return [path for value in node for path in _paths_in(value)]
    return [node] if isinstance(node, Path) else []
