"""HTTP as the archives need it: a time-out on every request, failures in plain words, and no token shown."""

import gzip
import logging
import re
import zlib
from typing import Any
from urllib.parse import quote_plus

import requests

from skysift import InputError, __version__

TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}
WEB_PAGE = re.compile(rb"<(!doctype\s+html|html|head|body|form)\b", re.IGNORECASE)
QUERY_ERROR = re.compile(rb'<(?:\w+:)?INFO\b(?=[^>]*"QUERY_STATUS")(?=[^>]*"ERROR")[^>]*>([^<]*)')


class Unavailable(InputError):
    """A failure that may be temporary, so the request is worth retrying."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class NotFound(InputError):
    """HTTP 404."""


class Session(requests.Session):
    """Every reply that it returns is complete, and neither an error nor a web page."""

    def __init__(self, place: str, timeout: float, token: str = "") -> None:
        super().__init__()
        self.place, self.timeout, self.token = place, timeout, token
        self.headers["User-Agent"] = f"skysift/{__version__}"
        if token:
            self.params = {"token": token}
            for name in ("urllib3.connection", "urllib3.connectionpool"):
                logging.getLogger(name).addFilter(_hide_token)

    def request(self, method: str | bytes, *arguments: Any, **options: Any) -> requests.Response:
        # Do not follow a POST's redirect, which gives the URL of the job it created. If following it failed,
        # the retry would create a second job.
        options |= {"timeout": self.timeout, "stream": False, "allow_redirects": method == "GET"}
        response = self._receive(method, *arguments, **options)
        if isinstance(response, str):
            raise Unavailable(f"{self.place}: {response}")
        self._check(response)
        return response

    def download(self, url: str, **parameters: Any) -> bytes:
        """The body, without the gzip that archives may wrap it in."""
        content = self.get(url, params=parameters).content
        try:
            return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        except (EOFError, OSError, zlib.error):
            raise Unavailable(f"{self.place}: the reply was cut short or damaged.") from None

    def excerpt(self, content: bytes) -> str:
        words = content[:10_000].decode(errors="replace")
        for spelling in (self.token, quote_plus(self.token)) if self.token else ():
            words = words.replace(spelling, "***")
        return repr(" ".join(re.sub(r"<[^>]*>", " ", words).split())[:300])

    def _receive(self, *arguments: Any, **options: Any) -> requests.Response | str:
        """Return the reply or a description of the failure.

        No exception from requests may escape, because their messages include the token.
        """
        try:
            return super().request(*arguments, **options)
        except requests.Timeout:
            return f"no reply in {self.timeout:g} s."
        except requests.RequestException as error:
            return f"the connection failed ({type(error).__name__})."

    def _check(self, response: requests.Response) -> None:
        status, content = response.status_code, response.content
        if status >= 400 and (refusal := QUERY_ERROR.search(content)):
            raise InputError(f"{self.place}: the query failed: {self.excerpt(refusal[1])}. Check the query.")
        if status in TRANSIENT_STATUSES:
            asked = response.headers.get("Retry-After", "")
            raise Unavailable(
                f"{self.place}: HTTP {status}, {self.excerpt(content)}.",
                int(asked) if asked.isdecimal() else 0,
            )
        if status >= 400:
            raise (NotFound if status == 404 else InputError)(
                f"{self.place}: HTTP {status}, {self.excerpt(content)}. "
                "Check the URL, the release, the query and any token."
            )
        if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and WEB_PAGE.search(content[:1000]):
            raise InputError(
                f"{self.place}: sent a web page, perhaps to log in, and no data. "
                "Check the URL, the release and any token."
            )


def _hide_token(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r'token=[^&\s"]+', "token=***", record.getMessage()), ()
    return True
