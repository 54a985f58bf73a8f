"""What a search found, scored once on the stars that it never saw."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from skysift import Recipe, chosen_metrics, load_recipe
from skysift_tuning.keys import spelled
from skysift_tuning.pairing import Measured, difference
from skysift_tuning.tune.search import Search

HEADING = "# Tuned by `skysift tune`."


class Tuned:
    def __init__(self, recipe: Recipe, search: Search) -> None:
        self.search, self.settings = search, search.best.trial.settings
        self.recipe = load_recipe(recipe, self.settings)
        tuned, plain = (one.variant.evaluation(one.fits) for one in (search.best, search.plain))
        self.stars = len(set(tuned.star))
        self.metrics = tuned.measure(chosen_metrics(recipe, tuned.predictions.task))
        self.before = Measured.of(plain, search.metric)
        self.gain = difference(Measured.of(tuned, search.metric), self.before, [self.before])

    @property
    def conclusion(self) -> str:
        name, gain = self.search.name, self.gain
        score = "{value:.4f} ({low:.4f} to {high:.4f})".format(**self.metrics[name])
        unseen = f"On {self.stars:,} stars that the search never saw, {name} is {score}"
        if not self.settings:
            return f"{unseen}. No trial beat the recipe as it stands."
        better = (gain.value > 0) == self.search.metric.higher_is_better
        if not gain.is_clear:
            verdict = "no clear difference"
        else:
            verdict = "clearly better" if better else "clearly WORSE"
        return (
            f"{unseen}, against {self.before.value:.4f} untuned: "
            f"{verdict} ({gain.value:+.4f}, from {gain.low:+.4f} to {gain.high:+.4f})."
        )

    def summary(self) -> dict[str, Any]:
        trials = self.search.trials[1:]
        return {
            "metrics": self.metrics,
            "metric": self.search.name,
            "untuned": self.before.value,
            "difference": asdict(self.gain),
            "settings": dict(self.settings),
            "trials": dict(Counter(trial.state for trial in trials)),
            "resumed": sum(trial.resumed for trial in trials),
            "conclusion": self.conclusion,
        }

    def table(self) -> pa.Table:
        return pa.Table.from_pylist(
            [
                {"trial": at, "state": trial.state, "search_score": trial.score, "folds": trial.folds}
                | {key: spelled(trial.settings.get(key, "")) for key in self.search.proposals.space}
                | {"seconds": trial.seconds, "cause": trial.cause}
                for at, trial in enumerate(self.search.trials)
            ]
        )

    def to_toml(self) -> str:
        return (
            f"{HEADING} {self.conclusion}\n"
            "# Quote that score: `evaluate` on the same stars will flatter these options a little.\n"
            f"{self.recipe.to_toml()}"
        )
