"""Reads a sheet of an Excel or OpenDocument workbook with calamine."""

from datetime import timedelta
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from skysift_tables.errors import InputError
from skysift_tables.files.unpacking import open_bytes, read_whole, too_large, whole_limit
from skysift_tables.formats.table_choice import choose_table

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
MOST_CELLS = 20_000_000
# A spreadsheet keeps 15 digits of a number.
EXACT_BELOW = 10**15


def is_workbook(path: Path) -> bool:
    """Whether a zip file is a workbook."""
    with open_bytes(path) as file, ZipFile(file) as zipped:
        return not WORKBOOK_PARTS.isdisjoint(zipped.namelist())


def read_sheet(path: Path, table: str | None) -> tuple[list[list[str]], str, str]:
    """The cells of one visible sheet as text, its name, and a caution if others were passed over."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content = read_whole(path)
    if is_zipfile(BytesIO(content)):
        with ZipFile(BytesIO(content)) as zipped:
            if sum(part.file_size for part in zipped.infolist()) > whole_limit(path):
                raise too_large(path)
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not names:
        raise InputError(f"{path.name}: has no visible sheet of cells. Save the table as CSV.")
    load = cache(partial(workbook.get_sheet_by_name, load_merged_cells=False))
    first_filled = next((at for at, name in enumerate(names) if load(name).height), 0)
    index, caution = choose_table(names, table, path.name, first_filled)
    name = names[index]
    sheet = load(name)
    if sheet.height * sheet.width > MOST_CELLS:
        raise InputError(
            f"{path.name}: the sheet {name} spans {sheet.height:,} rows and {sheet.width:,} columns, and the "
            f"limit is {MOST_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
        )
    rows = sheet.to_python(preserve_errors=True)
    return [[*map(_as_text, row)] for row in rows], name, caution


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_BELOW:
        return str(int(cell))
    if isinstance(cell, int | float) and abs(cell) >= EXACT_BELOW:
        # Keep the exponent, so that `identifiers` can see that a long id has lost digits and refuse it.
        return f"{cell:.16E}"
    if isinstance(cell, timedelta):
        # A spreadsheet takes the declination 45:30:10 for a duration.
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        sign = "-" if cell < timedelta() else ""
        return f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    # An error such as #DIV/0! holds its text as `value`.
    return str(getattr(cell, "value", cell))
