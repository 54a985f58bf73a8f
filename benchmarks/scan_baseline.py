"""What scan.py measures against: the same model, applied with pandas and LightGBM alone."""

import json
import sys
from itertools import combinations
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

model_file, pool_file, output, threads = sys.argv[1:]
model = json.loads(Path(model_file).read_text())
pool = pd.read_parquet(pool_file, columns=["name", "ra", "dec", *"ugriz"])

plain = np.column_stack([*(pool[blue] - pool[red] for blue, red in combinations("ugriz", 2)), pool["r"]])
adjacent = -np.diff(pool[[*"ugriz"]].to_numpy(), axis=1)
margin = np.zeros(len(pool))
for member in model["members"]:
    features = np.hstack([plain, (adjacent - member["mean"]) @ np.array(member["directions"])])
    booster = lightgbm.Booster(model_str=member["trees"])
    margin += booster.predict(features, raw_score=True, num_threads=int(threads))

logit = model["slope"] * margin / len(model["members"]) + model["offsets"][1] - model["offsets"][0]
pool[["name", "ra", "dec"]].assign(probability=1 / (1 + np.exp(-logit))).to_parquet(output)
