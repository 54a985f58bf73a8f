"""The checks of the payloads that a source gives."""

import numpy as np
import pyarrow as pa

from skysift import Payload, Spectra
from skysift_devkit.comparison import PAYLOAD_METHODS, require_same
from skysift_devkit.promises import require


def check_payload(name: str, payload: Payload, rows: int) -> None:
    for method in PAYLOAD_METHODS:
        require(
            hasattr(payload, method),
            f"The payload {name} has no method {method}.",
            "Give it take, concatenate and summary, as skysift.Payload describes.",
        )
    if isinstance(payload, Spectra):
        _check_spectra(payload, rows)
    summary = payload.summary()
    require(
        isinstance(summary, pa.Table) and len(summary) == rows,
        f"The summary of {name} is not an Arrow table with one row for each star.",
        "Give an unreadable star an item too, which may be empty.",
    )
    # The pipeline takes rows out of order, more than once and not at all.
    picked = np.array([rows - 1, 0, rows - 1])
    require_same(
        summary.take(picked),
        payload.take(picked).summary(),
        f"take gives other items of {name} than were asked for",
        "Return one item for each index, in the order of the indices.",
    )
    parts = [payload.take(part) for part in (picked[:1], picked[:0], picked[1:])]
    require_same(
        payload.take(picked),
        type(payload).concatenate(parts),
        f"concatenate does not give back the items of {name}",
        "Join the batches in order. One may have no rows.",
    )


def _check_spectra(spectra: Spectra, rows: int) -> None:
    flux, ivar = spectra.flux, spectra.ivar
    require(
        flux.ndim == 2 and flux.shape == ivar.shape and len(flux) == len(spectra.log_start) == rows,
        "The spectra do not have one row for each star.",
        "Pad shorter spectra, and give an unreadable one a row too, with ivar = 0.",
    )
    require(
        flux.dtype == ivar.dtype == np.float32 and np.isfinite([flux, ivar]).all() and (ivar >= 0).all(),
        "flux and ivar are not all finite, native float32 with ivar >= 0.",
        "Convert with astype(np.float32), and set both to 0 at a bad pixel.",
    )
