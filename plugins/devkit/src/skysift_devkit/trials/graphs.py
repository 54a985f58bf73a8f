"""The trial of a graph builder."""

import json
from typing import Any

import numpy as np

from skysift import Sample, StarGraph
from skysift_devkit.comparison import require_same
from skysift_devkit.declarations import rebuilt
from skysift_devkit.promises import require
from skysift_devkit.trials.trial import Trial, in_chunks, through_a_file


class GraphTrial(Trial):
    def inputs(self) -> dict[str, Any]:
        return {"sample": self.split.sample(), "x": self.split.unseen.matrix.copy()}

    def run(self, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
        sample: Sample = inputs["sample"]
        self.graph = self.component.build(sample, self.split.context())
        require(isinstance(self.graph, StarGraph), "build returns no StarGraph.", "Subclass StarGraph.")
        return _tables(self.graph, inputs["x"])

    def rerun(self) -> dict[str, np.ndarray]:
        graph = self.component.build(self.split.sample(), self.split.context())
        return _tables(graph, self.inputs()["x"])

    def check_output(self) -> None:
        known = len(self.split.training)
        for name, rows in {"neighbours": known, "link": len(self.split.unseen)}.items():
            table = self.result[name]
            require(
                table.ndim == 2 and len(table) == rows and table.dtype.kind == "i",
                f"{name} gives {table.dtype} of shape {table.shape}, for {rows} stars.",
                "Give an integer table with a row for each star.",
            )
            require(
                ((table >= -1) & (table < known)).all(),
                f"{name} points outside the training rows.",
                "List training rows only, and pad with -1. New stars never hear from each other.",
            )
            require((table >= 0).any(), f"{name} gives no edge at all.", "Link stars, or give an example.")
        json.dumps(self.graph.summary(), default=np.generic.item)

    def check_saving(self) -> None:
        loaded = rebuilt(self.component).load(through_a_file(self.graph.save()))
        require_same(self.result, _tables(loaded, self.inputs()["x"]), "The loaded graph has other edges")

    def check_chunks(self) -> None:
        x = self.split.unseen.matrix
        order, parts = in_chunks(lambda rows: self.graph.link(x[rows]), len(x))
        require_same(self.result["link"][order], np.concatenate(parts), "Smaller chunks get other neighbours")


def _tables(graph: StarGraph, x: np.ndarray) -> dict[str, np.ndarray]:
    return {"neighbours": np.asarray(graph.neighbours), "link": np.asarray(graph.link(x))}
