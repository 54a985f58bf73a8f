"""Proposes the settings to try. The same seed gives the same sequence, which lets a search resume."""

from collections.abc import Iterator
from itertools import count
from math import prod

import numpy as np
import optuna

from skysift import InputError, Settings
from skysift_tuning.tune.options import DEFAULT_TRIALS, Tune
from skysift_tuning.tune.space import Choices, Space

MOST_IN_A_WHOLE_GRID = 10_000


class Proposals:
    count: int | None
    """The number of trials, or None if only time limits them."""

    def __init__(self, options: Tune, space: Space, seed: int) -> None:
        self.space, self.seed = space, seed
        self.grid = {key: values.grid(options.points) for key, values in space.items()}
        size = prod(map(len, self.grid.values()))
        # A small set of choices is searched as a grid, because TPE would keep proposing the same ones.
        only_lists = all(isinstance(values, Choices) for values in space.values())
        self.is_grid = options.method == "grid" or (only_lists and size <= (options.trials or DEFAULT_TRIALS))
        if not self.is_grid:
            self.count = options.trials or (None if options.seconds else DEFAULT_TRIALS)
        elif size <= MOST_IN_A_WHOLE_GRID or options.trials or options.seconds:
            self.count = min(size, options.trials or MOST_IN_A_WHOLE_GRID)
        else:
            raise InputError(
                f"tune: a grid of {size:,} points, over {MOST_IN_A_WHOLE_GRID:,}. Give --trials or --seconds."
            )

    def ask(self, study: optuna.Study) -> Iterator[tuple[optuna.Trial, Settings]]:
        if self.is_grid:
            shape = [len(values) for values in self.grid.values()]
            for at in np.random.default_rng(self.seed).choice(prod(shape), self.count or 0, replace=False):
                places = zip(self.grid, np.unravel_index(at, shape), strict=True)
                yield study.ask(), {key: self.grid[key][place] for key, place in places}
        else:
            trials = range(self.count) if self.count else count()
            for _ in trials:
                asked = study.ask()
                yield asked, {key: values.draw(asked, key) for key, values in self.space.items()}
