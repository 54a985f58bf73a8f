"""Keeps the latest pool as it was read, so that the next round need not parse its files again."""

import pickle
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from platformdirs import user_cache_path

from skysift import Input, Piece, Recipe, Source, Stars, Use, paths_in, versions
from skysift_search.scan.digests import digest_of, files_digest

MOST_BYTES = 2**32


class CachedSource(Source):
    """Stands in for a source. The cache is used only while the files, options and software are the same."""

    source: Source
    pool: tuple[Path, ...]
    software: dict[str, str]

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        pieces = self.source.guarded_pieces(inputs, keep)
        if tuple(paths_in(inputs)) != self.pool:
            return pieces
        files = files_digest(paths_in([inputs, self.source]))
        state = digest_of([type(self.source), self.source, inputs, files, self.software])
        # The chunks are pickles, which can hold any payload. They are safe only in the user's own folder.
        folder = user_cache_path("skysift") / "pool" / state / digest_of(keep)
        try:
            count = int((folder / "count").read_text())
        except (OSError, ValueError):
            return _storing(pieces, folder)
        return (partial(self._load, folder, at, inputs, keep) for at in range(count))

    def _load(self, folder: Path, at: int, inputs: Sequence[Input], keep: Sequence[str]) -> Any:
        try:
            return pickle.loads((folder / str(at)).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            # A search of another pool has cleared the cache meanwhile, or the disk failed.
            return next(islice(self.source.guarded_pieces(inputs, keep), at, None))()

    def lacking(self, inputs: Sequence[Input], names: Sequence[str]) -> list[str]:
        return self.source.lacking(inputs, names)

    def read_list(self, known: Input) -> Stars:
        return self.source.read_list(known)


def cached_pool_source(recipe: Recipe) -> Use[Source]:
    """The recipe's source for its pool, behind the cache. A table in memory needs none."""
    use, files = recipe.pool_source, tuple(paths_in(recipe.pool.path))
    if len(files) < len(recipe.pool.path):
        return use
    return replace(use, component=CachedSource(source=use.component, pool=files, software=versions(recipe)))


def _storing(pieces: Iterator[Piece], folder: Path) -> Iterator[Piece]:
    """Read the pieces, and store them in place of any other pool. If that fails, they are only read."""
    draft, size, count, cache = None, 0, 0, folder.parents[1]
    with suppress(OSError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in set(cache.iterdir()) - {folder.parent}:
            shutil.rmtree(other, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        draft = Path(mkdtemp(dir=folder.parent))
    try:
        for at, piece in enumerate(pieces):
            stars, count = piece(), at + 1
            if draft and size <= MOST_BYTES:
                try:
                    size += (draft / str(at)).write_bytes(pickle.dumps(stars, protocol=5))
                except OSError:
                    size = MOST_BYTES + 1
            yield partial(_given, stars)
        if draft and size <= MOST_BYTES:
            with suppress(OSError):
                (draft / "count").write_text(str(count))
                draft.rename(folder)
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)


def _given(stars: Stars) -> Stars:
    return stars
