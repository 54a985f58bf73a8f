"""Runs ADQL queries as asynchronous TAP jobs, which survive a lost connection or a killed command."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urljoin
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from astropy.table import Table
from pyvo.dal import TAPQuery

from skysift import InputError
from skysift.tables import read_table, writing
from skysift_archives.client import Client
from skysift_archives.session import Unavailable

Upload = Mapping[str, np.ndarray]
"""The columns of a table to upload, which a query reads as `tap_upload.listed`."""

FIRST_POLL, LONGEST_POLL = 0.5, 30.0
# Gaia stops a job after two hours of running at most, and it may queue first.
LONGEST_JOB_HOURS = 6.0
UNFINISHED = {"PENDING", "QUEUED", "EXECUTING", "SUSPENDED", "UNKNOWN"}
OVERFLOW = re.compile(rb"INFO\b(?=[^>]*\bQUERY_STATUS\b)[^>]*value=.OVERFLOW")


class Truncated(InputError):
    """The result reached a row limit."""


class QueryFailed(InputError):
    """The service ran the job, and reported an error."""


class TapClient(Client):
    def query(self, adql: str, upload: Upload | None = None, exactly: int | None = None) -> Path:
        """Run a query, and return the cached file of its result.

        Raise `Truncated` unless the result has fewer rows than a full page, or `exactly` rows if that is
        given.
        """
        allowed_rows = range(self.service.page_rows) if exactly is None else range(exactly, exactly + 1)
        entry = self.cache_entry(adql, {name: column.tolist() for name, column in (upload or {}).items()})
        return self.cached(entry, partial(self._run, adql, upload, allowed_rows, entry.with_suffix(".job")))

    def count(self, rows: str) -> int:
        """Count rows. `rows` is the part of the query after FROM."""
        return int(read_table(self.query(f"SELECT COUNT(*) AS n FROM {rows}")).column(0)[0].as_py())

    def _run(self, adql: str, upload: Upload | None, allowed_rows: range, job_file: Path) -> pa.Table:
        job = self._resume(job_file) or self._submit(adql, upload, allowed_rows.stop, job_file)
        try:
            self._wait(job)
            table = self._collect(job, allowed_rows)
        except InputError as error:
            if not isinstance(error, Unavailable):
                self._delete_job(job, job_file)
            raise
        self._delete_job(job, job_file)
        return table

    def _resume(self, job_file: Path) -> str | None:
        if self.service.refresh or not job_file.exists():
            return None
        job = job_file.read_text("utf-8")
        try:
            self._state(job)
        except Unavailable:
            raise
        except InputError:
            # The service keeps a job for a few days only.
            return None
        return job

    def _submit(self, adql: str, upload: Upload | None, most_rows: int, job_file: Path) -> str:
        """Submit a job, save its URL in `job_file` so that a later run can resume it, and return the URL."""
        uploads = {"listed": Table(upload)} if upload else None
        url = self.service.url
        query = TAPQuery(url, adql, mode="async", maxrec=most_rows, uploads=uploads, session=self.session)
        response = self.retrying(query.submit)
        if not response.is_redirect:
            reply = self.session.excerpt(response.content)
            raise InputError(f"{url}: sent {reply}, and started no job. Check that it is a TAP service.")
        job = urljoin(response.url, response.headers["Location"])
        with writing(job_file) as draft:
            draft.write_text(job, "utf-8")
        return job

    def _state(self, job: str) -> tuple[str, str]:
        """Return the job's phase and any error message.

        The XML is parsed here because pyvo cannot read Gaia's jobs, whose `quote` is -1 instead of a date.
        """
        reply = self.retrying(partial(self.session.download, job))
        with suppress(ElementTree.ParseError):
            document = ElementTree.fromstring(reply)
            if phase := document.findtext("{*}phase"):
                return phase.strip(), document.findtext(".//{*}message") or ""
        raise InputError(f"{job}: sent {self.session.excerpt(reply)}, not a job's state. Check the URL.")

    def _wait(self, job: str) -> None:
        pause, deadline = FIRST_POLL, time.monotonic() + 3600 * LONGEST_JOB_HOURS
        phase, message = self._state(job)
        if phase == "PENDING":
            self.retrying(partial(self.session.post, f"{job}/phase", {"PHASE": "RUN"}))
        while phase in UNFINISHED:
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"{job}: still {phase} after {LONGEST_JOB_HOURS:g} hours. "
                    "Run the same command to go on waiting, or add --refresh to start again."
                )
            self.pause(pause)
            pause = min(1.5 * pause, LONGEST_POLL)
            phase, message = self._state(job)
        if phase != "COMPLETED":
            raise QueryFailed(
                f"{self.service.url}: the query ended {phase}: {message!r:.400}. Check the query."
            )

    def _collect(self, job: str, allowed_rows: range) -> pa.Table:
        url, reply = self.service.url, self.retrying(partial(self.session.download, f"{job}/results/result"))
        if b"VOTABLE" not in reply[:10_000]:
            raise InputError(f"{url}: sent {self.session.excerpt(reply)}, not a table. Try again later.")
        # A service need not mark a result that stops at a limit, so the rows are counted too.
        if OVERFLOW.search(reply) or len(table := self.parse(reply)) not in allowed_rows:
            raise Truncated(f"{url}: the result was cut off at a row limit, and discarded. Narrow the query.")
        return table

    def _delete_job(self, job: str, job_file: Path) -> None:
        job_file.unlink(missing_ok=True)
        with suppress(InputError):
            self.session.delete(job)
