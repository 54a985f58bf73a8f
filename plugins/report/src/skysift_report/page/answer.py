"""The headline numbers at the top of the page."""

from dataclasses import dataclass

from skysift_report.scene import Scene
from skysift_report.wording import counted, percent, rounded
from skysift_search.purity.estimate import Estimate
from skysift_search.summary.record import SelectionSummary


@dataclass(frozen=True)
class Tile:
    question: str
    answer: str
    """Empty if no answer can be given."""
    meaning: str
    interval: str = ""
    gauge: Estimate | None = None
    """A share, with the ends of its interval."""


def tiles(scene: Scene) -> list[Tile]:
    return _for_classes(scene) if scene.task.classes else _for_values(scene)


def _for_classes(scene: Scene) -> list[Tile]:
    selection, listed = scene.selection, len(scene.search.candidates)
    finds, known = selection.true_finds, selection.known
    noun = "new candidate" if selection.new == 1 else "new candidates"
    count = Tile(
        "How many?",
        f"{selection.new:,}",
        noun + (f", and {known:,} already known" if known else ""),
        f"about {finds.value:,.0f} real ({finds.low:,.0f} to {finds.high:,.0f})" if finds else "",
    )
    why_not = "The reason is below." if listed else "The list is empty."
    if measured := selection.measured_purity:
        basis = f"of them are real, as measured by {counted(measured.observed, 'verdict')}"
    else:
        basis = "of them are forecast to be real"
    complete = "of the real ones are listed, if they are like your known stars"
    return [
        count,
        _share("How pure?", selection.purity, basis, _next_step(selection) or why_not),
        _share("How complete?", selection.completeness, complete, why_not),
    ]


def _next_step(selection: SelectionSummary) -> str:
    advised = selection.new and selection.searched and selection.verdicts_advised
    return f"Observe {counted(advised, 'random candidate')} to measure it." if advised else ""


def _for_values(scene: Scene) -> list[Tile]:
    metrics, pool = scene.model.metrics, scene.search.pool
    listed = counted(len(scene.search.candidates), "star")
    found = [Tile("How many?", f"{pool.scored:,}", f"values of {scene.target}", f"{listed} on the list")]
    if error := metrics.get("mae"):
        constant = metrics.get("constant-mae")
        meaning = "mean error on labelled stars" + (
            f"; a constant gives {rounded(constant['value'])}" if constant else ""
        )
        interval = f"95% interval: {rounded(error['low'])} to {rounded(error['high'])}"
        found.append(Tile("How accurate?", rounded(error["value"]), meaning, interval))
    if coverage := metrics.get("coverage"):
        meaning = f"of true values lie in their {scene.model.recipe.evaluate.interval:.0%} interval"
        found.append(_share("How sure?", Estimate(**coverage), meaning))
    return found


def _share(question: str, estimate: Estimate | None, meaning: str, why_not: str = "") -> Tile:
    if not estimate:
        return Tile(question, "", why_not)
    interval = f"95% interval: {percent(estimate.low)} to {percent(estimate.high)}"
    return Tile(question, percent(estimate.value), meaning, interval, estimate)
