"""What every service shares: its options, bounded retries, a few requests at a time, and the cache."""

import hashlib
import os
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Lock
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from platformdirs import user_cache_path
from pydantic import AfterValidator, Field

from skysift import Component, FilePath, InputError, progress
from skysift.tables import Input, name_of, read_table, writing
from skysift_archives.result import Result
from skysift_archives.session import Session, Unavailable

Item = TypeVar("Item")
Answer = TypeVar("Answer")

FIRST_PAUSE = 2.0
LONGEST_PAUSE = 120.0


def _plain_url(url: str) -> str:
    parts = urlsplit(url)
    # The URL is printed and saved in the provenance, so refuse the parts that could hold a secret.
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
        raise ValueError("use the form https://host/path, with no user name, password or query.")
    return url.rstrip("/")


Url = Annotated[str, AfterValidator(_plain_url)]


def from_environment(variable: str, default: object) -> Any:
    return Field(default_factory=lambda: os.environ.get(variable) or default, validate_default=True)


class Service(Component):
    url: Url
    timeout: float = Field(120.0, gt=0, le=86_400)
    """Seconds to wait for each reply."""
    retries: int = Field(4, ge=0, le=10)
    """How many times to retry a request after a temporary failure. The pauses grow each time."""
    parallel: int = Field(2, ge=1, le=4)
    """How many requests to run at once. The archives are shared, and ban clients that make too many."""
    page_rows: int = Field(200_000, ge=10, le=2_000_000)
    """The most rows to ask for in one reply."""
    max_rows: int = Field(20_000_000, ge=1)
    """Refuse a query that would give more rows than this."""
    cache: FilePath = from_environment("SKYSIFT_CACHE", user_cache_path("skysift"))
    """The folder of cached replies. By default $SKYSIFT_CACHE, or skysift in the user's cache folder."""
    refresh: bool = False
    """Ask the archive again, whatever the cache holds."""

    @abstractmethod
    def fetch(self) -> Result: ...

    @property
    def inputs(self) -> list[Input]:
        return []

    def provenance(self, query: str, *options: str) -> dict[str, Any]:
        """Return the query, and the other options that affect the result."""
        lists = [name_of(one) for one in self.inputs]
        return {"query": query, "lists": lists, **self.model_dump(include={"url", *options})}

    def refuse_too_many(self, rows: int) -> None:
        if rows > self.max_rows:
            raise InputError(
                f"{self.url}: the query selects about {rows:,} rows, over the limit of {self.max_rows:,}. "
                "Narrow it, or raise --max-rows."
            )


class Client:
    def __init__(self, service: Service, token: str = "") -> None:
        self.service = service
        self.session = Session(service.url, service.timeout, token)
        self._stopping, self._parsing = Event(), Lock()

    def retrying(self, request: Callable[[], Answer]) -> Answer:
        for attempt in range(self.service.retries):
            try:
                return request()
            except Unavailable as error:
                self.pause(max(error.retry_after, FIRST_PAUSE * 2**attempt))
        try:
            return request()
        except Unavailable as error:
            raise Unavailable(
                f"{error} Gave up after try {self.service.retries + 1}. "
                "Check the connection, and run the same command later: it resumes."
            ) from None

    def pause(self, seconds: float) -> None:
        """Sleep, and raise InterruptedError if the fetch has been stopped."""
        if self._stopping.wait(min(seconds, LONGEST_PAUSE)):
            raise InterruptedError

    def each(self, work: Callable[[Item], Answer], items: Sequence[Item], description: str) -> list[Answer]:
        """Run `work` on each item in threads, keeping the order. A failure or an interrupt stops the rest."""
        failures: list[Exception] = []

        def attempt(item: Item) -> Answer:
            try:
                self.pause(0)
                return work(item)
            except Exception as error:
                failures.append(error)
                self._stopping.set()
                raise failures[0] from None

        pool = ThreadPool(self.service.parallel)
        try:
            return list(progress(pool.imap(attempt, items), description, len(items)))
        except KeyboardInterrupt:
            self._stopping.set()
            raise
        finally:
            pool.terminate()
            pool.join()

    def cache_entry(self, *question: object) -> Path:
        """Return the cache path, without an extension, for this request to this service."""
        return self.service.cache / hashlib.sha256(repr((self.service.url, question)).encode()).hexdigest()

    def cached(self, entry: Path, download: Callable[[], pa.Table]) -> Path:
        """Return the Parquet file that holds the reply, downloading it unless a complete copy is cached."""
        path = entry.with_suffix(".parquet")
        if not self.service.refresh:
            with suppress(OSError, pa.ArrowException):
                pq.read_metadata(path)
                return path
        table = download()
        with writing(path) as draft:
            pq.write_table(table, draft)
        return path

    def parse(self, reply: bytes) -> pa.Table:
        """Parse a reply with the ordinary table reader, which refuses damaged VOTables and error reports."""
        # The lock is needed because the readers change the warning filters, which all threads share.
        with self._parsing, TemporaryDirectory() as folder:
            path = Path(folder, "the reply")
            path.write_bytes(reply)
            try:
                return read_table(path)
            except InputError as error:
                raise InputError(f"{self.service.url}, {error}") from None
