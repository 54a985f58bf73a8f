"""`fetch`, from Python and from the shell."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skysift import InputError, OutputKind, suggest, validate
from skysift.tables import check_table_output, has_provenance
from skysift_archives.client import Service
from skysift_archives.gaia import GaiaPanstarrs
from skysift_archives.lamost import Lamost
from skysift_archives.result import Result
from skysift_archives.shell import OutputOption, given, with_options
from skysift_archives.vizier import Vizier

if TYPE_CHECKING:
    from astropy.table import Table

SERVICES: dict[str, type[Service]] = {"gaia-panstarrs": GaiaPanstarrs, "vizier": Vizier, "lamost": Lamost}

FETCHED = OutputKind("fetch", lambda path: has_provenance(path, "query"))


def fetch(service: str, output: str | Path | None = None, **options: Any) -> "Table":
    """Rows from gaia-panstarrs, vizier or lamost. The options are those of `skysift fetch SERVICE`."""
    return _fetch(service, output, options).for_python(output, FETCHED)


def _fetch(name: str, output: str | Path | None, options: dict[str, Any]) -> Result:
    if name not in SERVICES:
        raise InputError(f"fetch: no service {name!r}. {suggest(name, SERVICES)}")
    service = validate(SERVICES[name], options, "")
    if output:
        check_table_output(Path(output), service.inputs)
        FETCHED.check(Path(output))
    return service.fetch()


command = typer.Typer(
    help="Download stars from an archive. If it stops, the same command resumes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)


@command.command("gaia-panstarrs", help=GaiaPanstarrs.__doc__, short_help="Gaia with Pan-STARRS photometry")
@with_options(GaiaPanstarrs)
def _gaia_panstarrs(output: OutputOption, **options: Any) -> None:
    _fetch("gaia-panstarrs", output, given(options)).for_shell(output, FETCHED)


@command.command("vizier", help=Vizier.__doc__, short_help="A published table")
@with_options(Vizier)
def _vizier(
    table: Annotated[str, typer.Argument(help="Its id, or that of a catalogue with one table.")],
    output: OutputOption,
    **options: Any,
) -> None:
    _fetch("vizier", output, {"table": table, **given(options)}).for_shell(output, FETCHED)


@command.command("lamost", help=Lamost.__doc__, short_help="LAMOST's catalogue and spectra")
@with_options(Lamost)
def _lamost(output: OutputOption, **options: Any) -> None:
    _fetch("lamost", output, given(options)).for_shell(output, FETCHED)
