"""The files in a folder, and which of them are its tables."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skysift_tables.errors import InputError, first_few

TABLE_NAME = re.compile(
    r"(?i).*\.(parquet|parq|pq|fits?|fts|csv|tsv|psv|ecsv|vot|votable|xml|mrt|txt|dat|tbl|ipac|cat|tab|asc"
    r"|xlsx?|ods|zip)(\.(gz|bz2|xz))?|[^.]*\.(gz|bz2|xz)"
)
# Text that describes the tables beside it.
NOTES_NAME = re.compile(
    r"(?i)(read_?me|notes?|licen[cs]e|citation|changes|info|log|query|manifest|metadata|(md5|sha\d+|check)(sums?)?)"
    r"([-_.].*)?\.(txt|xml)"
)


def visible_files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    """Yield every file in a folder and its subfolders, in no particular order. Hidden ones are skipped."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                yield from visible_files(entry.path) if entry.is_dir() else [entry]


def files_in(folder: Path) -> list[Path]:
    """Return the files that may be a folder's tables. For a HATS catalogue, these are only its partitions."""
    if (collection := folder / "collection.properties").is_file():
        primary = re.search(
            r"(?m)^hats_primary_table_url\s*=\s*(.*\S)", collection.read_text(encoding="utf-8")
        )
        if not primary:
            raise InputError(f"{collection}: names no primary table. Name the catalogue's own folder.")
        folder /= Path(primary[1]).name
    folders = [*folder.glob("Norder=*"), *folder.glob("dataset/Norder=*")] or [folder]
    return [Path(file.path) for one in folders for file in visible_files(one)]


def tables_among(files: Iterable[Path], container: Path) -> tuple[list[Path], str]:
    """Return the tables of a folder or a zip, and a warning that names its other files.

    The tables are in natural sort order, so `part9` comes before `part10`.
    """
    tables, others = list[Path](), list[Path]()
    for file in sorted(files, key=_natural_sort_key):
        # Excel keeps a lock file, ~$book.xlsx, beside an open workbook.
        if not file.name.startswith(("_", "~$")):
            is_table = TABLE_NAME.fullmatch(file.name) and not NOTES_NAME.fullmatch(file.name)
            (tables if is_table else others).append(file)
    named = first_few([file.name for file in others], 10)
    if not tables:
        found = f", only {named}" if others else ""
        raise InputError(f"{container}: holds no file that is named like a table{found}. Name the tables.")
    caution = f"not read from {container.name}, as they are not named like tables: {named}" if others else ""
    return tables, caution


def _natural_sort_key(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), str(path)
