"""Reads the code blocks of a page of the manual, so that tests run them as written."""

import re
import shlex
from pathlib import Path

import skysift

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("skysift ")]


def run_page(page, cli):
    """Run the `skysift` commands of `page`, a path from the project's root, and then its Python."""
    assert commands(page)
    for arguments in commands(page):
        outcome = cli(*arguments)
        assert outcome.status == 0, (arguments, outcome.err)
    exec("".join(blocks(page, "python")), {"skysift": skysift})
