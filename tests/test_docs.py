"""The manual's commands run as written. The guides and the tutorial are tested beside their plugins."""

import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from manual_pages import ROOT, commands, run_page


@pytest.mark.parametrize("name", ["README.md", "docs/index.md"])
def test_the_first_pages(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(name, cli)
    assert (tmp_path / "results/candidates.fits").is_file()


def test_your_own_data_then_purity(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page("docs/your-own-data.md", cli)
    assert cli("select", "model.skysift", "scores.parquet", "--top", "20", "-o", "top.csv").status == 0
    ids = [line.split(",")[1] for line in Path("top.csv").read_text().splitlines()[1:]]
    Path("published.csv").write_text("\n".join(ids[:3]))
    Path("verdicts.csv").write_text("id,confirmed\n" + "".join(f"{id},1\n" for id in ids))
    run_page("docs/purity.md", cli)
    listed = Path("candidates.mrt").read_text()
    assert [id in listed for id in ids[:4]] == [False, False, False, True]


@pytest.mark.parametrize(
    "page",
    [page for page in sorted(ROOT.glob("docs/**/*.md")) if commands(page) and "plugin" not in page.name],
    ids=lambda page: page.name,
)
def test_every_command_shown_has_the_options_shown(page, cli):
    for arguments in commands(page):
        verb = arguments[: 2 if arguments[0] in ("fetch", "plugin") else 1]
        usage = cli(*verb, "--help")
        assert usage.status == 0
        for option in (word.partition("=")[0] for word in arguments if re.match(r"--?[a-z]", word)):
            assert re.search(rf"{option}\b", usage.out), (verb, option)


def test_the_notebook_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/search_from_python.py"))
    assert float(capsys.readouterr().out.rpartition("Delivered purity: ")[2]) > 0.7


@pytest.mark.report
def test_the_reference_pages_are_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]().items():
        assert path.read_text() == text, "run `make reference`"


def test_the_shell_completes_verbs_and_options():
    def complete(*words):
        environment = {"_SKYSIFT_COMPLETE": "complete_bash", "COMP_WORDS": " ".join(["skysift", *words])}
        command = [Path(sys.executable).with_name("skysift")]
        environment["COMP_CWORD"] = str(len(words))
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.split()

    assert complete("pred") == ["predict"]
    assert complete("select", "--pur") == ["--purity"]


@pytest.mark.parametrize(
    ("module", "page"), [("skysift", "python"), ("skysift.tables", "tables"), ("skysift.cli", "shell")]
)
def test_every_exported_name_has_a_reference_entry(module, page):
    entries = re.findall(r"(?m)^### (\w+)$", (ROOT / f"docs/reference/{page}.md").read_text())
    assert set(import_module(module).__all__) <= set(entries)
