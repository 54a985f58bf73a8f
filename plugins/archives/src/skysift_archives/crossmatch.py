"""`crossmatch`: joins two local tables. The left is held in memory, and the right is read in chunks."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pyarrow as pa
import typer
from pydantic import Field

from skysift import Component, InputError, Names, OutputKind, as_inputs, validate
from skysift.tables import SkyIndex, check_table_output, has_provenance, row_of, separation
from skysift_archives.column_types import typed
from skysift_archives.gaia_release import gaia_releases
from skysift_archives.matches import Matches
from skysift_archives.proper_motion import find_motion
from skysift_archives.result import Result
from skysift_archives.shell import OutputOption, given, with_options
from skysift_archives.star_table import EARLIEST_EPOCH, LATEST_EPOCH, StarTable

if TYPE_CHECKING:
    from astropy.table import Table

JOINED = OutputKind("crossmatch", lambda path: has_provenance(path, "crossmatch"))


class Crossmatch(Component):
    radius: float = Field(1.0, gt=0, le=180 * 3600)
    """How far apart, in arcseconds, two rows of one star may be."""
    id: str | None = None
    """Match by this column, not by position."""
    right_id: str | None = None
    """The right table's id column, if it has another name."""
    left_table: str | None = Field(None, coerce_numbers_to_str=True)
    """In a left file of several tables or sheets, the one to read: its name, or its number from 1."""
    right_table: str | None = Field(None, coerce_numbers_to_str=True)
    """The same for the right file."""
    left_position: Names = ()
    """The left table's RA,DEC columns, if they are not detected automatically."""
    right_position: Names = ()
    """The right table's RA,DEC columns."""
    left_epoch: float | None = Field(None, ge=EARLIEST_EPOCH, le=LATEST_EPOCH)
    """The year of the left positions. By default, its ref_epoch column."""
    right_epoch: float | None = Field(None, ge=EARLIEST_EPOCH, le=LATEST_EPOCH)
    """The year of the right positions. Given two epochs, stars move by their proper motion."""
    keep: Literal["matched", "all", "unmatched"] = "matched"
    """Which of the left rows to write."""

    def join(self, left: StarTable, right: StarTable) -> Result:
        notes = self._align_epochs(left, right) if left.has_positions and right.has_positions else []
        ours = left.read()
        theirs, matches = (self._by_id if self.id or self.right_id else self._by_position)(left, ours, right)
        unmoved = np.isin(matches.rows, right.unmoved(theirs))
        unmoved[left.unmoved(ours)] = True
        matches = matches.flag("no_proper_motion", unmoved)

        chosen = {"matched": matches.found, "unmatched": ~matches.found, "all": np.ones(len(ours), bool)}
        rows = chosen[self.keep]
        table = typed(ours.filter(rows))
        if self.keep != "unmatched":
            partners = typed(matches.partners(theirs, rows))
            # Rename the right table's epoch, or a later crossmatch would take it for that of the left
            # positions.
            if left.has_positions and (epoch := right.first.find("ref_epoch")):
                partners = partners.rename_columns({epoch: f"{epoch}_2"})
            table = matches.joined(table, partners, chosen=rows)
        notes += sorted(left.cautions | right.cautions)
        provenance = {"crossmatch": [left.name, right.name], **self.model_dump(mode="json"), "notes": notes}
        return Result(lambda: [table], provenance, [*notes, matches.summary(left.name)])

    def _by_position(self, left: StarTable, ours: pa.Table, right: StarTable) -> tuple[pa.Table, Matches]:
        positions = left.positions(ours, self.radius)
        index = SkyIndex(positions)
        theirs = right.read(
            lambda chunk: index.within_reach(right.positions(chunk, self.radius), self.radius)
        )
        return theirs, Matches.by_position(positions, right.positions(theirs, self.radius), self.radius)

    def _by_id(self, left: StarTable, ours: pa.Table, right: StarTable) -> tuple[pa.Table, Matches]:
        if not self.id:
            raise InputError("right_id: goes with id, which names the left table's column. Give both.")
        ids, right_id = left.ids(ours, self.id), self.right_id or self.id
        releases = gaia_releases(left, ours, self.id)

        def is_listed(chunk: pa.Table) -> np.ndarray:
            others = releases and gaia_releases(right, chunk, right_id)
            if others and len(releases | others) > 1:
                raise InputError(
                    f"{left.name} and {right.name}: the ids are from Gaia "
                    f"{' and '.join(sorted(releases | others))}, where one id may name different stars. "
                    "Match by position."
                )
            return row_of(right.ids(chunk, right_id), ids) >= 0

        theirs = right.read(is_listed)
        matches = Matches.by_id(ids, right.ids(theirs, right_id))
        if not (left.has_positions and right.has_positions):
            return theirs, matches
        partners = matches.partners(theirs, np.arange(len(ours)))
        apart = separation(left.positions(ours, self.radius), right.positions(partners, self.radius))
        return theirs, replace(matches, separation=apart).flag("beyond_radius", apart > self.radius)

    def _align_epochs(self, left: StarTable, right: StarTable) -> list[str]:
        """Set up one table's proper motion to bring it to the other's epoch. Return notes for the user."""
        start, end = self.right_epoch or right.epoch(), self.left_epoch or left.epoch()
        if start == end:
            return []
        if start is None or end is None:
            unknown, side = (left, "left") if end is None else (right, "right")
            cure = f"Give --{side}-epoch to apply proper motion."
            if self.left_epoch or self.right_epoch:
                raise InputError(f"{unknown.name}: the epoch of its positions is unknown. {cure}")
            return [f"{unknown.name}: epoch unknown, so no star was moved. {cure}"]
        for table, years in ((right, end - start), (left, start - end)):
            if motion := find_motion(table.first, years):
                table.motion = motion
                return [f"{table.name}: moved {years:+g} years by {' and '.join(motion.columns)}"]
        problem = f"{left.name} and {right.name}: the epochs differ, but neither has proper motions."
        if self.left_epoch or self.right_epoch:
            raise InputError(f"{problem} Name the columns pmra and pmdec, or give no epochs.")
        return [f"{problem} No star was moved."]


def crossmatch(left: Any, right: Any, output: str | Path | None = None, **options: Any) -> "Table":
    """Each left row beside its best right row. The options are those of `skysift crossmatch --help`."""
    return _join(left, right, output, options).for_python(output, JOINED)


@with_options(Crossmatch)
def command(
    left: Annotated[Path, typer.Argument(help="Your stars. The result has at most one row for each.")],
    right: Annotated[Path, typer.Argument(help="The catalogue to find them in, of any size.")],
    output: OutputOption,
    **options: Any,
) -> None:
    """Join two tables by position or id, keeping the separation and flagging doubtful matches."""
    _join(left, right, output, given(options)).for_shell(output, JOINED)


def _join(left: Any, right: Any, output: str | Path | None, options: dict[str, Any]) -> Result:
    match, inputs = validate(Crossmatch, options, ""), as_inputs([left, right])
    if output:
        check_table_output(Path(output), inputs)
        JOINED.check(Path(output))
    return match.join(
        StarTable(inputs[0], match.left_position, match.left_table),
        StarTable(inputs[1], match.right_position, match.right_table),
    )
