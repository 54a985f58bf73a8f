"""Subsamples, so that neither the audit nor the page slows down with the size of a survey."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from skysift import Task


def by_class(y: np.ndarray, task: Task, most: int, seed: int) -> np.ndarray:
    """The places of up to `most` rows, in order: each class gives the same number, or all it has."""
    rows, turn = np.random.default_rng(seed).permutation(len(y)), np.arange(len(y))
    for at in range(len(task.classes)):
        members = y[rows] == at
        turn[members] = np.arange(members.sum())
    return np.sort(rows[np.argsort(turn, kind="stable")[:most]])


def pool_positions(scores: Path, most: int) -> np.ndarray:
    """RA and Dec of up to `most` rows, spread evenly through a scores file that is never held whole."""
    parts = [np.empty((0, 2))]
    with pq.ParquetFile(scores) as file:
        if "ra" in file.schema_arrow.names:
            stride, passed = file.metadata.num_rows // most + 1, 0
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(row_groups=[group], columns=["ra", "dec"]):
                    picked = batch.take(np.arange(-passed % stride, len(batch), stride))
                    parts.append(picked.to_tensor(null_to_nan=True).to_numpy())
                    passed += len(batch)
    return np.concatenate(parts)
