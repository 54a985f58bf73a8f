import os
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import skysift
from skysift.cli.app import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

# Parallel test workers already fill the cores.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Stops any other address before it is looked up, and fails the test even if that error is swallowed."""
    strays, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def allow(host):
        if host not in ("127.0.0.1", "::1", "localhost"):
            strays.append(host)
            raise AssertionError(f"a test tried to reach {host}")

    def checked_look_up(host, *arguments, **options):
        allow(host)
        return look_up(host, *arguments, **options)

    def checked_connect(self, address):
        if self.family in (socket.AF_INET, socket.AF_INET6):
            allow(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", checked_look_up)
    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    # A proxy on loopback would carry a request past this check.
    monkeypatch.setenv("no_proxy", "*")
    yield
    assert not strays


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return folder


@pytest.fixture(autouse=True)
def no_report_unless_asked(request, monkeypatch):
    """Drawing the page takes seconds, so `run` writes it only in the report's tests and those marked so."""
    if "report" not in request.keywords:
        registry = skysift.installed()
        monkeypatch.setattr(
            registry, "entries", [entry for entry in registry.entries if entry.kind != "output"]
        )


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Outcome(exit.value.code, *capsys.readouterr())

    return run
