"""Draws the figures and fills in the page."""

import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib.style
from jinja2 import Environment, PackageLoader, StrictUndefined

from skysift import Output, installed
from skysift.tables import name_of
from skysift_report.page.answer import tiles
from skysift_report.page.figure_files import save
from skysift_report.page.listing import listing
from skysift_report.plots import diagrams, performance
from skysift_report.plots.canvas import STYLE, Plot
from skysift_report.plots.embedding import tsne
from skysift_report.plots.spectra import stacked_windows
from skysift_report.scene import Scene
from skysift_report.windows import line_windows
from skysift_report.wording import counted, rounded
from skysift_search.run.search import Search

FOR_CLASSES = (
    performance.precision_recall,
    performance.calibration,
    performance.confusion_matrix,
    performance.completeness,
    tsne,
)
# An unlabelled background contains real positives, so plots that count false positives would mislead.
FOR_BACKGROUND = (performance.completeness,)
FOR_VALUES = (performance.predicted_against_true, performance.error_with_depth, tsne)
DIAGRAMS = (diagrams.colour_magnitude, diagrams.teff_logg, diagrams.sky)
# Matches the folders of an absolute path in a TOML string. They are removed, because the page may be shared.
FOLDERS = re.compile(r'(?<=\s)"(/|[A-Z]:\\\\|\\\\)((\\.|[^"\\])*(/|\\\\))?')


class HtmlReport(Output):
    """Writes `report.html`, and each of its figures as `figures/NAME.pdf`."""

    def write(self, search: Search, folder: Path) -> None:
        scene = Scene(search)
        windows = line_windows(scene)
        with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            checks = [draw(scene) for draw in _checks_for(scene)]
            places = [*(draw(scene) for draw in DIAGRAMS), stacked_windows(scene, windows)]
            images = {plot.name: save(plot, folder / "figures") for plot in [*checks, *places] if plot}
        page = _render(
            search,
            tiles=tiles(scene),
            checks=list(filter(None, checks)),
            places=list(filter(None, places)),
            images=images,
            candidates=listing(search.candidates, windows),
            outside=listing(search.selection.outside),
        )
        (folder / "report.html").write_text(page, encoding="utf-8")


def _checks_for(scene: Scene) -> Sequence[Callable[[Scene], Plot | None]]:
    if not scene.is_tested:
        return ()
    if scene.model.has_background:
        return FOR_BACKGROUND
    return FOR_CLASSES if scene.task.classes else FOR_VALUES


def _render(search: Search, **parts: Any) -> str:
    environment = Environment(
        loader=PackageLoader("skysift_report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "rounded": rounded, "shown": format}
    script = files("skysift_report.page").joinpath("templates/sort.js").read_text(encoding="utf-8")
    recipe, pools = search.model.recipe, search.model.recipe.pool.path
    return environment.get_template("report.html").render(
        summary=search.summary(),
        selection=search.selection.summary,
        statement=search.selection.statement,
        warnings=search.selection.warnings,
        recipe=recipe,
        recipe_text=FOLDERS.sub('"', recipe.to_toml()),
        pool=name_of(pools[0]) if len(pools) == 1 else counted(len(pools), "file"),
        metric_meanings={entry.name: entry.record.summary for entry in installed().of_kind("metric")},
        citations={entry.name: entry.record.citation for entry in recipe.entries if entry.record.citation},
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **parts,
    )
