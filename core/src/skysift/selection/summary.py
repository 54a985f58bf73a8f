"""The figures of a selection, as the JSON values that `select --json` prints."""

from dataclasses import asdict
from typing import Any

from skysift.selection.claims import MOST_UNEXPLAINED_AT_TOP, Claims, Evidence
from skysift.selection.follow_up import ADVISED, FollowUp
from skysift.selection.intervals import Estimate


def after_follow_up(claims: Claims, follow_up: FollowUp | None) -> Claims:
    """The claims that still stand beside the verdicts."""
    if not follow_up:
        return claims
    if claims.purity and follow_up.refutes(claims.purity):
        return Claims(
            claims.length, objection=f"the verdicts refute the forecast of {claims.purity.value:.2f}"
        )
    if not follow_up.measured:
        return claims
    # The measured purity takes the place of the forecast, and of all that was derived from it.
    completeness = claims.completeness if follow_up.confirmed else None
    return Claims(claims.length, completeness=completeness, known_reaching=claims.known_reaching)


def figures(claims: Claims, follow_up: FollowUp | None) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "purity": None,
        "true_finds": None,
        "completeness": _plain(claims.completeness),
        "prevalence": _plain(claims.prevalence),
        "known_reaching": None,
        "no_forecast": claims.objection,
        "verdicts_advised": None,
        "follow_up": None,
        "measured_purity": None,
        "curve": claims.curve,
    }
    purity, basis = claims.purity, "negatives"
    if follow_up:
        summary["follow_up"] = {"observed": follow_up.observed, "confirmed": follow_up.confirmed}
        if follow_up.measured:
            purity, basis = follow_up.measured, "verdicts"
            summary["measured_purity"] = asdict(purity) | {"observed": follow_up.sample}
    if purity:
        summary["purity"] = asdict(purity) | {"basis": basis}
        summary["true_finds"] = asdict(purity.times(claims.length))
    elif claims.objection:
        summary["verdicts_advised"] = min(ADVISED, claims.length or ADVISED)
    if claims.known_reaching:
        summary["known_reaching"] = {"stars": claims.known_reaching[0], "of": claims.known_reaching[1]}
    return summary


def grounds(evidence: Evidence | None, claims: Claims, asked: float | None) -> dict[str, Any]:
    """What the figures rest on, and what could be had where the purity asked for cannot."""
    if not evidence:
        return dict.fromkeys(("negatives", "supported", "shift"))
    kind, count = "background" if evidence.background else "confirmed", evidence.negatives.inside.size
    negatives: dict[str, Any] = {"kind": kind, "count": count, "needed": None, "above_cut": None}
    if not evidence.can_forecast:
        return {"negatives": negatives, "supported": None, "shift": None}
    if claims.length:
        cut = evidence.counts.pool.score_at(claims.length)
        negatives["above_cut"] = int(evidence.counts.negatives.reaching(cut))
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
