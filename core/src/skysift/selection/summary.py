"""The figures of a selection, as the JSON values that `select --json` prints."""

from dataclasses import asdict
from typing import Any

from skysift.selection.claims import MOST_UNEXPLAINED_AT_TOP, Claims, Evidence
from skysift.selection.follow_up import ADVISED, FollowUp
from skysift.selection.intervals import Estimate


def after_follow_up(claims: Claims, follow_up: FollowUp | None) -> Claims:
    """Without the forecast, and all that depends on it, if the verdicts refute it."""
    if not (follow_up and claims.purity and follow_up.highest_purity < claims.purity.low):
        return claims
    return Claims(claims.length, objection=f"the verdicts refute the forecast of {claims.purity.value:.2f}")


def figures(claims: Claims, follow_up: FollowUp | None) -> dict[str, Any]:
    """A measured purity takes the place of the forecast."""
    measured = follow_up and follow_up.measured
    purity = measured or claims.purity
    return {
        "purity": purity and asdict(purity) | {"basis": "verdicts" if measured else "negatives"},
        "true_finds": _plain(purity and purity.times(claims.length)),
        "completeness": _plain(claims.completeness),
        "prevalence": _plain(claims.prevalence),
        "no_forecast": claims.objection,
        "verdicts_advised": min(ADVISED, claims.length or ADVISED)
        if claims.objection and not measured
        else None,
        "follow_up": follow_up and {"observed": follow_up.observed, "confirmed": follow_up.confirmed},
        "measured_purity": asdict(measured) | {"observed": follow_up.sample}
        if follow_up and measured
        else None,
        "curve": [] if measured else claims.curve,
    }


def grounds(evidence: Evidence | None, claims: Claims, asked: float | None) -> dict[str, Any]:
    """What the figures rest on, and what could be had where the purity asked for cannot."""
    if not evidence:
        return dict.fromkeys(("negatives", "supported", "shift"))
    kind, count = "background" if evidence.background else "confirmed", evidence.negatives.inside.size
    negatives: dict[str, Any] = {"kind": kind, "count": count, "needed": None, "above_cut": None}
    if not evidence.can_forecast:
        return {"negatives": negatives, "supported": None, "shift": None}
    if claims.length:
        negatives["above_cut"] = int(
            evidence.counts.negatives.reaching(evidence.counts.pool.score_at(claims.length))
        )
    if asked and (needed := evidence.forecast.negatives_needed(asked)) > count:
        negatives["needed"] = needed
    purest = evidence.purest_list() if asked and not claims.length else None
    at_top = evidence.unexplained_at_top(claims.length)
    return {
        "negatives": negatives,
        "supported": purest and {"purity": purest[0], "stars": purest[1]},
        "shift": {
            "pool": evidence.unexplained_in_pool,
            "list": at_top,
            "look_alikes": round(evidence.look_alikes.stars) if evidence.look_alikes else 0,
            "contradicts": at_top > MOST_UNEXPLAINED_AT_TOP,
        },
    }


def _plain(estimate: Estimate | None) -> dict[str, float] | None:
    return asdict(estimate) if estimate else None
