"""Is a release worse than its baseline?"""

from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    listing,
)
from reportgen.analysis.metrics.declaration import Use

_LEAST_DROP = 0.01  # of the baseline's value
_NAMED_FALLS = 3


@check(priority=10)
def regression(evidence: Evidence) -> Outcome:
    if not (release := evidence.release):
        return None
    keys = evidence.registry.used_for(Use.REGRESSION, evidence.task)
    overall = [item for item in release.comparisons if item.metric in keys]
    before = release.baseline.metrics
    worse = [
        item.metric
        for item in overall
        if item.verdict == "worse"
        if abs(item.difference.value or 0) >= _LEAST_DROP * abs(before[item.metric].value or 0)
    ]
    fallen = sorted((c for c in release.changes if c.regressed), key=lambda c: c.after - c.before)
    if not (worse or fallen):
        return PASSED if release.comparisons else NOT_APPLICABLE
    is_a_trade = not worse or any(item.verdict == "better" for item in overall)
    falls = listing([change.model_dump() for change in fallen], _NAMED_FALLS)
    return Found(
        "warning" if is_a_trade else "critical",
        {"baseline": release.baseline.name, "metrics": worse} | falls,
    )
