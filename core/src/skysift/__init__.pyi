# Every public name of `skysift`. Plugins may also use `skysift.tables` and `skysift.cli`.
import pathlib
import typing

import astropy.table

from .catalogues.catalogue_source import CatalogueSource as CatalogueSource
from .contracts.component import Component as Component, validate as validate
from .contracts.graph import GraphBuilder as GraphBuilder, StarGraph as StarGraph
from .contracts.model import FitInput as FitInput, Metric as Metric, Model as Model
from .contracts.options import (
    FilePath as FilePath,
    Inputs as Inputs,
    Names as Names,
    as_inputs as as_inputs,
    paths_in as paths_in,
)
from .contracts.searching import Executor as Executor, Labeller as Labeller, Output as Output
from .contracts.source import Piece as Piece, Source as Source, SourceFailure as SourceFailure
from .contracts.steps import Augmenter as Augmenter, FeatureStep as FeatureStep, Resampler as Resampler
from .data.fitting import FitContext as FitContext, Sample as Sample
from .data.from_tables import in_units_of as in_units_of
from .data.payloads import Payload as Payload
from .data.predictions import Predictions as Predictions
from .data.spectra import Spectra as Spectra
from .data.stars import Stars as Stars
from .data.task import State as State, Task as Task, TaskKind as TaskKind
from .data.to_tables import ROW_NUMBER as ROW_NUMBER, score_columns as score_columns
from .errors import InputError as InputError, suggest as suggest
from .labelled.fixed_steps import apply_fixed as apply_fixed
from .labelled.folds import HELD_OUT as HELD_OUT, TRAINS_ONLY as TRAINS_ONLY, deal_folds as deal_folds
from .labelled.labels import read_labelled as read_labelled
from .labelled.preparation import Labelled as Labelled, prepare as prepare
from .labelled.provenance import versions as versions
from .model.binomial import clopper_pearson as clopper_pearson
from .model.calibration import Calibration as Calibration, fit_log_odds as fit_log_odds
from .model.domain import OUTSIDE as OUTSIDE, Domain as Domain
from .model.evaluation import Evaluation as Evaluation, chosen_metrics as chosen_metrics
from .model.fold_model import estimator_scores as estimator_scores
from .model.model_file import (
    is_model_file as is_model_file,
    read_model_file as read_model_file,
    write_model_file as write_model_file,
)
from .model.out_of_fold import OutOfFold as OutOfFold
from .model.scoring import ScoredChunk as ScoredChunk, join_scores as join_scores
from .model.telltales import (
    TELLTALE_FACTOR as TELLTALE_FACTOR,
    Telltale as Telltale,
    surely_commoner as surely_commoner,
)
from .model.trained_model import TrainedModel as TrainedModel, load as load
from .pipeline import Pipeline as Pipeline
from .plugins.describe import describe as describe
from .plugins.hookspecs import Record as Record, hookimpl as hookimpl
from .plugins.registry import Entry as Entry, installed as installed
from .progress_bars import progress as progress
from .recipe.parsing import RecipeLike as RecipeLike, choose as choose, load_recipe as load_recipe
from .recipe.resolved import Recipe as Recipe, Use as Use
from .recipe.settings import Settings as Settings
from .recipe.toml_file import as_toml as as_toml
from .tables import Input as Input, OutputKind as OutputKind, StarIndex as StarIndex
from .verbs import (
    as_output as as_output,
    evaluate as evaluate,
    init as init,
    inspect as inspect,
    list_installed as list_installed,
    predict as predict,
    train as train,
)

__version__: str

# These two come from the plugin `search`. Other plugins' verbs come through `__getattr__`.
def select(
    model: str | pathlib.Path | TrainedModel,
    scores: typing.Any,
    output: str | pathlib.Path | None = None,
    *,
    settings: Settings | None = None,
    **options: typing.Any,
) -> astropy.table.Table: ...
def run(
    recipe: RecipeLike,
    output: str | pathlib.Path,
    *,
    data: typing.Any = None,
    pool: typing.Any = None,
    workers: int | None = None,
    scheduler: str | None = None,
    settings: Settings | None = None,
) -> astropy.table.Table: ...
def __getattr__(name: str) -> typing.Any: ...
