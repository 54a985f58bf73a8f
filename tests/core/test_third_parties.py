"""Other people's components, and what a user is told when one breaks its contract."""

import os
import time
from functools import partial

import pytest

import skysift
from skysift import InputError
from skysift.catalogues.table_source import TableSource
from skysift.plugins.hookspecs import Record
from skysift.plugins.registry import Entry
from skysift.tables import from_astropy
from skysift_devkit.conformance import checks
from toy_stars import toy_recipe, toy_stars


@pytest.fixture
def install(monkeypatch):
    def add(kind, component):
        monkeypatch.setattr(skysift, "theirs", component, raising=False)
        entry = Entry(kind, "third-party", Record("theirs", "", "skysift:theirs"))
        monkeypatch.setattr(skysift.installed(), "entries", [*skysift.installed().entries, entry])

    return add


def test_a_source_that_drops_the_label_is_named(install):
    class Forgetful(TableSource):
        def pieces(self, inputs, keep=()):
            return super().pieces(inputs)

    install("source", Forgetful)
    with pytest.raises(InputError, match="Forgetful did not return the column 'label'"):
        skysift.train(toy_recipe(toy_stars(), answer={"use": "theirs", "label": "label"}))


class Brittle(TableSource):
    def layout(self, catalogue, keep):
        if "teff" not in catalogue.schema.names:
            raise KeyError("TEFF")
        return super().layout(catalogue, keep)


BRITTLE_FAILED = "The source theirs of the plugin third-party failed: KeyError: 'TEFF'"


def test_a_sources_own_exception_names_the_plugin_and_the_cause(install, tmp_path):
    install("source", Brittle)
    recipe, odd = toy_recipe(toy_stars(), answer={"use": "theirs", "label": "label"}), toy_stars()
    del odd["teff"]
    model = skysift.train(recipe)
    for attempt in (
        lambda: skysift.train(recipe, data=odd),
        lambda: skysift.inspect(odd, source="theirs", settings={"columns": "u,g"}),
        lambda: model.predict(odd),
        lambda: skysift.predict(model, odd, tmp_path / "scores.fits", workers=1),
        lambda: skysift.predict(model, odd, tmp_path / "scores.vot", workers=1),
    ):
        with pytest.raises(InputError, match=BRITTLE_FAILED) as refusal:
            attempt()
        assert isinstance(refusal.value.__cause__, KeyError)


@pytest.mark.parametrize("method", ["read", "read_list"])
def test_an_exception_in_a_sources_own_way_of_reading_is_named(install, method):
    def fail(self, *inputs):
        raise KeyError("TEFF")

    install("source", type("Theirs", (TableSource,), {method: fail, "__module__": __name__}))
    stars = toy_stars()
    with pytest.raises(InputError, match=BRITTLE_FAILED):
        skysift.train(toy_recipe(stars, answer={"use": "theirs", "positives": stars[::5]}))


def test_a_source_that_fails_to_tell_whether_a_file_is_its_own_is_named(install):
    class Nosy(TableSource):
        @classmethod
        def recognise(cls, first):
            raise KeyError("TEFF")

    install("source", Nosy)
    with pytest.raises(InputError, match=BRITTLE_FAILED):
        skysift.inspect(toy_stars())


def test_the_plugin_check_fails_a_source_at_the_line_that_raised(install):
    class Crashing(TableSource):
        def layout(self, catalogue, keep):
            raise KeyError("TEFF")

        @classmethod
        def example(cls, folder):
            toy_stars().write(folder / "stars.fits")
            return {"inputs": [folder / "stars.fits"]}

    install("source", Crashing)
    verdicts = {check.name: check.verdict() for check in checks("theirs")}
    assert verdicts["output"].status == "failed" and "KeyError at " in verdicts["output"].detail


def test_the_shell_shows_the_sources_traceback_only_when_asked(install, cli, tmp_path, monkeypatch):
    install("source", Brittle)
    toy_stars()["id", "u", "g"].write(path := tmp_path / "stars.fits")
    command = ["inspect", path, "--source", "theirs", "--set", "columns=u,g"]
    plain = cli(*command)
    assert plain.status == 2 and BRITTLE_FAILED in plain.err and "Traceback" not in plain.err
    monkeypatch.setenv("SKYSIFT_TRACEBACK", "1")
    assert 'raise KeyError("TEFF")' in cli(*command).err


def test_a_sources_exception_in_a_worker_is_named_too(monkeypatch, tmp_path):
    model, pieces = skysift.train(toy_recipe(toy_stars())), TableSource.pieces

    def fail_in_the_worker(parent, marker, piece):
        if os.getpid() != parent:
            marker.touch()
            raise ZeroDivisionError("no exposure time")
        time.sleep(0 if marker.exists() else 0.05)
        return piece()

    wrap = partial(partial, fail_in_the_worker, os.getpid(), tmp_path / "begun")
    monkeypatch.setattr(TableSource, "pieces", lambda *given: map(wrap, pieces(*given)))
    with pytest.raises(InputError, match="table of the plugin core failed: ZeroDivisionError") as refusal:
        skysift.predict(model, [from_astropy(toy_stars(10, seed=1))] * 2000, workers=2)
    assert "in fail_in_the_worker" in str(refusal.value.__cause__)


def test_a_source_option_that_the_labels_would_swallow_is_refused(install):
    class Clashing(TableSource):
        target: str = "M31"

    install("source", Clashing)
    with pytest.raises(InputError, match="theirs has an option target"):
        skysift.load_recipe(toy_recipe("stars.csv", answer={"use": "theirs"}))


def test_a_failed_output_fails_the_command_and_keeps_the_tables(install, cli, tmp_path):
    class Failing(skysift.Output):
        def write(self, search, folder):
            raise RuntimeError("out of ink")

    install("output", Failing)
    toy_stars().write(path := tmp_path / "stars.fits")
    settings = [f"data.path={path}", f"pool.path={path}", "data.label=label", "data.columns=u,g,r"]
    outcome = cli("run", "photometry", "-o", tmp_path / "results", *(f"--set={one}" for one in settings))
    assert outcome.status == 1
    assert "but not: theirs" in outcome.out
    assert (tmp_path / "results/candidates.fits").is_file()


def test_a_metric_takes_options_which_the_model_file_keeps(install, tmp_path):
    class Top(skysift.Metric):
        stars: int = 10

        def measure(self, predictions):
            return float(predictions.y[(-predictions.score).argsort()[: self.stars]].mean())

    install("metric", Top)
    metrics = ["theirs", {"use": "theirs", "stars": 300}]
    skysift.train(toy_recipe(toy_stars(separation=2), evaluate={"metrics": metrics}), tmp_path / "model")
    found = {name: row["value"] for name, row in skysift.load(tmp_path / "model").metrics.items()}
    assert found == {"theirs": 1.0, "theirs(stars=300)": 0.2}
