"""Outputs appear whole or not at all, and never replace an input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

from skysift_tables.errors import InputError


def check_output(path: Path, protected: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the inputs."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file to write.")
    if not (holder := _nearest_existing(path.parent)).is_dir():
        raise InputError(f"{holder}: is a file, so {path} cannot go in it. Choose another output.")
    for one in protected if path.exists() else ():
        if isinstance(one, Path) and _holds(one, path):
            raise InputError(f"{path}: is an input or lies among the inputs. Choose another output.")


@contextmanager
def writing(path: Path, protected: Iterable[object] = ()) -> Iterator[Path]:
    """A draft path, which becomes `path` when the block succeeds."""
    with writing_folder(path.parent, protected) as drafts:
        yield drafts / path.name


@contextmanager
def writing_folder(folder: Path, protected: Iterable[object] = ()) -> Iterator[Path]:
    """A folder of drafts, which all move into `folder` when the block succeeds."""
    protected = list(protected)
    with TemporaryDirectory(prefix=".skysift-", dir=_nearest_existing(folder)) as drafts:
        yield Path(drafts)
        moves = {
            draft: folder / draft.relative_to(drafts) for draft in Path(drafts).rglob("*") if draft.is_file()
        }
        for final in moves.values():
            check_output(final, protected)
        for draft, final in moves.items():
            final.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(final)


def matches(path: Path) -> list[Path]:
    """The path itself, the file of a path such as `book.xlsx#2`, or what it matches as a pattern."""
    file, _ = split_table(path)
    return [file] if file.exists() else sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207


def split_table(path: Path) -> tuple[Path, str | None]:
    """The file and the table of a path such as `book.xlsx#Targets`, as TOPCAT writes it."""
    name, _, table = path.name.rpartition("#")
    file = path.parent / name
    return (file, table) if file.is_file() and not path.exists() else (path, None)


def _holds(given: Path, file: Path) -> bool:
    """Whether an input (a file, a folder or a pattern) takes in an existing file."""
    return any(
        one.exists() and (file.samefile(one) or file.resolve().is_relative_to(one.resolve()))
        for one in matches(given)
    )


def _nearest_existing(folder: Path) -> Path:
    folder = folder.absolute()
    return next(place for place in (folder, *folder.parents) if place.exists())
