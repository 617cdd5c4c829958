"""Is a release worse than its baseline, or than the releases before that?"""

from reportgen.analysis.compare import history
from reportgen.analysis.compare.primary import is_of_decisions, loss_that_matters
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    listing,
)
from reportgen.analysis.inference.intervals import SIGNIFICANCE, unpack
from reportgen.analysis.metrics.declaration import Use
from reportgen.results.judgement import Comparison

_LEAST_DROP = 0.01  # of the baseline's value
_NAMED_FALLS = 3


@check(priority=10)
def regression(evidence: Evidence) -> Outcome:
    if not (release := evidence.release):
        return None
    registry, before = evidence.registry, release.baseline.metrics
    watched = registry.used_for(Use.REGRESSION, evidence.task)

    def is_a_loss(item: Comparison) -> bool:
        value = unpack(before[item.metric])[0]
        least = min(
            _LEAST_DROP * abs(value), loss_that_matters(registry.by_key[item.metric], value)
        )
        return item.verdict == "worse" and abs(item.difference.value or 0) >= least

    primary = [item for item in release.comparisons if item.primary]
    detail = [item for item in release.comparisons if item.metric in watched and not item.primary]
    worse = [item.metric for item in (*primary, *detail) if is_a_loss(item)]
    fallen = sorted((c for c in release.changes if c.regressed), key=lambda c: c.after - c.before)
    if not (worse or fallen):
        return PASSED if release.comparisons else NOT_APPLICABLE
    # Only a gain of its own kind makes up for a loss: better scores never excuse worse decisions.
    gained = {is_of_decisions(i.metric, registry) for i in primary if i.verdict == "better"}
    is_a_trade = all(is_of_decisions(key, registry) in gained for key in worse)
    falls = listing([change.model_dump() for change in fallen], _NAMED_FALLS)
    return Found(
        "warning" if is_a_trade else "critical",
        {"baseline": release.baseline.name, "metrics": worse} | falls,
    )


@check(priority=15, is_a_caveat=True)
def slow_slide(evidence: Evidence) -> Outcome:
    if not (evidence.history and evidence.release):
        return None
    keys = [item.metric for item in evidence.release.comparisons if item.primary]
    outcome: Outcome = NOT_APPLICABLE
    for key in keys:
        metric, now = evidence.registry.by_key[key], evidence.over_runs[key]
        past = [
            p for p in evidence.history if key in p.metrics and p.metrics[key].value is not None
        ]
        sign = 1 if metric.better == "higher" else -1
        for slide in history.slides([*(item.metrics[key] for item in past), now], sign):
            first, outcome = past[slide.start], PASSED
            before, after = unpack(first.metrics[key])[0], unpack(now)[0]
            matters = sign * (before - after) >= loss_that_matters(metric, before)
            if matters and slide.p_value <= SIGNIFICANCE / len(keys):
                figures = {"metric": key, "before": before, "after": after}
                since = {"since": first.name, "date": first.date, "steps": len(past) - slide.start}
                is_alike = all(item.data != "different" for item in past[slide.start :])
                return Found("warning", figures | since | {"same_data": is_alike})
    return outcome
