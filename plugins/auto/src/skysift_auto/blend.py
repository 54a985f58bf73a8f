"""Scores stars with what one fold of `auto` chose."""

import numpy as np

from skysift import State, Task, estimator_scores
from skysift_auto.candidates import Choice
from skysift_auto.views import Views


class Blend:
    """A weighted mean of margins, or of values."""

    def __init__(self, state: State, task: Task) -> None:
        self.task, self.views = task, Views(state["views"], task)
        choices = [Choice(**choice) for choice in state["choices"]]
        total = sum(choice.weight for choice in choices)
        self.wanted = {view for choice in choices for view in choice.views}
        self.parts = [
            (choice, choice.weight / total, [choice.component.load(fit, task) for fit in fits])
            for choice, fits in zip(choices, state["fits"], strict=True)
        ]

    def predict(self, x: np.ndarray) -> np.ndarray:
        views, terms = self.views.of(x, self.wanted), []
        for choice, weight, bags in self.parts:
            shown = choice.matrix(views)
            terms += [weight / len(bags) * estimator_scores(bag, self.task, shown) for bag in bags]
        # np.sum would add one star's terms in another order than many stars'.
        return sum(terms[1:], terms[0])

    decision_function = predict
