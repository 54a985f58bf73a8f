"""Turns the keys of a recipe into a `Recipe`, or into one error that names the bad key."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from skysift.catalogues.catalogue_source import CatalogueSource
from skysift.contracts.component import validate
from skysift.contracts.graph import GraphBuilder
from skysift.contracts.model import Metric, Model
from skysift.contracts.source import Source
from skysift.contracts.steps import Augmenter, FeatureStep, Resampler
from skysift.errors import InputError, suggest
from skysift.plugins.registry import installed
from skysift.recipe.resolved import SELECT, Recipe, Use
from skysift.recipe.schema import Data, Evaluate, General, PoolOptions
from skysift.recipe.settings import Settings, override
from skysift.recipe.toml_file import read_recipe_file

RecipeLike = str | Path | Mapping[str, Any] | Recipe
"""A TOML file, the name of a built-in recipe, a dict of the same shape, or a `Recipe`."""


def load_recipe(
    recipe: RecipeLike, settings: Settings | None = None, *, data: Any = None, pool: Any = None
) -> Recipe:
    """Validate a recipe, with `settings` overriding its keys. `data` and `pool` stand for their `path`."""
    paths = {f"{name}.path": one for name, one in {"data": data, "pool": pool}.items() if one is not None}
    settings = {**(settings or {}), **paths}
    if isinstance(recipe, Recipe):
        return parse_recipe(recipe.written, settings, recipe.file) if settings else recipe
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
    # These keys do not belong to a source, so they stay when a setting chooses another one.
    lasting = ["pool.path", "pool.where", *(f"data.{key}" for key in Data.model_fields)]
    written = override(document, settings or {}, lasting)
    if any(key.split(".")[0] in ("model", "graph", "resampler", "augment") for key in settings or ()):
        written.pop("few_examples", None)
    commands = {entry.name: entry for entry in installed().of_kind("command") if entry.record.options}
    tables = ["data", "pool", "augment", "features", "resampler", "graph", "model", "evaluate"]
    tables += dict.fromkeys([SELECT, *commands])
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
    own = {key: pool_options.pop(key) for key in PoolOptions.model_fields if key in pool_options}
    pool = validate(PoolOptions, own, "pool")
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
        pool_source=choose("source", Source, pool_options, "pool", PoolOptions.model_fields),
        augment=optional("augment", "resampler", Augmenter),
        features=tuple(
            _choose_step(step, f"features.{at}", source.component) for at, step in enumerate(steps)
        ),
        resampler=optional("resampler", "resampler", Resampler),
        graph=optional("graph", "graph", GraphBuilder, model.component.default_graph),
        model=model,
        evaluate=validate(Evaluate, table("evaluate"), "evaluate"),
        commands={
            name: validate(entry.load(entry.record.options), table(name), name)
            for name, entry in commands.items()
            if name in written or name == SELECT
        },
        cuts={
            place: choose("features", FeatureStep, {**cut, "flag": f"{place}_cut"}, f"{place}.where")
            for place in ("data", "pool")
            if (cut := {"use": "where", "condition": table(place).get("where")})["condition"]
        },
        few_examples=general.few_examples,
        written=written,
        file=file,
    )
    _check_compatible(recipe)
    return recipe


def for_examples(recipe: Recipe, positives: int) -> Recipe:
    """The recipe with the model that `[few_examples]` gives for so many positives."""
    if not (few := recipe.few_examples):
        return recipe
    # From 20 positives, confirmed negatives give a purity forecast, which is made for a mean of fold models.
    is_few = positives < (few.below if recipe.data.has_background else min(few.below, 20))
    if is_few and any(entry.name == few.model.get("use") for entry in installed().of_kind("model")):
        return load_recipe(recipe, {"model": few.model, "graph": "none", "resampler": "none"})
    return replace(recipe, few_examples=None)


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
    """A feature step. The source's `step_defaults` fill in the options that the recipe leaves unset."""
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


def _check_compatible(recipe: Recipe) -> None:
    """Refuse components that cannot work together."""
    takes, model = recipe.model.component.fit_inputs(), recipe.model.name
    if recipe.resampler and recipe.resampler.component.sets_weights and "sample_weight" not in takes:
        raise InputError(
            f"resampler.use: {recipe.resampler.name} sets weights, which {model} cannot take. "
            "Use smote, undersample or another model."
        )
    if recipe.resampler and "observed" in takes:
        raise InputError(f"resampler.use: {model} balances the classes itself. Set resampler=none.")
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
