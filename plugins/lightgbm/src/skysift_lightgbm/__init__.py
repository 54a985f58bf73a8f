"""Gradient-boosted trees from LightGBM."""

from skysift import Record, hookimpl


@hookimpl
def skysift_models() -> list[Record]:
    citation = "Ke et al. 2017, NeurIPS 30"
    return [
        Record(
            "lightgbm", "Gradient-boosted trees", "skysift_lightgbm.model:LightGBM", citation, ("lightgbm",)
        )
    ]
