"""AutoGluon's side of benchmarks/auto.py, for a Python that has it. Arguments: folder, seconds, peer."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

folder, seconds = Path(sys.argv[1]), float(sys.argv[2])
train, test = pd.read_parquet(folder / "train.parquet"), pd.read_parquet(folder / "test.parquet")
metric = "average_precision" if train["label"].nunique() == 2 else "log_loss"

started = time.perf_counter()
predictor = TabularPredictor("label", eval_metric=metric, path=str(folder / "models"), verbosity=1)
# Bagged, as its best preset is. Testing whether to stack, and stacking, would use up so short a limit.
bagged = {"presets": "best_quality", "dynamic_stacking": False, "num_stack_levels": 0}
predictor.fit(train, time_limit=seconds, **(bagged if sys.argv[3] == "autogluon-bagged" else {}))
report = {"seconds": time.perf_counter() - started, "models": predictor.model_names()}

np.save(folder / "probabilities.npy", predictor.predict_proba(test).to_numpy())
(folder / "report.json").write_text(json.dumps(report))
