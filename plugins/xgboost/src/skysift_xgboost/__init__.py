"""Gradient-boosted trees from XGBoost."""

from skysift import Record, hookimpl


@hookimpl
def skysift_models() -> list[Record]:
    target, citation = "skysift_xgboost.model:XGBoost", "Chen & Guestrin 2016, KDD, 785"
    return [Record("xgboost", "Gradient-boosted trees, grown level by level", target, citation, ("xgboost",))]
