"""Runs every cell of a comparison on the same stars and folds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from skysift import InputError, Recipe, Settings, chosen_metrics, load_recipe, progress
from skysift_tuning.compare.options import Compare
from skysift_tuning.fitter import Fitter
from skysift_tuning.pairing import Measured
from skysift_tuning.readings import Reading, on_common_stars, preparation_of, read
from skysift_tuning.variants import Fit, Variant, describe_failure


@dataclass
class Cell:
    """One combination of settings in the grid, and its results."""

    labels: dict[str, str]
    settings: Settings
    failure: str = ""
    seconds: float = 0
    """The time taken to fit and score all the folds."""
    resumed: bool = False
    metrics: dict[str, float] = field(default_factory=dict)
    headline: Measured = field(init=False)

    @property
    def name(self) -> str:
        return " / ".join(self.labels.values())

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        """Record any exception as this cell's failure, so that the other cells can continue."""
        try:
            yield
        except Exception as error:
            self.failure = describe_failure(error)


class Study:
    """Checks the cells and reads their stars. A cell that fails records why, and the others continue."""

    def __init__(self, recipe: Recipe, options: Compare) -> None:
        self.cells = [Cell(labels, settings) for labels, settings in options.cells()]
        if len(self.cells) < 2:
            raise InputError(
                "compare: nothing to compare. Add --vary model.use=lightgbm,svm, or a [compare.grid] table."
            )
        sharing: dict[str, list[tuple[Cell, Recipe]]] = {}
        for cell in self.cells:
            with cell.recording_failure():
                varied = vary(recipe, cell.settings)
                sharing.setdefault(preparation_of(varied), []).append((cell, varied))
        readings = self._read(sharing)
        self._require_a_working_cell()
        self.stars_read = max(np.count_nonzero(reading.rows_by_star) for reading in readings.values())
        self.variants: list[tuple[Cell, Variant]] = []
        for key, reading in zip(readings, on_common_stars(list(readings.values())), strict=True):
            for cell, varied in sharing[key]:
                with cell.recording_failure():
                    variant = Variant(varied, reading)
                    _ = variant.pipeline  # Refuses a model that does not suit the task.
                    self.variants.append((cell, variant))
        self._require_a_working_cell()
        self._require_identical_folds()
        self.first = self.variants[0][1]
        self.metrics = chosen_metrics(recipe, self.first.reading.labelled.task)

    @property
    def stars(self) -> int:
        return int(np.count_nonzero(self.first.reading.rows_by_star))

    def run(self, fitter: Fitter) -> None:
        jobs = [job for _, variant in self.variants for job in variant.jobs]
        fits = progress(fitter.fit(jobs), "Fitting the cells' folds", len(jobs))
        for cell, variant in self.variants:
            self._measure(cell, variant, list(islice(fits, len(variant.jobs))))
        next(fits, None)  # Exhaust the iterator, so that the progress bar closes.
        self._require_a_working_cell()

    def _measure(self, cell: Cell, variant: Variant, fits: list[Fit]) -> None:
        cell.failure = next((fit.failure for fit in fits if fit.failure), "")
        if cell.failure:
            return
        # Use the median time of the folds, because a worker's first fit also imports the model's library.
        cell.seconds = len(fits) * float(np.median([fit.seconds for fit in fits]))
        cell.resumed = all(fit.resumed for fit in fits)
        with cell.recording_failure():
            evaluation = variant.evaluation(fits)
            cell.metrics = {name: one.measure(evaluation.predictions) for name, one in self.metrics.items()}
            cell.headline = Measured.of(evaluation, next(iter(self.metrics.values())))

    def _read(self, sharing: dict[str, list[tuple[Cell, Recipe]]]) -> dict[str, Reading]:
        readings = {}
        for key, ((first, recipe), *others) in sharing.items():
            with first.recording_failure():
                readings[key] = read(recipe)
            for cell, _ in others:
                cell.failure = first.failure
        return readings

    def _require_a_working_cell(self) -> None:
        if all(cell.failure for cell in self.cells):
            raise InputError("\n".join(islice(dict.fromkeys(cell.failure for cell in self.cells), 5)))

    def _require_identical_folds(self) -> None:
        def tested(variant: Variant) -> tuple[object, ...]:
            labelled, recipe = variant.reading.labelled, variant.recipe
            rows = labelled.scored
            arrays = labelled.y[rows].tobytes(), variant.pipeline.fold[rows].tobytes()
            return labelled.stars.id.filter(rows), *arrays, labelled.task, recipe.seed

        (first, variant), *others = self.variants
        wanted = tested(variant)
        for cell, variant in others:
            if tested(variant) != wanted:
                raise InputError(
                    f"compare: {first.name} and {cell.name} differ in their stars, labels or folds, "
                    "so their scores do not compare. Run one study for each, with --set."
                )


def vary(recipe: Recipe, settings: Settings) -> Recipe:
    """Apply the settings to the recipe. If the new model takes no graph, the recipe's graph is dropped."""
    try:
        return load_recipe(recipe, settings)
    except InputError:
        if recipe.graph and not any(key.startswith("graph") for key in settings):
            with suppress(InputError):
                return load_recipe(recipe, {**settings, "graph": "none"})
        raise
