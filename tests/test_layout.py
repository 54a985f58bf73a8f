"""The core stays small. `lint-imports` holds the order of its folders."""

from pathlib import Path

CORE = Path(__file__).parents[1] / "core/src/skysift"


def test_the_core_keeps_to_its_budget_of_lines():
    files = [*CORE.rglob("*.py"), *CORE.rglob("*.pyi")]
    assert 0 < sum(len(file.read_text().splitlines()) for file in files) <= 4400, "move a job to a plugin"


def test_few_modules_lie_outside_the_cores_folders():
    assert 0 < len(list(CORE.glob("*.py"))) <= 10
