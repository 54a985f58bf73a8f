"""The commands as Python functions: `skysift.plugin.new` and `skysift.plugin.check`."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from skysift.tables import to_astropy
from skysift_devkit.conformance import checks
from skysift_devkit.scaffold import new

if TYPE_CHECKING:
    from astropy.table import Table

__all__ = ["check", "new"]


def check(name: str, **example: Any) -> "Table":
    """A row for each check of a component or plugin, with its `status`: passed, failed or skipped."""
    rows = [
        {"kind": one.subject.entry.kind, "name": one.subject.entry.name, "check": one.name}
        | one.verdict()._asdict()
        for one in checks(name, **example)
    ]
    return to_astropy(pa.Table.from_pylist(rows))
