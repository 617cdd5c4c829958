"""
The findings, by topic. Their cut-offs say how much is enough to matter, and are judgements that
docs/findings.md states. benchmarks/trained_findings.py measures how often each fires wrongly.
"""

from reportgen.analysis.findings import (
    answers,
    calibration,
    classes,
    decisions,
    parts,
    regression,
    runs,
    skill,
    study,
)
from reportgen.analysis.findings.evidence import PASSED, Check, Evidence, Found, Remarked
from reportgen.results.model import Finding, ModelResult, Remark

_MODULES = (answers, calibration, classes, decisions, parts, regression, runs, skill, study)
_DECLARED = [item for own in _MODULES for item in vars(own).values() if isinstance(item, Check)]
CHECKS = {check.code: check for check in sorted(_DECLARED, key=lambda check: check.priority)}


def checked(evidence: Evidence) -> ModelResult:
    """The model, with its findings worst first, its remarks and the outcome of every check."""
    findings, remarks, checks = list[Finding](), list[Remark](), dict[str, str]()
    for code, check in CHECKS.items():
        match check.judge(evidence):
            case Found(severity, figures):
                findings.append(Finding(code=code, severity=severity, figures=figures))
                checks[code] = "found"
            case Remarked(figures):
                remarks.append(Remark(code=code, figures=figures))
                checks[code] = PASSED
            case str(outcome):
                checks[code] = outcome
    findings.sort(key=lambda finding: finding.severity != "critical")
    return evidence.model.model_copy(
        update={"findings": tuple(findings), "remarks": tuple(remarks), "checks": checks}
    )
