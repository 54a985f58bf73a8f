"""The folder that `run` writes. It never holds files of two runs, and the user's own files stay."""

import filecmp
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from skysift import InputError, Recipe, as_toml, is_model_file, read_model_file
from skysift.tables import OutputKind, check_output, checksum, writing
from skysift_search.candidates.selection import is_candidates
from skysift_search.scan.score_tables import is_scores

CANDIDATES, CANDIDATES_OUTSIDE, SCORES = "candidates.fits", "candidates-outside.fits", "scores.parquet"
MODEL, METRICS, REPORT = "model.skysift", "metrics.json", "report.html"
RECIPE, RESOLVED_RECIPE = "recipe.toml", "resolved-recipe.toml"


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    recipe: Recipe

    def check(self) -> None:
        """Refuse a folder in which a file of this run would replace an input or a file of the user's."""
        for file in self._earlier_outputs():
            check_output(file, self.recipe.files)
        for file, kind in self._own_names().items():
            check_output(file, self.recipe.files)
            kind.check(file)

    def write_recipe(self, resolved: Recipe, drafts: Path) -> None:
        """If the folder's `recipe.toml` is the recipe being run, it is an input, and stays as it is."""
        text = resolved.to_toml()
        if not self._holds_the_recipe():
            (drafts / RECIPE).write_text(text, encoding="utf-8")
        elif _text(self.path / RECIPE) != text:
            (drafts / RESOLVED_RECIPE).write_text(text, encoding="utf-8")

    def write_metrics(self, summary: Mapping[str, Any]) -> None:
        with writing(self.path / METRICS) as draft:
            draft.write_text(json.dumps(summary, indent=2), encoding="utf-8")

    def replace_run(self, drafts: Path) -> None:
        """Remove all of the earlier run and only then move the new files in, so that no kill mixes them."""
        # Hours may have passed since the first check.
        self.check()
        files = list(self._own_names())
        for file in [*self._earlier_outputs(), *files]:
            file.unlink(missing_ok=True)
        for file in reversed(files):
            if (drafts / file.name).exists():
                (drafts / file.name).replace(file)

    def withhold_clashes(self, drafts: Path) -> list[str]:
        """Delete and name the drafts of an `Output` that would replace a file of the user's."""
        withheld = []
        for name in checksums(drafts):
            try:
                # The earlier run's files are gone by now, so only an exact copy is no loss.
                OutputKind("run", partial(filecmp.cmp, drafts / name, shallow=False)).check(self.path / name)
            except InputError as refusal:
                logging.getLogger(__name__).warning("%s", refusal)
                (drafts / name).unlink()
                withheld.append(name)
        return withheld

    def _own_names(self) -> dict[Path, OutputKind]:
        """In the order of removal. A file goes before the one that it is recognised by."""
        recognisers = {
            REPORT: lambda path: path in self._earlier_outputs(),
            RECIPE: self._is_resolved_recipe,
            RESOLVED_RECIPE: self._is_resolved_recipe,
            METRICS: lambda path: bool(_read_metrics(path)),
            CANDIDATES_OUTSIDE: is_candidates,
            CANDIDATES: is_candidates,
            SCORES: is_scores,
            MODEL: is_model_file,
        }
        if self._holds_the_recipe():
            del recognisers[RECIPE]
        return {self.path / name: OutputKind("run", recognise) for name, recognise in recognisers.items()}

    def _holds_the_recipe(self) -> bool:
        return self.recipe.file == (self.path / RECIPE).resolve()

    def _is_resolved_recipe(self, path: Path) -> bool:
        """Whether it is, to the letter, the recipe of this run or of the model beside it."""
        text = _text(path)
        return text == self.recipe.to_toml() or text == as_toml(read_model_file(self.path / MODEL)["recipe"])

    def _earlier_outputs(self) -> list[Path]:
        """The files that the earlier run's `Output` plugins wrote, and that are unchanged since."""
        listed = _read_metrics(self.path / METRICS).get("outputs")
        if not isinstance(listed, dict):
            return list(_signed_report(self.path))
        files = {self.path / name: written for name, written in listed.items()}
        inside = [file for file in files if file.resolve().is_relative_to(self.path.resolve())]
        return [file for file in inside if file.is_file() and checksum(file) == files[file]]


def checksums(folder: Path) -> dict[str, str]:
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    return {file.relative_to(folder).as_posix(): checksum(file) for file in files}


def _read_metrics(path: Path) -> dict[str, Any]:
    """Empty unless the file is a run's."""
    try:
        summary = json.loads(path.read_bytes())
    except (OSError, RecursionError, ValueError):
        return {}
    return (
        summary if isinstance(summary, dict) and summary.keys() >= {"versions", "pool", "selection"} else {}
    )


def _signed_report(folder: Path) -> Iterator[Path]:
    """The report and its figures by their titles, for a folder whose `metrics.json` lists no outputs."""
    signatures = {file: f"/Creator (Skysift figure {file.stem})" for file in folder.glob("figures/*.pdf")}
    signatures[folder / REPORT] = "<title>Skysift: "
    for file, signature in signatures.items():
        # A PDF may break its line at any space.
        if file.is_file() and signature in " ".join(_text(file).split()):
            yield file


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
