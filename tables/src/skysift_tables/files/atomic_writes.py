"""Outputs appear whole or not at all, and never replace an input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

from skysift_tables.errors import InputError


def check_output(path: Path, protected: Iterable[object] = ()) -> None:
    """Raise `InputError` if `path` cannot be a file, or would replace one of the `protected` inputs.

    Call it before doing any work, so that a bad path fails early.
    """
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file to write.")
    if not (ancestor := _nearest_existing(path.parent)).is_dir():
        raise InputError(f"{ancestor}: is a file, so {path} cannot go in it. Choose another output.")
    for one in protected if path.exists() else ():
        if isinstance(one, Path) and _holds(one, path):
            raise InputError(f"{path}: is an input or lies among the inputs. Choose another output.")


@contextmanager
def writing(path: Path, protected: Iterable[object] = ()) -> Iterator[Path]:
    """Write a file atomically: yield a temporary path, and move it to `path` if the `with` block succeeds.

    Raises `InputError` instead of replacing one of the `protected` inputs.
    """
    with writing_folder(path.parent, protected) as drafts:
        yield drafts / path.name


@contextmanager
def writing_folder(folder: Path, protected: Iterable[object] = ()) -> Iterator[Path]:
    """Yield a temporary folder, and move its files into `folder` if the `with` block succeeds.

    If any of them would replace one of the `protected` inputs, `InputError` is raised and none is moved.
    """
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
    """Return the path if it exists, ignoring a suffix such as `#2`, or else its matches as a glob pattern."""
    file, _ = split_table(path)
    return [file] if file.exists() else sorted(map(Path, glob(str(path), recursive=True)))  # noqa: PTH207


def split_table(path: Path) -> tuple[Path, str | None]:
    """Split a path such as `book.xlsx#Targets`, which is TOPCAT's syntax, into the file and the table."""
    name, _, table = path.name.rpartition("#")
    file = path.parent / name
    return (file, table) if file.is_file() and not path.exists() else (path, None)


def _holds(given: Path, file: Path) -> bool:
    """Whether an input (a file, a folder or a pattern) includes an existing file."""
    return any(
        one.exists() and (file.samefile(one) or file.resolve().is_relative_to(one.resolve()))
        for one in matches(given)
    )


def _nearest_existing(folder: Path) -> Path:
    folder = folder.absolute()
    return next(place for place in (folder, *folder.parents) if place.exists())
