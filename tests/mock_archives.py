"""Stand-ins for the Gaia, VizieR and LAMOST services, on loopback. SQLite really runs each query."""

import csv
import email
import gzip
import math
import re
import sqlite3
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO, StringIO
from threading import Lock, Thread
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pyarrow as pa
from astropy.table import Table

SCHEMAS = ("gaiadr2", "gaiadr3", "tap_upload", "TAP_SCHEMA")
JOB = """<?xml version="1.0"?><uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0"><uws:jobId>{}</uws:jobId>
<uws:phase>{}</uws:phase>
<uws:errorSummary type="fatal"><uws:message>{}</uws:message></uws:errorSummary></uws:job>"""
VOTABLE = """<?xml version="1.0"?><VOTABLE version="1.3" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">
<RESOURCE type="results"><INFO name="QUERY_STATUS" value="OK"/>
<TABLE>{}<DATA><TABLEDATA>{}</TABLEDATA></DATA></TABLE>{}</RESOURCE></VOTABLE>"""
INTEGERS = {"n", "source_id", "random_index", "ps1_obj_id", "ps1_neighbours", "ps1_mates", "GaiaEDR3"}


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Job:
    query: str
    phase: str = "PENDING"
    result: bytes = b""
    error: str = ""


class MockArchives:
    """Set `intercept` to a function of (path, parameters) that gives a Reply, or None for the usual one."""

    def __init__(self):
        self.requests, self.jobs, self.spectra = [], [], {}
        self.intercept = lambda path, parameters: None
        self.row_limit, self.marks_overflow = 3_000_000, True
        self.release = "dr10/v2.0"
        self._lock = Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        for schema in SCHEMAS:
            self._database.execute(f"ATTACH ':memory:' AS {schema}")
        self._database.execute("CREATE TABLE TAP_SCHEMA.tables (table_name)")
        self._database.create_function("POWER", 2, lambda x, y: None if y is None else x**y)
        self._database.create_function("IN_CIRCLE", 5, _in_circle)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.archives = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._database.close()

    @property
    def environment(self):
        paths = {"GAIA": "tap", "VIZIER": "tap", "LAMOST": "openapi"}
        return {f"SKYSIFT_{name}_URL": f"{self.url}/{path}" for name, path in paths.items()}

    def add(self, name, columns):
        table = pa.table(columns)
        # SQLite folds case, where VizieR does not; no table here relies on the difference.
        names = ", ".join(f'"{column}"' for column in table.column_names)
        self._database.execute(f"DROP TABLE IF EXISTS {name}")
        self._database.execute(f"CREATE TABLE {name} ({names})")
        rows = zip(*table.to_pydict().values(), strict=True)
        self._database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * table.num_columns)})", rows)

    def add_vizier(self, name, columns):
        self.add(f'"{name}"', columns)
        self._database.execute("INSERT INTO TAP_SCHEMA.tables VALUES (?)", [f'"{name}"'])

    def add_gaia(self, stars, release="dr3"):
        """From a dict of simulated columns. Stars south of -20 degrees have no Pan-STARRS match."""
        count, random = len(stars["ra"]), np.random.default_rng(0)
        gaia = {
            "random_index": random.choice(1_692_919_135, count, replace=False),
            "ref_epoch": np.full(count, {"dr2": 2015.5, "dr3": 2016.0}[release]),
            **dict.fromkeys(["pmra", "pmdec", "parallax_error"], np.zeros(count)),
            "phot_bp_rp_excess_factor": np.full(count, 1.2),
            "bp_rp": stars["phot_bp_mean_mag"] - stars["phot_rp_mean_mag"],
            **stars,
        }
        if release == "dr2":
            del gaia["ruwe"]
        self.add(f"gaia{release}.gaia_source", gaia)
        north = stars["dec"] > -20
        obj_id = 123_456_789_012_345_679 + np.flatnonzero(north)
        best = {"source_id": stars["source_id"][north], "original_ext_source_id": obj_id}
        best |= {"angular_distance": np.full(len(obj_id), 0.05)}
        best |= {"number_of_neighbours": obj_id * 0 + 1, "number_of_mates": obj_id * 0}
        self.add(f"gaia{release}.panstarrs1_best_neighbour", best)
        photometry = {"obj_id": obj_id, "ra": stars["ra"][north], "dec": stars["dec"][north]}
        for name in (f"{band}_mean_psf_mag{part}" for band in "grizy" for part in ("", "_error")):
            photometry[name] = stars.get(name, np.full(count, np.nan))[north]
        self.add("gaiadr2.panstarrs1_original_valid", photometry)

    def answer(self, method, path, parameters):
        self.requests.append((path, parameters))
        if reply := self.intercept(path, parameters):
            return reply
        with self._lock:
            if path.startswith("/tap/async"):
                return self._tap(method, path.split("/")[3:], parameters)
            if path == f"/openapi/{self.release}/sql":
                return self._lamost_sql(parameters["sql"])
            if path == f"/openapi/{self.release}/lrs/spectrum/fits":
                content = self.spectra.get(int(parameters["obsid"]))
                return Reply(content) if content else Reply(b"no such spectrum", 404)
        return Reply(b"no such page", 404)

    def _tap(self, method, parts, parameters):
        if not parts:
            self.jobs.append(self._start(parameters))
            return Reply(status=303, headers={"Location": f"{self.url}/tap/async/{len(self.jobs) - 1}"})
        job = self.jobs[int(parts[0])]
        if job.phase == "DELETED":
            return Reply(b"no such job", 404)
        if parts[1:] == ["results", "result"]:
            return Reply(gzip.compress(job.result, 1))
        if method != "GET":
            job.phase = "DELETED" if method == "DELETE" else "ERROR" if job.error else "COMPLETED"
            return Reply()
        return Reply(JOB.format(parts[0], job.phase, escape(job.error)).encode())

    def _start(self, parameters):
        if "UPLOAD" in parameters:
            name, part = parameters["UPLOAD"].split(",param:")
            upload = Table.read(BytesIO(parameters[part].encode()), format="votable")
            self.add(f"tap_upload.{name}", {column: upload[column].tolist() for column in upload.colnames})
        query = parameters["QUERY"]
        sql = re.sub(r"CONTAINS\(POINT\('ICRS',(.*?)\), CIRCLE\('ICRS',(.*?)\)\)", r"IN_CIRCLE(\1,\2)", query)
        try:
            names, rows = self._select(sql)
        except sqlite3.Error as error:
            return Job(query, error=str(error))
        limit = min(int(parameters["MAXREC"]), self.row_limit)
        overflow = len(rows) > limit and self.marks_overflow
        return Job(query, result=_votable(names, rows[:limit], overflow))

    def _lamost_sql(self, sql):
        try:
            names, rows = self._select(sql)
        except sqlite3.Error as error:
            return Reply(f'{{"error": "{error}"}}'.encode())
        csv.writer(text := StringIO(), lineterminator="\n").writerows([names, *rows[: self.row_limit]])
        return Reply(text.getvalue().encode("utf-8-sig"))

    def _select(self, sql):
        cursor = self._database.execute(sql)
        # The archives promise no order unless asked for one.
        rows = cursor.fetchall()[:: 1 if "ORDER BY" in sql else -1]
        return [column[0] for column in cursor.description], rows


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        address = urlsplit(self.path)
        body, kind = self.rfile.read(int(self.headers["Content-Length"] or 0)), self.headers["Content-Type"]
        if kind and kind.startswith("multipart"):
            parts = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
            sent = {
                part.get_param("name", header="Content-Disposition"): part.get_payload() for part in parts
            }
        else:
            sent = dict(parse_qsl(body.decode()))
        reply = self.server.archives.answer(self.command, address.path, dict(parse_qsl(address.query)) | sent)
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *arguments):
        pass


def _in_circle(ra, dec, centre_ra, centre_dec, radius):
    if abs(dec - centre_dec) > radius:
        return 0
    east, north = (math.sin(math.radians(angle) / 2) for angle in (ra - centre_ra, dec - centre_dec))
    haversine = north**2 + math.cos(math.radians(dec)) * math.cos(math.radians(centre_dec)) * east**2
    return int(haversine <= math.sin(math.radians(radius) / 2) ** 2)


def _votable(names, rows, overflow):
    fields = ""
    for at, name in enumerate(names):
        kind = '"long"' if name in INTEGERS else '"double"'
        if name == "table_name" or any(isinstance(row[at], str) for row in rows):
            kind = '"char" arraysize="*"'
        # Gaia's own quirk: an ID that differs from the name.
        extra = {"source_id": 'ID="SOURCE_ID"', "ra": 'unit="deg"', "pmra": 'unit="mas.yr**-1"'}.get(name, "")
        fields += f"<FIELD name={quoteattr(name)} datatype={kind} {extra}/>"
    cells = ("".join(f"<TD>{escape('' if cell is None else str(cell))}</TD>" for cell in row) for row in rows)
    status = '<INFO name="QUERY_STATUS" value="OVERFLOW"/>' * overflow
    return VOTABLE.format(fields, "".join(f"<TR>{row}</TR>" for row in cells), status).encode()
