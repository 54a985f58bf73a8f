"""A recipe after validation, with each name resolved to its component."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, Generic, TypeVar

from skysift.contracts.component import Component
from skysift.contracts.graph import GraphBuilder
from skysift.contracts.model import Model
from skysift.contracts.options import paths_in
from skysift.contracts.source import Source
from skysift.contracts.steps import Augmenter, FeatureStep, Resampler
from skysift.plugins.registry import Entry, installed
from skysift.recipe.schema import Data, Evaluate, FewExamples, PoolOptions
from skysift.recipe.toml_file import as_toml

C = TypeVar("C", bound=Component, covariant=True)

# The one command whose table a model file holds. Its plugin validates it; without that, it is kept unread.
SELECT = "select"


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
    """Every choice of a search. `load_recipe` makes one, or a changed copy of one."""

    seed: int
    data: Data
    source: Use[Source]
    pool: PoolOptions
    pool_source: Use[Source]
    augment: Use[Augmenter] | None
    features: tuple[Use[FeatureStep], ...]
    resampler: Use[Resampler] | None
    graph: Use[GraphBuilder] | None
    model: Use[Model]
    evaluate: Evaluate
    commands: Mapping[str, Component]
    """The validated tables of plugins' commands, such as `[select]` and `[compare]`."""
    cuts: Mapping[str, Use[FeatureStep]]
    """The steps for `data.where` and `pool.where`, under "data" and "pool", if they are set."""
    few_examples: FewExamples | None
    written: Mapping[str, Any] = field(repr=False, compare=False)
    """The keys as given, before defaults."""
    file: Path | None = None

    @property
    def fixed_steps(self) -> list[FeatureStep]:
        """The cut `data.where`, and the feature steps before the first one that learns."""
        uses = filter(None, [self.cuts.get("data"), *self.features])
        return list(takewhile(lambda step: not step.learns, (use.component for use in uses)))

    @property
    def pool_steps(self) -> list[FeatureStep]:
        """The cut `pool.where`, and the fixed steps."""
        return [*([self.cuts["pool"].component] if "pool" in self.cuts else []), *self.fixed_steps]

    @property
    def learning_steps(self) -> list[FeatureStep]:
        """The other feature steps, which each fold fits for itself."""
        return list(dropwhile(lambda step: not step.learns, (use.component for use in self.features)))

    def columns_needed(self, *, in_pool: bool) -> list[str]:
        """The columns that the cuts and the steps read by name."""
        steps = [*(self.pool_steps if in_pool else self.fixed_steps), *self.learning_steps]
        return list(dict.fromkeys(name for step in steps for name in step.columns_needed()))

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
        """Every path that the recipe reads, itself included. An output must never replace one."""
        components = [use.component for use in (self.pool_source, *self.uses)]
        return paths_in([self.file, self.data, self.pool, self.commands.get(SELECT), components])

    def document(self) -> dict[str, Any]:
        """The resolved recipe, with every default filled in, as JSON values."""
        pool, select = self.pool_source.document(), self.commands.get(SELECT)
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
            SELECT: select.model_dump(mode="json") if select else self.written.get(SELECT, {}),
        }

    def to_toml(self) -> str:
        return as_toml(self.document())
