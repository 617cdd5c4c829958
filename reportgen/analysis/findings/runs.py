"""The pages describe one typical run. Does another run fail where that one does not?"""

from reportgen.analysis.diagnostics.scopes import scopes_of
from reportgen.analysis.findings.evidence import PASSED, Evidence, Found, Outcome, check, listing
from reportgen.analysis.findings.topics import faults
from reportgen.analysis.inference.differences import unpaired
from reportgen.analysis.inference.intervals import ONE_SIDED, unpack
from reportgen.results.model import Finding, ModelResult

_TELLING = ("recall", "specificity", "accuracy", "roc_auc", "roc_auc_macro", "log_loss")


@check(priority=25, of_the_threshold=True, is_a_caveat=True)
def uneven_runs(evidence: Evidence) -> Outcome:
    if evidence.shown_run is None:
        return None
    shown = evidence.runs[evidence.shown_run]

    def is_news(finding: Finding) -> bool:
        return not any(
            item.code == finding.code and item.severity in (finding.severity, "critical")
            for item in shown.findings
        )

    news = {
        name: own
        for name, run in evidence.runs.items()
        if (own := [*filter(is_news, faults(run))]) and _is_clearly_worse(run, shown, evidence)
    }
    every = [finding for own in news.values() for finding in own]
    if not (counted := [item for item in every if item.severity == "critical"] or every):
        return PASSED
    failing = [
        {"run": name, "code": own[0].code} for name, own in news.items() if own[0] in counted
    ]
    codes = list(dict.fromkeys(finding.code for finding in counted))
    figures = {"failing": len(failing), "runs": len(evidence.runs), "codes": codes}
    return Found(counted[0].severity, figures | listing(failing))


def _is_clearly_worse(run: ModelResult, shown: ModelResult, evidence: Evidence) -> bool:
    """
    True if the run is clearly worse overall, or on some class or slice, allowing for the number of
    looks. Equal runs near a check's cut-off fall on both sides of it, which says nothing.
    """
    ours, theirs = (
        {
            (scope.kind, scope.name, key): scope.metrics[key]
            for scope in scopes_of(own, evidence.data, None)
            for key in _TELLING
            if key in scope.metrics and scope.metrics[key].value is not None
        }
        for own in (run, shown)
    )
    changes = [(place[2], unpaired(ours[place], theirs[place])) for place in ours.keys() & theirs]
    return any(
        (unpack(change.estimate)[0] < 0) == (evidence.registry.by_key[key].better == "higher")
        and change.p_value / 2 * len(changes) <= ONE_SIDED
        for key, change in changes
    )
