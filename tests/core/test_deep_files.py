"""Recipes and model files that nest or claim too much are refused by name."""

import zipfile
from io import BytesIO

import numpy as np
import pytest

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars

DEEP_TOML = {
    "lists": "seed = " + "[" * 5000 + "]" * 5000,
    "lists that the parser can take": "seed = " + "[" * 300 + "]" * 300,
    "tables": "seed = " + "{a = " * 5000 + "1" + "}" * 5000,
    "a dotted key": "a." * 200_000 + "a = 1",
    "quoted keys": "[" + '"a b".' * 2000 + "a]",
}


@pytest.mark.parametrize("command", ["evaluate", "compare"])
@pytest.mark.parametrize("shape", DEEP_TOML)
def test_deeply_nested_toml(cli, command, shape, tmp_path):
    (path := tmp_path / "deep.toml").write_text(DEEP_TOML[shape])
    outcome = cli(command, path)
    assert outcome.status == 2
    assert "deep.toml: tables or lists nest over 32 deep" in outcome.err


@pytest.mark.parametrize(
    "setting", ["seed=" + "[" * 5000 + "]" * 5000, "a." * 5000 + "a=1"], ids=["value", "key"]
)
def test_a_deeply_nested_setting(cli, setting):
    outcome = cli("evaluate", "photometry", "--set", setting)
    assert outcome.status == 2 and " 32 " in outcome.err


def test_an_integer_too_long_to_parse(tmp_path):
    (path := tmp_path / "long.toml").write_text("seed = " + "9" * 5000)
    with pytest.raises(InputError, match=r"long\.toml: not TOML"):
        skysift.load_recipe(path)


def array_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := BytesIO(), header)
    return file.getvalue()


def nested(levels):
    return b'"provenance": {"deep": ' + b"[" * levels + b"]" * levels + b", "


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        (".json", lambda content: content.replace(b'"provenance": {', nested(100_000))),
        (".json", lambda content: content.replace(b'"provenance": {', nested(600))),
        (".npy", lambda content: array_header((10**17,))),
        (".npy", lambda content: array_header((10**30,))),
        (".npy", lambda content: array_header((1000,))),
    ],
)
def test_a_model_file_with_deep_json_or_a_false_shape(part, damage, tmp_path):
    skysift.train(toy_recipe(toy_stars()), good := tmp_path / "good.skysift")
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad := tmp_path / "bad.skysift", "w") as archive:
        for name in source.namelist():
            archive.writestr(name, damage(source.read(name)) if name.endswith(part) else source.read(name))
    with pytest.raises(InputError, match=r"bad\.skysift: damaged"):
        skysift.load(bad)
