import json
import pkgutil
import subprocess
import sys
import tomllib
from importlib.metadata import entry_points
from importlib.resources import files
from types import SimpleNamespace

import pytest

import skysift
from skysift import InputError
from skysift.plugins.hookspecs import Record, hookimpl
from skysift.plugins.registry import Registry


def offering(*records):
    return lambda: SimpleNamespace(skysift_models=hookimpl(lambda: list(records)))


def test_a_broken_plugin_is_kept_with_its_cause_and_stops_no_other():
    registry = Registry()
    registry.add("broken", lambda: 1 / 0)
    registry.add("misspelt", lambda: SimpleNamespace(skysift_modles=hookimpl(lambda: [])))
    registry.add("no-records", offering("tree"))
    registry.add("good", offering(Record("tree", "A tree", "math:pi")))
    assert registry.find("model", "tree").load() == pytest.approx(3.14159)
    assert registry.broken["broken"] == "ZeroDivisionError: division by zero"
    assert "skysift_modles" in registry.broken["misspelt"]
    assert "Record" in registry.broken["no-records"]


def test_two_plugins_claiming_a_name_are_both_named():
    registry = Registry()
    for plugin in ("ours", "theirs"):
        registry.add(plugin, offering(Record("tree", "A tree", "math:pi")))
    with pytest.raises(InputError, match="ours and theirs"):
        registry.find("model", "tree")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("forrest", "Did you mean forest"),
        ("lightgbm", "skysift-lightgbm, which is not installed"),
        ("needy", "needs no_such_library"),
        ("gone", "gone failed to load: ModuleNotFoundError"),
    ],
)
def test_a_name_that_cannot_be_used_gets_its_cure(name, message):
    registry = Registry()
    needy = Record("needy", "", "math:pi", requires=("no_such_library",))
    registry.add("one", offering(Record("forest", "", "math:pi"), Record("gone", "", "no_such:thing"), needy))
    with pytest.raises(InputError, match=message):
        registry.find("model", name).load()


@pytest.mark.report
def test_the_list_of_first_party_names_is_true():
    offered = {}
    for entry in skysift.installed().of_kind(None):
        offered.setdefault(entry.plugin, {}).setdefault(entry.kind, []).append(entry.name)
    ours = {
        point.name for point in entry_points(group="skysift") if point.dist.name == f"skysift-{point.name}"
    }
    listed = tomllib.loads(files("skysift.plugins").joinpath("first_party.toml").read_text())
    assert listed == {plugin: offered[plugin] for plugin in ours & offered.keys() - {"core"}}


def test_listing_imports_no_heavy_library():
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
    program += "from skysift.cli.app import main; main(['list', '--json'])"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    heavy = {"astropy", "pandas", "sklearn", "lightgbm", "torch", "numpy", "pyarrow"}
    assert not heavy & set(done.stderr.split())
    rows = json.loads(done.stdout)
    assert list(rows[0]) == ["name", "kind", "plugin", "summary", "available"]
    assert {"source", "features", "graph", "resampler", "model", "metric"} <= {row["kind"] for row in rows}
    assert not [row for row in rows if row["kind"] == "plugin"]


def test_no_public_name_is_hidden_by_a_module():
    verbs = [entry.name for entry in skysift.installed().of_kind("command") if entry.record.function]
    assert not {*skysift.__all__, *verbs} & {module.name for module in pkgutil.iter_modules(skysift.__path__)}


def test_each_public_name_loads_first_and_a_contract_loads_no_verb():
    program = """
import sys, skysift
skysift.Source
assert not {"skysift.pipeline", "scipy.special"} & sys.modules.keys()
for name in skysift.__all__:
    for module in [module for module in sys.modules if module.partition(".")[0] == "skysift"]:
        del sys.modules[module]
    getattr(__import__("skysift"), name)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_describe_gives_options_defaults_and_the_citation(cli):
    out = cli("describe", "smote").out
    assert "`neighbours` = `5`: How many nearest rows" in out
    assert "Chawla" in out
    assert cli("list", "modles").status == 2


@pytest.mark.parametrize("name", skysift.list_installed("recipe")["name"].tolist())
def test_init_writes_the_built_in_recipe_and_never_over_a_file(name, cli, tmp_path):
    path = tmp_path / "my recipe.toml"
    assert cli("init", name, "-o", path).status == 0
    assert skysift.load_recipe(path).document() == skysift.load_recipe(name).document()
    assert cli("init", name, "-o", path).status == 2
