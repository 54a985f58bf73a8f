"""Every public name of `skysift`. Plugins may also use `skysift.tables` and `skysift.cli`."""

from skysift.calibration import Calibration
from skysift.components import (
    Augmenter,
    Component,
    Executor,
    FeatureStep,
    FitInput,
    GraphBuilder,
    Metric,
    Model,
    Output,
    Piece,
    Resampler,
    Source,
)
from skysift.cores import available_cores
from skysift.evaluation import Evaluation, chosen_metrics
from skysift.executors import choose_executor
from skysift.folds import deal_folds, set_aside
from skysift.graphs import StarGraph
from skysift.identity import StarIndex, group_by_star, row_of
from skysift.learning import FitContext, Predictions, Sample, State, Task, TaskKind
from skysift.local_executor import LocalExecutor
from skysift.manual import describe
from skysift.member import Member, estimator_scores
from skysift.metrics import confusion
from skysift.model_file import read_model_file, write_model_file
from skysift.options import FilePath, Inputs, Names, as_inputs, validate
from skysift.pipeline import Pipeline
from skysift.preparation import Labelled, apply_fixed, prepare, split_steps
from skysift.progress_bars import progress
from skysift.provenance import versions
from skysift.recipe import Recipe, Use, choose, load_recipe
from skysift.registry import Entry, installed
from skysift.search import Search
from skysift.selection.result import Selection
from skysift.selection.verb import select
from skysift.settings import Settings
from skysift.sky import SkyIndex, separation
from skysift.spectra import Spectra
from skysift.stars import Stars
from skysift.table_source import CatalogueSource
from skysift.tables import Input
from skysift.trained import TrainedModel, load
from skysift.training import HELD_OUT, Training
from skysift.verbs import RecipeLike, evaluate, init, inspect, list_installed, predict, run, train
from skysift.whole_files import check_output, writing, writing_folder
from skysift.workers import worker_process

__all__ = [
    "HELD_OUT",
    "Augmenter",
    "Calibration",
    "CatalogueSource",
    "Component",
    "Entry",
    "Evaluation",
    "Executor",
    "FeatureStep",
    "FilePath",
    "FitContext",
    "FitInput",
    "GraphBuilder",
    "Input",
    "Inputs",
    "Labelled",
    "LocalExecutor",
    "Member",
    "Metric",
    "Model",
    "Names",
    "Output",
    "Piece",
    "Pipeline",
    "Predictions",
    "Recipe",
    "RecipeLike",
    "Resampler",
    "Sample",
    "Search",
    "Selection",
    "Settings",
    "SkyIndex",
    "Source",
    "Spectra",
    "StarGraph",
    "StarIndex",
    "Stars",
    "State",
    "Task",
    "TaskKind",
    "TrainedModel",
    "Training",
    "Use",
    "apply_fixed",
    "as_inputs",
    "available_cores",
    "check_output",
    "choose",
    "choose_executor",
    "chosen_metrics",
    "confusion",
    "deal_folds",
    "describe",
    "estimator_scores",
    "evaluate",
    "group_by_star",
    "init",
    "inspect",
    "installed",
    "list_installed",
    "load",
    "load_recipe",
    "predict",
    "prepare",
    "progress",
    "read_model_file",
    "row_of",
    "run",
    "select",
    "separation",
    "set_aside",
    "split_steps",
    "train",
    "validate",
    "versions",
    "worker_process",
    "write_model_file",
    "writing",
    "writing_folder",
]
