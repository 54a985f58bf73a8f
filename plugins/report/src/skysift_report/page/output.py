"""Draws the figures and fills in the page."""

import warnings
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
from jinja2 import Environment, PackageLoader, StrictUndefined

from skysift import Output, Search, installed
from skysift.tables import name_of
from skysift_report.page.answer import tiles
from skysift_report.page.listing import listing
from skysift_report.plots import diagrams, performance
from skysift_report.plots.canvas import STYLE, Plot
from skysift_report.plots.embedding import tsne
from skysift_report.plots.spectra import stacked_windows
from skysift_report.scene import Scene
from skysift_report.windows import line_windows
from skysift_report.wording import counted, rounded

FOR_CLASSES = (
    performance.precision_recall,
    performance.calibration,
    performance.confusion_matrix,
    performance.completeness,
    tsne,
)
FOR_VALUES = (performance.predicted_against_true, performance.error_with_depth, tsne)
DIAGRAMS = (diagrams.colour_magnitude, diagrams.teff_logg, diagrams.sky)


class HtmlReport(Output):
    """Writes `report.html`, and each of its figures as `figures/NAME.pdf`."""

    def write(self, search: Search, folder: Path) -> None:
        scene = Scene(search)
        windows = line_windows(scene)
        with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            checks = [draw(scene) for draw in (FOR_CLASSES if scene.task.classes else FOR_VALUES)]
            places = [*(draw(scene) for draw in DIAGRAMS), stacked_windows(scene, windows)]
            images = {plot.name: _save(plot, folder) for plot in [*checks, *places] if plot}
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


def _save(plot: Plot, folder: Path) -> str:
    """Write the PDF, and return the same figure as a data URL. Neither holds a date."""
    (folder / "figures").mkdir(exist_ok=True)
    svg = BytesIO()
    plot.figure.get_layout_engine().execute(plot.figure)  # type: ignore[union-attr]
    plot.figure.set_layout_engine(None)  # Or each save would lay it out and draw it once more.
    plot.figure.savefig(svg, format="svg", metadata={"Date": None})
    plot.figure.savefig(folder / "figures" / f"{plot.name}.pdf", metadata={"CreationDate": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"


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
        recipe=recipe,
        pool=name_of(pools[0]) if len(pools) == 1 else counted(len(pools), "file"),
        metric_meanings={entry.name: entry.record.summary for entry in installed().of_kind("metric")},
        citations={use.name: use.entry.record.citation for use in recipe.uses if use.entry.record.citation},
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **parts,
    )
