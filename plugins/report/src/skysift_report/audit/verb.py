"""`skysift.audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from skysift import OutputKind, Pipeline, RecipeLike, Settings, load_recipe, prepare
from skysift.tables import check_table_output, open_catalogues, to_astropy, write_table
from skysift_report.audit.options import Audit
from skysift_report.audit.protocols import honest_score, leaky_scores
from skysift_report.audit.shortcuts import find_shortcuts, unread_columns
from skysift_report.audit.suspects import find_suspects

if TYPE_CHECKING:
    from astropy.table import Table


def _is_suspects(path: Path) -> bool:
    return next(open_catalogues([path])).schema.names[-4:] == ["star", "label", "predicted", "doubt"]


SUSPECTS = OutputKind("audit", _is_suspects)


def audit(
    recipe: RecipeLike,
    output: str | Path | None = None,
    *,
    data: Any = None,
    settings: Settings | None = None,
) -> "Table":
    """A row for each finding. `meta["suspects"]` holds the stars to check, also written to `output`."""
    loaded = load_recipe(recipe, {**(settings or {}), **({} if data is None else {"data.path": data})})
    options = loaded.commands.get("audit", Audit())
    assert isinstance(options, Audit)
    if output:
        check_table_output(Path(output), loaded.files)
        SUSPECTS.check(Path(output))
    labelled = prepare(loaded, keep=[*unread_columns(loaded), *options.columns])
    model = Pipeline(loaded, labelled).fit()
    answer = loaded.data.label or loaded.data.target or ""
    about_labels, suspects = find_suspects(model)
    findings = [
        *find_shortcuts(labelled, answer, options.columns, loaded.seed),
        *about_labels,
        honest_score(model),
        *(leaky_scores(model, labelled) if options.leaky_scores else ()),
    ]
    if output:
        write_table(suspects, output, loaded.files)
        SUSPECTS.keep_receipt(Path(output))
    table = to_astropy(pa.Table.from_pylist([asdict(finding) for finding in findings]))
    table.meta["suspects"] = to_astropy(suspects)
    table.add_index("subject")
    return table
