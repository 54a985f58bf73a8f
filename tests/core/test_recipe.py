import pytest

from skysift import InputError
from skysift.cli import parse_settings
from skysift.recipe.parsing import load_recipe
from toy_stars import toy_stars


def with_set(*assignments, recipe="photometry"):
    return load_recipe(recipe, parse_settings(assignments))


def test_set_reads_toml_else_text():
    settings = parse_settings(["a=1", "b=[1, 2]", "c = some file.csv", "d=true", "e=x=y"])
    assert settings == {"a": 1, "b": [1, 2], "c": "some file.csv", "d": True, "e": "x=y"}


@pytest.mark.parametrize("typed", ['["u", "g"]', "u,g", "[u,g]", "u, g"])
def test_a_list_of_names_may_be_typed_loosely(typed):
    assert with_set(f"data.columns={typed}").source.component.columns == ("u", "g")


def test_changing_a_use_drops_old_options_and_keeps_new_ones_in_any_order():
    recipe = with_set("model.C=7", "model.use=svm", "resampler.use=smote", "features.0.pairs=adjacent")
    assert (recipe.model.name, recipe.model.component.C) == ("svm", 7)
    assert (recipe.resampler.name, recipe.features[0].component.pairs) == ("smote", "adjacent")
    assert load_recipe(recipe, {"resampler.use": "none"}).resampler is None
    assert with_set("model.use=lightgbm").model.component.colsample_bytree == 0.25


def test_changing_the_source_keeps_the_files_and_labels():
    recipe = with_set("data.path=a.csv", "data.label=y", "data.columns=u,g")
    recipe = load_recipe(recipe, {"data.use": "gaia-panstarrs"})
    assert (recipe.data.path[0].name, recipe.data.label, recipe.source.component.columns) == (
        "a.csv",
        "y",
        {},
    )


def test_paths_follow_the_file_and_set_follows_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "my work").mkdir()
    text = '\ufefffeatures = ["colours"]\r\nmodel = "ridge"\r\n[data]\r\npath = "stars.csv"\r\n'
    (tmp_path / "my work/r.toml").write_text(text, encoding="utf-8", newline="")
    monkeypatch.chdir(tmp_path)
    recipe = with_set("pool.path=pool.csv", recipe="my work/r.toml")
    assert recipe.data.path == (tmp_path / "my work/stars.csv",)
    assert recipe.pool.path == (tmp_path / "pool.csv",)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["model.num_leafs=3"], "model.num_leafs: unknown key. Did you mean num_leaves"),
        (["data.lable=x"], "data.lable: unknown key. Did you mean .*label"),
        (["modle.use=svm"], "modle: unknown key. Did you mean model"),
        (["pool.colums=u"], "pool.colums: unknown key"),
        (["model.use=lightgmb"], "model.use: There is no model 'lightgmb'. Did you mean lightgbm"),
        (["evaluate.folds=1"], "evaluate.folds: Input should be greater than or equal to 2, not 1"),
        (["evaluate.metrics=f2"], "evaluate.metrics.*no metric 'f2'"),
        (['evaluate.metrics={use="f1", beta=2}'], "evaluate.metrics.beta: unknown key"),
        (["model.use=knn", "resampler.use=class-weight"], "class-weight sets weights, which knn cannot take"),
        (["augment.use=smote"], "augment.use: smote is no Augmenter"),
        (["graph.use=knn-graph"], "lightgbm takes no graph"),
        (["data.label=a", "data.target=b"], "label and target each give the labels"),
        (["features.9.use=colours"], "that is a list"),
        (["data.path=[3]"], "data.path: 3 is not a path"),
        (["seed"], "key=value"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_data_is_read(assignments, message):
    with pytest.raises(InputError, match=message):
        with_set("data.path=not-there.csv", *assignments)


def spoil_ids(stars):
    stars["id"] = [f"{id:.5E}" for id in stars["id"]]


def leave_three_positives(stars):
    stars["label"][15:] = 0


BAD_TABLES = {
    "no column 'label'": lambda stars: stars.remove_column("label"),
    "no column 'u'": lambda stars: stars.remove_column("u"),
    "one class only": lambda stars: stars["label"].fill(0),
    "3 distinct positive stars, fewer than the 5 folds": leave_three_positives,
    "6.00000E+18 have lost digits": spoil_ids,
    "hold no rows": lambda stars: stars.remove_rows(slice(None)),
    "beyond 90 degrees": lambda stars: stars["dec"].fill(123),
}


@pytest.mark.parametrize("message", BAD_TABLES)
def test_bad_data_gets_one_message_status_2_and_no_output(message, cli, tmp_path):
    stars = toy_stars()
    BAD_TABLES[message](stars)
    stars.write(path := tmp_path / "stars.csv")
    settings = [f"data.path={path}", f"pool.path={path}", "data.columns=u,g,r,i", "data.label=label"]
    settings.append("model.use=lightgbm")
    outcome = cli("run", "photometry", *(f"--set={one}" for one in settings), "-o", tmp_path / "out")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert list(tmp_path.iterdir()) == [path]


def test_a_components_name_may_be_in_any_letter_case():
    typed = with_set("model.use=LightGBM", "resampler.use=None", "pool.use=TABLE", recipe="Photometry")
    assert typed.document() == with_set("pool.use=table").document()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (r'path = "C:\data\stars.csv"', "forward slashes"),
        ("label = \u201ckind\u201d", "U\\+201C"),
        ("label =\xa0'kind'", "U\\+00A0"),
        ("label = kind", 'line 2.*label = kind\n.*key = "text"'),
    ],
)
def test_a_mistyped_line_is_shown_with_its_cure(line, message, tmp_path):
    (path := tmp_path / "search.toml").write_text(f"[data]\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_recipe(path)


@pytest.mark.parametrize("recipe", ["photometry", "hot-subdwarfs"])
def test_the_labelled_files_sheet_is_not_the_pools(recipe):
    loaded = with_set("data.table=2", recipe=recipe)
    assert (loaded.source.component.table, loaded.pool_source.component.table) == ("2", None)
    stored = load_recipe(load_recipe(loaded, {"pool.table": "Field"}).document())
    assert (stored.source.component.table, stored.pool_source.component.table) == ("2", "Field")


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("[Fe/H]", ("[Fe/H]",)),
        ("[Fe/H],[Mg/Fe]", ("[Fe/H]", "[Mg/Fe]")),
        ("[[Fe/H],teff]", ("[Fe/H]", "teff")),
        ("[parallax]", ("parallax",)),
        ("u [mag], g [mag]", ("u [mag]", "g [mag]")),
        ("mag[0],mag[1]", ("mag[0]", "mag[1]")),
        ("V (Johnson, Vega),g',r'", ("V (Johnson, Vega)", "g'", "r'")),
    ],
)
def test_a_name_keeps_its_own_brackets(typed, names):
    assert with_set(f"data.other_columns={typed}").source.component.other_columns == names


@pytest.mark.parametrize("name", ["[Fe/H]", "[OIII]", "[3.6]"])
def test_a_column_named_in_brackets_is_found_from_the_shell(name, cli, tmp_path):
    (path := tmp_path / "stars.csv").write_text(f"name,{name}\na,-1.25\nb,0.5\n")
    outcome = cli("inspect", path, "--set", f"data.other_columns={name}")
    assert name in outcome.out
    assert "-1.25" in outcome.out


def test_a_deeply_nested_setting_is_refused():
    with pytest.raises(InputError, match="nest over 32 deep"):
        with_set("data.columns=" + "[" * 5000)
