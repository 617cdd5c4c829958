"""
The findings, by topic. Their cut-offs say how much is enough to matter, and are judgements that
docs/findings.md states. benchmarks/false_findings.py measures how often each fires wrongly.
"""

from reportgen.analysis.findings import (
    answers,
    classes,
    decisions,
    parts,
    regression,
    reliability,
    skill,
    study,
)
from reportgen.analysis.findings.evidence import Check, Evidence, Found
from reportgen.results.model import Finding, ModelResult

_DECLARED = [
    item
    for topic in (answers, classes, decisions, parts, regression, reliability, skill, study)
    for item in vars(topic).values()
    if isinstance(item, Check)
]
CHECKS = {check.code: check for check in sorted(_DECLARED, key=lambda check: check.priority)}


def checked(evidence: Evidence) -> ModelResult:
    """The model, with its findings worst first and the outcome of every check."""
    outcomes = {code: found for code, check in CHECKS.items() if (found := check.judge(evidence))}
    findings = [
        Finding(code=code, severity=outcome.severity, figures=outcome.figures)
        for code, outcome in outcomes.items()
        if isinstance(outcome, Found)
    ]
    findings.sort(key=lambda finding: finding.severity != "critical")
    checks = {code: "found" if isinstance(o, Found) else o for code, o in outcomes.items()}
    return evidence.model.model_copy(update={"findings": tuple(findings), "checks": checks})
