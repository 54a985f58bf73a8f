"""`skysift.compare`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skysift import OutputKind, RecipeLike, Settings, load_recipe, validate
from skysift.tables import check_output, open_catalogues, to_astropy, write_table, writing_folder
from skysift_tuning.compare.latex import latex_table
from skysift_tuning.compare.leaderboard import Leaderboard
from skysift_tuning.compare.options import Compare
from skysift_tuning.compare.study import Study
from skysift_tuning.fitter import Fitter

if TYPE_CHECKING:
    from astropy.table import Table

CSV, LATEX, PLOT = FILES = "leaderboard.csv", "leaderboard.tex", "leaderboard.png"


def _is_of_a_leaderboard(path: Path) -> bool:
    """Recognise an earlier leaderboard. The plot and LaTeX files are recognised by the CSV beside them."""
    columns = next(open_catalogues([path.with_name(CSV)])).schema.names
    return {"rank", "difference_low", "verdict", "cause"} <= set(columns)


LEADERBOARD = OutputKind("compare", _is_of_a_leaderboard)


def compare(
    recipe: RecipeLike,
    output: str | Path | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    data: Any = None,
    settings: Settings | None = None,
    workers: int | None = None,
) -> "Table":
    """Return a row for each cell, best first. `vary` adds to `[compare.grid]`. The conclusion is in `meta`.

    The folder `output` gets the leaderboard as CSV, LaTeX and a plot, and lets the study resume.
    """
    settings = {**(settings or {}), **({} if data is None else {"data.path": data})}
    board = rank_cells(recipe, Path(output) if output else None, vary or {}, settings, workers)
    table = to_astropy(board.table())
    table.meta.update(metric=board.metric, protocol=board.protocol, conclusion=board.conclusion)
    return table


def rank_cells(
    recipe: RecipeLike, folder: Path | None, vary: Mapping[str, Any], settings: Settings, workers: int | None
) -> Leaderboard:
    loaded = load_recipe(recipe, settings)
    options = dict(loaded.commands.get("compare", Compare()))
    for path in [folder / name for name in FILES] if folder else ():
        check_output(path, loaded.files)
        LEADERBOARD.check(path)
    overridden = {key: [value] for key, value in settings.items() if key in options["grid"]}
    grid = validate(Compare, options | {"grid": {**options["grid"], **overridden, **vary}}, "compare")
    with Fitter(workers, folder and folder / ".fits") as fitter:
        study = Study(loaded, grid)
        study.run(fitter)
    board = Leaderboard(study)
    if folder:
        from skysift_tuning.compare.plot import plot_leaderboard

        with writing_folder(folder, loaded.files) as drafts:
            write_table(board.table(), drafts / CSV)
            (drafts / LATEX).write_text(latex_table(board), encoding="utf-8")
            plot_leaderboard(board, drafts / PLOT)
            for name in FILES:
                LEADERBOARD.keep_receipt(drafts / name)
    return board
