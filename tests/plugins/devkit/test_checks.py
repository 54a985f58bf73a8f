"""Each check fails on a component that is wrong in just that way."""

import pickle
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar
from unittest import SkipTest

import numpy as np
import pyarrow as pa
import pytest
from pydantic import ConfigDict, PrivateAttr
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import skysift
from skysift import InputError
from skysift.data.stars import Stars
from skysift.plugins.hookspecs import Record
from skysift.plugins.registry import Entry
from skysift.tables import read_table
from skysift_devkit.conformance import checks
from skysift_devkit.promises import PROMISES
from skysift_sklearn.any_estimator import SkopsModel

WRONG = []
unseeded = np.random.default_rng()


def breaks(kind, check, words):
    def note(component):
        WRONG.append(pytest.param(component, kind, check, words, id=f"{check}-{component.__name__}"))
        return component

    return note


class Step(skysift.FeatureStep):
    def apply(self, stars, state):
        return stars.with_features(["new"], self.feature(stars, state)[:, None])

    def feature(self, stars, state):
        return stars.columns["G"]


@breaks("model", "loads", "Subclass skysift.Model")
class UnderTheWrongHook(Step): ...


@breaks("model", "loads", "lacks load, save")
class Unfinished(skysift.Model):
    def build(self, context): ...


@breaks("features", "options", "accepted in silence")
class IgnoresTypos(Step):
    model_config = ConfigDict(extra="ignore")


@breaks("features", "options", "width has no description")
class Undocumented(Step):
    width: float = 1.0


@breaks("features", "output", "ZeroDivisionError at test_checks.py")
class Crashes(Step):
    def feature(self, stars, state):
        return 1 / 0


@breaks("features", "output", "unchanged")
class ForgetsTheResult(Step):
    def apply(self, stars, state):
        super().apply(stars, state)
        return stars


@breaks("features", "input", "columns.G differs")
class WorksInPlace(Step):
    def feature(self, stars, state):
        stars.columns["G"][:] -= 15
        return stars.columns["BP"]


@breaks("features", "seed", "default_rng")
class LearnsAtRandom(Step):
    def learn(self, stars):
        return {"offset": unseeded.normal()}

    def feature(self, stars, state):
        return stars.columns["G"] + state["offset"]


@breaks("features", "saving", "loaded step")
class LearnsIntoItself(Step):
    _mean: float = PrivateAttr(0)

    def learn(self, stars):
        self._mean = stars.columns["G"].mean()
        return {}

    def feature(self, stars, state):
        return stars.columns["G"] - self._mean


@breaks("features", "chunks", "training rows")
class CentresOnTheChunk(Step):
    def feature(self, stars, state):
        return stars.columns["G"] - stars.columns["G"].mean()


@breaks("features", "ids", "other ids")
class RoundsIds(Step):
    def apply(self, stars, state):
        return replace(
            super().apply(stars, state), id=pa.array(stars.id.to_numpy().astype(float).astype(int))
        )


@breaks("features", "leak", "without labels")
class ReadsTheLabel(Step):
    def feature(self, stars, state):
        return stars.columns["G"] + (0 if stars.y is None else stars.y)


class Model(skysift.Model):
    """Scores by the first colour, times a weight."""

    tasks: ClassVar = frozenset({"binary"})

    def build(self, context):
        return Estimator(self, -1.0)

    def save(self, estimator):
        return {"weight": estimator.weight}

    def load(self, state, task):
        return Estimator(self, state["weight"])

    def learn(self, x):
        return -2.0

    def score(self, x, weight):
        return weight * x[:, 0]


class Estimator:
    def __init__(self, model, weight):
        self.model, self.weight = model, weight

    def fit(self, x, y):
        self.weight = self.model.learn(x)

    def decision_function(self, x):
        return self.model.score(x, self.weight)


@breaks("model", "options", "search_space names depth")
class TunesNoOption(Model):
    search_space: ClassVar = {"depth": (1, 5)}


@breaks("model", "output", "run backwards")
class ScoresTheOtherClass(Model):
    def learn(self, x):
        return 2.0


@breaks("model", "output", "not finite")
class PassesNanOn(Model):
    def score(self, x, weight):
        return weight * x[:, :5].sum(axis=1)


@breaks("model", "output", "take multiclass out of tasks")
class ClaimsTooMuch(Model):
    tasks: ClassVar = frozenset({"binary", "multiclass"})


@breaks("model", "loads", "binary, multiclass, regression")
class NamesNoTask(Model):
    """With no task to try it on, every check of a run would pass."""

    tasks: ClassVar = frozenset({"classification"})


@breaks("model", "output", "keep the columns in y's order")
class SwapsTwoClasses(Model):
    tasks: ClassVar = frozenset({"multiclass"})

    def score(self, x, weight):
        return np.outer(weight * x[:, 0], [0, -1, 1])


@breaks("model", "output", "unrelated")
class LearnsNothing(Model):
    def score(self, x, weight):
        return np.sin(1000 * x[:, 0])


@breaks("model", "input", "sample.x differs")
class FillsInPlace(Model):
    def learn(self, x):
        x[np.isnan(x)] = 0
        return -2.0


@breaks("model", "seed", "second run")
class IgnoresTheSeed(Model):
    def learn(self, x):
        return -unseeded.uniform(1, 2)


@breaks("model", "output", "trusted")
class TrustsTooLittle(SkopsModel):
    def build(self, context):
        return make_pipeline(SimpleImputer(), LogisticRegression())


@breaks("model", "saving", "unlike fitted")
class ForgetsItsWeight(Model):
    def load(self, state, task):
        return Estimator(self, -1.0)


@breaks("model", "saving", "holds a pickle")
class Pickles(Model):
    def save(self, estimator):
        return {"weight": pickle.dumps(estimator.weight)}

    def load(self, state, task):
        return Estimator(self, pickle.loads(state["weight"]))


@breaks("model", "saving", "holds a pickle")
class PicklesIntoAnArray(Pickles):
    def save(self, estimator):
        return {"weight": np.frombuffer(pickle.dumps(estimator.weight), np.uint8)}


@breaks("model", "saving", "holds a Estimator")
class StoresAnObject(Model):
    def save(self, estimator):
        return {"estimator": estimator}

    def load(self, state, task):
        return state["estimator"]


@breaks("model", "chunks", "other scores")
class RanksWithinTheChunk(Model):
    def score(self, x, weight):
        return (weight * x[:, 0]).argsort().argsort()


class Builder(skysift.GraphBuilder):
    def build(self, sample, context):
        return Graph(self, sample.x[:, 0])

    def load(self, state):
        return Graph(self, state["colour"])

    def link(self, colour, known):
        return abs(colour[:, None] - known).argsort(axis=1)[:, :3]


class Graph(skysift.StarGraph):
    def __init__(self, builder, colour):
        self.builder, self.colour, self.neighbours = builder, colour, builder.link(colour, colour)

    def link(self, x):
        return self.builder.link(x[:, 0], self.colour)

    def save(self):
        return {"colour": self.colour}


@breaks("graph", "output", "outside the training rows")
class CountsFromOne(Builder):
    def link(self, colour, known):
        return super().link(colour, known) + 1


@breaks("graph", "output", "no edge")
class LinksNothing(Builder):
    def link(self, colour, known):
        return np.full((len(colour), 3), -1)


@breaks("graph", "saving", "other edges")
class LoadsRounded(Builder):
    def load(self, state):
        return Graph(self, state["colour"].round(1))


@breaks("graph", "chunks", "other neighbours")
class CentresNewStars(Builder):
    def link(self, colour, known):
        return super().link(colour - colour.mean(), known - known.mean())


class Resampler(skysift.Resampler):
    def resample(self, sample, context):
        return sample.with_synthetic(sample.x[:9] + 0.01, sample.y[:9])


@breaks("resampler", "synthetic", "not marked")
class HidesMadeUpRows(Resampler):
    def resample(self, sample, context):
        grown = super().resample(sample, context)
        return replace(grown, synthetic=np.pad(sample.synthetic, (0, 9)))


@breaks("resampler", "synthetic", "another y")
class ShufflesOnlyFeatures(Resampler):
    def resample(self, sample, context):
        return replace(sample, x=np.concatenate([sample.x[:100][::-1], sample.x[100:]]))


@breaks("resampler", "output", "sets_weights")
class WeighsUnannounced(Resampler):
    def resample(self, sample, context):
        return replace(sample, weight=np.ones(len(sample)))


class Augmenter(skysift.Augmenter):
    def augment(self, stars, seed):
        noise = np.random.default_rng(seed).normal(0, 0.01, len(stars))
        return stars.with_columns({"G": stars.columns["G"] + noise}), np.arange(len(stars))


@breaks("resampler", "synthetic", "not of the parent")
class NamesOtherParents(Augmenter):
    def augment(self, stars, seed):
        return stars, np.roll(np.arange(len(stars)), 2)


@breaks("resampler", "chunks", "parent alone")
class MixesStars(Augmenter):
    def augment(self, stars, seed):
        mixed = (stars.columns["G"] + np.roll(stars.columns["G"], 1)) / 2
        return stars.with_columns({"G": mixed}), np.arange(len(stars))


class Metric(skysift.Metric):
    def measure(self, predictions):
        return float(np.mean(predictions.calibrated.argmax(axis=1) == predictions.y))


@breaks("metric", "output", "higher_is_better: ClassVar[bool] = False")
class ErrorRateAsMerit(Metric):
    def measure(self, predictions):
        return 1 - super().measure(predictions)


@breaks("metric", "input", "score differs")
class SortsInPlace(Metric):
    def measure(self, predictions):
        predictions.score.sort(axis=0)
        return super().measure(predictions)


class Source(skysift.Source):
    def pieces(self, inputs, keep=()):
        if keep:
            raise InputError("no such column")
        return (partial(self.read_file, file) for file in inputs)

    def read_file(self, file):
        table = read_table(file)
        return Stars(table["id"].combine_chunks(), {"g": skysift.tables.numbers(table["g"], "")})

    @classmethod
    def example(cls, folder):
        for number in (1, 3):
            (folder / f"{number}.csv").write_text(f"id,g\n465806628547126886{number},15\n{number},-999\n")
        return {"inputs": sorted(folder.iterdir())}


@breaks("source", "ids", "4658066285471268861 was read as 4658066285471268864")
class ReadsIdsAsFloats(Source):
    def read_file(self, file):
        stars = super().read_file(file)
        return replace(stars, id=pa.array([int(float(id)) for id in stars.id.to_pylist()]))


@breaks("source", "ids", "2 rows for 4 ids")
class DropsRows(Source):
    def read_file(self, file):
        return super().read_file(file).take(np.array([0]))


@breaks("source", "output", "missing-value marker")
class KeepsMarkers(Source):
    def read_file(self, file):
        return super().read_file(file).with_columns({"g": np.array([15.0, -999])})


@dataclass(frozen=True)
class Epochs:
    counts: np.ndarray

    def take(self, rows):
        return type(self)(self.counts[rows])

    @classmethod
    def concatenate(cls, batches):
        return cls(np.concatenate([batch.counts for batch in batches]))

    def summary(self):
        return pa.table({"epochs": self.counts})


class SortedOnTake(Epochs):
    def take(self, rows):
        return super().take(np.sort(rows))


class JoinedBackwards(Epochs):
    @classmethod
    def concatenate(cls, batches):
        return super().concatenate(batches[::-1])


@breaks("source", "output", "take gives other items of epochs")
class PayloadSortsItsRows(Source):
    payload: ClassVar[type] = SortedOnTake

    def read_file(self, file):
        return replace(super().read_file(file), payloads={"epochs": self.payload(np.array([5, 9]))})


@breaks("source", "output", "concatenate does not give back the items of epochs")
class PayloadJoinsBackwards(PayloadSortsItsRows):
    payload: ClassVar[type] = JoinedBackwards


@breaks("source", "output", "ignores keep")
class IgnoresKeep(Source):
    def pieces(self, inputs, keep=()):
        return super().pieces(inputs)


@breaks("source", "output", "raise InputError if there is none")
class CrashesOnKeep(Source):
    def pieces(self, inputs, keep=()):
        return super().pieces(inputs, [{}[name] for name in keep])


@breaks("source", "input", "wrote to its input")
class RewritesItsFile(Source):
    def read_file(self, file):
        file.write_text(file.read_text() + "\n")
        return super().read_file(file)


@breaks("source", "chunks", "cannot be sent to a worker")
class YieldsLambdas(Source):
    def pieces(self, inputs, keep=()):
        return (lambda piece=piece: piece() for piece in super().pieces(inputs, keep))


class NeedsAnOption(Step):
    column: str
    """Any column."""

    def feature(self, stars, state):
        return stars.column(self.column)


class NeedsASample(Source):
    @classmethod
    def example(cls, folder):
        return {}


class NeedsAnEarlierStep(Step):
    def feature(self, stars, state):
        if "BP-G" not in stars.feature_names:
            raise InputError("no BP-G")
        return stars.matrix[:, 0]


@pytest.fixture
def offer(monkeypatch):
    """Lists a class of this file as the component `tried`, beside the installed ones."""

    def offer(component, kind, plugin="core"):
        monkeypatch.setattr(pytest, "tried_component", component, raising=False)
        entry = Entry(kind, plugin, Record("tried", "", "pytest:tried_component"))
        monkeypatch.setattr(skysift.installed(), "entries", [*skysift.installed().entries, entry])

    return offer


def verdicts(**example):
    return {check.name: check.verdict() for check in checks("tried", **example)}


@pytest.mark.parametrize(
    ("component", "kind"),
    [
        *[(Step, "features"), (Model, "model"), (Builder, "graph"), (Metric, "metric")],
        *[(Resampler, "resampler"), (Augmenter, "resampler"), (Source, "source")],
    ],
)
def test_the_components_pass_before_they_are_broken(offer, component, kind):
    offer(component, kind)
    assert {verdict for verdict in verdicts().values() if verdict.status != "passed"} == set()


@pytest.mark.parametrize(("component", "kind", "check", "words"), WRONG)
def test_a_wrong_component_fails_that_check_alone_and_is_told_the_cure(offer, component, kind, check, words):
    offer(component, kind)
    failed = {name: verdict.detail for name, verdict in verdicts().items() if verdict.status == "failed"}
    assert list(failed) == [check]
    assert words in failed[check]
    assert " Fix: " in failed[check]


def test_hooks_that_import_a_library_fail_the_listing_check(offer, tmp_path, monkeypatch):
    (tmp_path / "heavy_hooks.py").write_text("import numpy\n")
    (info := tmp_path / "heavy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: heavy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[skysift]\nheavy = heavy_hooks\n")
    monkeypatch.syspath_prepend(tmp_path)
    offer(Metric, "metric", "heavy")
    status, detail = verdicts()["listing"]
    assert status == "failed"
    assert "imports numpy just to list heavy" in detail


def test_a_resampler_that_does_nothing_has_not_passed():
    assert checks("smote", options={"ratio": 0.01})[-1].verdict().status == "skipped"


def test_every_check_is_shown_to_fail():
    assert {"listing", *(case.values[2] for case in WRONG)} == set(PROMISES)


@pytest.mark.parametrize(
    ("component", "kind", "reason", "flags"),
    [
        (NeedsAnOption, "features", "--set", ["--set", "column=W1", "--column", "W1"]),
        (NeedsAnEarlierStep, "features", "no BP-G", ["--after", "colours"]),
        (NeedsASample, "source", "--input", ["--input", "1.csv"]),
    ],
)
def test_a_check_that_cannot_run_is_skipped_until_it_is_given_what_it_lacks(
    offer, cli, tmp_path, monkeypatch, component, kind, reason, flags
):
    offer(component, kind)
    assert verdicts()["seed"].status == "skipped"
    with pytest.raises(SkipTest, match=reason):
        checks("tried")[-1]()
    Source.example(tmp_path)
    monkeypatch.chdir(tmp_path)
    outcome = cli("plugin", "check", "tried", *flags)
    assert outcome.status == 0
    assert "skipped" not in outcome.out


def test_a_failure_reaches_the_shell_pytest_and_python(offer, cli):
    offer(RanksWithinTheChunk, "model")
    outcome = cli("plugin", "check", "tried")
    assert outcome.status == 2
    assert "failed  chunks" in outcome.out
    with pytest.raises(AssertionError, match="Fix: Take means"):
        checks("tried")[-1]()
    table = skysift.plugin.check("tried")
    assert list(table["check"][table["status"] == "failed"]) == ["chunks"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["colors"], "Did you mean colours?"),
        (["table", "--input", "absent.csv"], "no such file"),
        (["colours", "--input", __file__], "only a source reads files"),
        (["core", "--set", "a=1"], "one component at a time"),
        (["table", "--set", "data.column=g"], "options.column: unknown key"),
        (["colours", "--set", "pair=all"], "Did you mean pairs?"),
    ],
)
def test_bad_usage_is_explained(cli, arguments, cause):
    outcome = cli("plugin", "check", *arguments)
    assert outcome.status == 2
    assert cause in outcome.out + outcome.err
